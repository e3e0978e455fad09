#include "match_diagnostics.h"

void match_diagnostics_add(struct arena *arena, match_diagnostic_vec *diagnostics,
                           enum severity severity, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    VEC_PUSH(arena, *diagnostics, {severity, text});
}
