/* Where the slower functions of a comparison grew: under which callers, and on which lines. */
#pragma once

#include "diff_query.h"
#include "growth_path.h"

struct blame {
    const struct change *change; /* of the function's self cost */
    struct growth_path path;
    VEC(struct change) lines; /* largest increase first */
};

struct blame_list {
    VEC(struct blame) functions;
    const char *warning; /* why the list is incomplete; or nullptr */
};

/* Explains the largest increases of `comparison`, which is that of `diff`. Only if there is one
 * does it resolve lines, or reopen the profiles. */
PK_MUST_USE pk_error *diff_query_find_blame(struct diff_query *diff,
                                            const struct comparison *comparison,
                                            struct arena *arena, struct blame_list *list);
