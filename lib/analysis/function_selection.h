/* --function for the reports that cannot apply it by omitting rows, because they sum over
 * functions. */
#pragma once

#include "view.h"

/* Restricts `view`, which was built from `query`, to the self cost of the functions that
 * `query->function` matches. With `include_clones`, a compiler clone such as f.isra.0 also matches
 * by the name of its function. Does nothing if `query->function` is nullptr. */
PK_MUST_USE pk_error *view_select_functions(struct view *view, const pk_query *query,
                                            bool include_clones);

/* Sets `*matches`, by function, to whether `expressions` match its name or that of the function
 * that it is a clone of. */
PK_MUST_USE pk_error *match_functions_and_clones(struct names *names, const char *expressions,
                                                 struct arena *arena, bool **matches);
