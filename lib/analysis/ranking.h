/* The order in which a call graph is listed. It is gprof's. */
#pragma once

#include "graph.h"

struct ranking {
    uint32_t *nodes; /* all of them, costliest first */
    uint32_t *index; /* by node: its place in `nodes`, from 1 */
};

/* What a node shows: only the fraction of its time that counts. */
static inline double shown_self(const struct node *node)
{
    return node->self * node->fraction;
}

static inline double shown_children(const struct node *node)
{
    return node->children * node->fraction;
}

struct ranking ranking_build(const struct graph *graph, struct arena *arena);

/* Each fills `*out`: with the edges into a row, least first; with those out of it, most first;
 * with the rows of a cycle, costliest first. */
void ranking_callers(const struct graph *graph, uint32_t row, struct arena *arena, index_vec *out);
void ranking_callees(const struct graph *graph, uint32_t row, struct arena *arena, index_vec *out);
void ranking_members(const struct graph *graph, uint32_t cycle, struct arena *arena,
                     index_vec *out);

/* A row's mangled name; "" if it is not of a function. */
const char *row_symbol(const struct view *view, uint32_t row);
