/* The self and total cost of each function at one point of a history. */
#pragma once

#include "history.h"
#include "run_stacks.h"
#include "run_view.h"

/* Means per run. */
struct point_cost {
    uint32_t item;
    double self;
    double total; /* NaN if a run of the point cannot give it */
};

typedef VEC(struct point_cost) point_cost_vec;

struct point_cost_reader {
    const struct history *history;
    struct run_stack_reader stacks;
    struct run_projector projector;
    uint32_t *item_of_function;
    struct id_subset items; /* of the current point, in the order of `costs` */
    point_cost_vec costs;
    uint64_t stack_number;       /* counts the stacks that were walked */
    uint64_t *last_stack_number; /* by item: so that a recursive function counts once in a stack */
};

/* The profile must retain each run's stacks and arcs. */
struct point_cost_reader point_cost_reader_create(const struct history *history,
                                                  struct arena *arena);

/* Returns the items that have a cost at `point`, in ascending order; valid until the next call. */
const point_cost_vec *read_point_costs(struct point_cost_reader *reader, uint32_t point);
