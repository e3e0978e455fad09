/* Which functions of the builds in a history are the same. */
#pragma once

#include "history_points.h"
#include "matching.h"

struct history_functions {
    /* By descending self cost over all points, and then by name. */
    VEC(struct match) items;
    uint32_t self_item_count; /* the others have no self cost at any point */
    uint32_t *item_of_row;    /* by row of the view */
};

/* Maps each row of `view`, which groups by function, to an item. Rows match by module and by name,
 * as in name_matching.h, and by file only if one point has duplicate symbol names. */
struct history_functions match_history_functions(const struct view *view,
                                                 const struct history_points *points,
                                                 struct arena *arena);
