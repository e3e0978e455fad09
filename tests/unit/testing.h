/* cmocka, and seeded random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "random.h"

/* For mkstemp() and mkdtemp(). An isolated test sees TMPDIR, but not the rest of /tmp. */
static inline char *get_temporary_path_template(struct arena *arena)
{
    const char *directory = getenv("TMPDIR");
    return JOIN(arena, directory ? directory : "/tmp", "/profkit-test-XXXXXX");
}
