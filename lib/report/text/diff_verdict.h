/* The conclusions of a comparison as sentences, for the text and HTML reports. */
#pragma once

#include "profile_comparison.h"

struct verdict_text {
    const char *verdict; /* what changed, if anything */
    const char *basis;   /* what the intervals cover */
    const char *advice;  /* how many runs would resolve a change within noise; or nullptr */
    const char *gate;    /* its rule and result; nullptr without a gate */
    enum gate_status gate_status;
};

/* `gate_percent` is negative if there is no gate. */
struct verdict_text format_verdict(struct arena *arena, const struct comparison *comparison,
                                   double gate_percent);
