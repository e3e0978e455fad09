/* The stacks of one run that a view keeps, in time proportional to that run. */
#pragma once

#include "run_view.h"

struct stack_cost {
    uint32_t stack, context;
    double cost;
};

typedef VEC(struct stack_cost) stack_cost_vec;

struct run_stack_reader {
    const struct view *view;
    struct arena *arena;
    const struct column *column;  /* initially the samples of the view's metric */
    const uint32_t *first_splits; /* from index_first_splits() */
    stack_cost_vec costs;
    struct run_projector projector; /* only if the view has estimated filters */
};

struct run_stack_reader run_stack_reader_create(const struct view *view, struct arena *arena);

/* Returns the nonzero costs of `run`, which are valid until the next call. A stack may repeat. */
const stack_cost_vec *read_run_stacks(struct run_stack_reader *reader, uint32_t run);
