/* Shortening the function names that share a screen. */
#pragma once

#include <stddef.h>

struct fitted_name {
    const char *name; /* nullptr skips the entry */
    int width;
    char *text; /* the short form, which the caller frees; nullptr to draw `name` */
};

void fit_names(struct fitted_name *names, size_t count);
