/* Rewrites an Itanium C++ ABI name into the subset of the grammar that libiberty accepts. */
#pragma once

#include "arena.h"

enum rewrite_mode {
    /* Removes C++20's template parameter declarations (Tk, Tn, Tp, Tt, Ty) and requires clauses
     * (Q), which do not appear in a function's name. */
    REWRITE_CONSTRAINTS,
    /* Also replaces every template argument list with "...", and omits the parameters. */
    REWRITE_NAME_ONLY,
};

/* Returns the new mangled name, allocated in `arena`. Returns nullptr if `mangled` cannot be parsed
 * or the result would exceed `size_max` bytes. */
const char *itanium_rewrite(struct arena *arena, const char *mangled, enum rewrite_mode mode,
                            size_t size_max);
