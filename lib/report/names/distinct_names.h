/* Shortens names that are displayed together, so that different names stay different. */
#pragma once

#include "name_forms.h"

struct name_request {
    const char *name;
    size_t width;           /* the limit in terminal columns */
    const char *short_name; /* the result, which is `name` itself if that fits */
};

/* Sets each `short_name`. Requests with different names get different results, unless their `width`
 * is less than that of a serial number. Requests with equal names and widths get equal results. */
void names_shorten_distinctly(struct arena *arena, struct name_request *requests, uint32_t count,
                              enum name_syntax syntax);
