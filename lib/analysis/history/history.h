/* A history: the self cost of each function in each run, over the values of a label. */
#pragma once

#include "change_points.h"
#include "history_functions.h"

struct history {
    struct view unselected_view; /* without --function; it borrows all its memory */
    const char *metric, *unit;
    struct history_points points;
    struct history_functions functions;
    struct cost_history costs; /* of the items that have a self cost */
    bool *is_item_selected;    /* by --function */
    double *unresolved_shares; /* by point: the fraction of its cost that has no symbol */
};

/* `view` groups by function and was built from `query`. It is restricted to the functions that
 * `query->function` selects, and must outlive `history`. */
PK_MUST_USE pk_error *history_build(struct history *history, struct arena *arena, struct view *view,
                                    const pk_query *query, const char *key);

/* The item that represents the total in `costs` and in a change_point. */
static inline uint32_t history_get_total_item(const struct history *history)
{
    return history->costs.costs.item_count;
}

/* Whether one of `point` and its predecessor is mostly unresolved, and the other is not. */
bool history_has_symbol_mismatch(const struct history *history, uint32_t point);
