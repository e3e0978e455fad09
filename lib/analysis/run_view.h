/* A view by function of a single run, whose cost is proportional to that run and not to the whole
 * profile. The profile must retain each run's sample and arc values. */
#pragma once

#include "id_subset.h"
#include "view.h"

/* Reusable state for the runs of one profile, on one thread. */
struct run_projector {
    struct names *names;
    const struct profile *profile;
    const uint32_t *row_functions; /* by function: the one whose row it shares */
    const uint32_t *first_splits;  /* by stack: its first split, or NONE; nullptr without splits */
    struct id_subset functions, stacks, samples, arcs;
    /* Only from run_projector_create_for_view(). */
    const struct view *source;
    const uint32_t *item_of_row;
    struct id_subset locations, items;
    const uint32_t *site_stacks; /* by location, if hidden callees are charged to call sites */
};

/* `row_functions` must outlive the projector, whose memory is in `arena`. */
struct run_projector run_projector_create(struct arena *arena, struct names *names,
                                          const uint32_t *row_functions);

/* Initializes a view of `metric` in `run`. Its profile has only that run's values, and a location
 * for each function. End it with view_deinit(). */
void run_view_init(struct view *view, struct run_projector *projector, uint32_t run,
                   uint32_t metric);

/* A projector for views that have the metric, grouping and filters of `source`. `item_of_row` maps
 * every row of `source` to an item below `item_count`, and the rows of one item become one row, so
 * that a call between them is recursion. If it is nullptr, the items are the rows. */
struct run_projector run_projector_create_for_view(struct arena *arena, const struct view *source,
                                                   const uint32_t *item_of_row,
                                                   uint32_t item_count);

/* Initializes the part of the projector's source that `run` contributes. Until the next call, its
 * row `i` is item `projector->items.ids.at[i]`. End it with view_deinit(). */
void run_view_init_from_source(struct view *view, struct run_projector *projector, uint32_t run);

/* By stack: the index of its first split, or NONE. Returns nullptr if the profile has no splits. */
const uint32_t *index_first_splits(const struct profile *profile, struct arena *arena);

/* Adds `stack`, its ancestors and, if it is a split bin, its parts to `stacks`. */
void add_stack_closure(const struct profile *profile, const uint32_t *first_splits,
                       struct id_subset *stacks, uint32_t stack);
