/* The call path through which the self cost of a function grew. */
#pragma once

#include "profile_comparison.h"

struct growth_path {
    match_vec callers; /* innermost first; empty if no one caller has the growth */
    bool has_several_callers;
    bool is_estimated;
    /* The outermost caller under which the cost grew more than under the others, with the cost on
     * the path up to it. Its name is nullptr if there is none. */
    struct change cause;
};

/* Returns a path for each item of `costs`, whose views are by function. `item_of_row` is what
 * `costs` were built with. */
struct growth_path *find_growth_paths(const struct side_costs costs[SIDES],
                                      uint32_t *const item_of_row[SIDES], struct arena *arena);
