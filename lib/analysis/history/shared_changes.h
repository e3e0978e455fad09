/* Tells a change in which all functions scale alike, as when the machine's speed changes, from a
 * change in one function. */
#pragma once

#include "change_points.h"

enum { SPEED_REFERENCE_ITEMS_MAX = 20 };

/* The costliest items, whose median change is that of the machine's speed. */
struct speed_reference {
    uint32_t count;
    /* By item; then by point, and one more: the sum of the item's mean costs at the points before
     * it. */
    const double *prefix_sums[SPEED_REFERENCE_ITEMS_MAX];
};

/* The items of `history` are in descending order of cost. An exact metric does not depend on the
 * machine, and gets an empty reference. */
struct speed_reference speed_reference_create(const struct cost_history *history,
                                              struct arena *arena);

/* Whether the median change of the other items over the ranges of `change` accounts for it. */
bool is_change_shared(const struct speed_reference *reference, const struct change_point *change);
