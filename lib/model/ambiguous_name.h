/* The name of the function at addresses that several overlays or images share. */
#pragma once

#include <string.h>

#define AMBIGUOUS_NAME_PREFIX "[ambiguous: "

static inline bool is_ambiguous_function_name(const char *name)
{
    return strncmp(name, AMBIGUOUS_NAME_PREFIX, strlen(AMBIGUOUS_NAME_PREFIX)) == 0;
}
