/* What a mistyped word may have been meant as. */
#pragma once

#include <stddef.h>

/* Keeps the candidate that is closest to a mistyped word. Set `typed`, and offer each. */
struct suggestion {
    const char *typed, *best;
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
