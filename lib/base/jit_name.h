/* The names that JIT compilers give to functions. */
#pragma once

#include "arena.h"
#include "bytes.h"

/* The module of all generated code, whichever process or file it is from. */
#define JIT_MODULE_NAME "[jit]"

/* Returns a copy of `name` without the parts that differ between runs of one program. */
const char *jit_name_normalize(struct arena *arena, struct bytes name);
