/* Diagnostics that matching returns, for its caller to record. */
#pragma once

#include "profile.h"

struct match_diagnostic {
    enum severity severity;
    const char *text;
};

typedef VEC(struct match_diagnostic) match_diagnostic_vec;

/* Appends a diagnostic. Both the vector and the text are allocated in `arena`. */
PRINTF_LIKE(4)
void match_diagnostics_add(struct arena *arena, match_diagnostic_vec *diagnostics,
                           enum severity severity, const char *format, ...);
