/* Exact totals from stacks, with recursion counted once. */
#pragma once

#include "view_data.h"

/* By stack: its own cost and that of all the stacks below it. */
double *stack_subtree_costs(const struct view *view, struct arena *arena);

/* By row: the cost of the stacks that pass through it. */
double *stack_row_totals(const struct view *view, struct arena *arena);

/* A row that calls another. */
struct stack_edge {
    uint32_t caller, callee;
    double total; /* of the stacks that have this call */
    double self;  /* the part of that in which this call is the innermost */
};

typedef TABLE(struct stack_edge) stack_edge_table;

stack_edge_table stack_edges(const struct view *view, struct arena *arena);
