/* A call tree for display: top-down or inverted, with totals, pruned, and sorted by cost. */
#pragma once

#include "tree.h"

struct sorted_node {
    uint32_t parent, row;              /* both NONE for the root */
    uint32_t first_child, child_count; /* the children are adjacent, costliest first */
    double total, self;
    double omitted;         /* the totals of the pruned children */
    uint32_t omitted_count; /* of the pruned children */
};

/* In breadth-first order. Node 0 is the root, which stands for all stacks. */
typedef VEC(struct sorted_node) sorted_node_vec;

struct tree_shape {
    bool inverted;
    /* By function, or nullptr. The root's children are then these functions, each with the stacks
     * through its outermost frame, and below it are its callees or, if `inverted`, its callers. */
    const bool *is_root_function;
    double minimum_total; /* a node with a lower absolute total is pruned */
    size_t level_limit;   /* the levels below the root; 0 is all */
    size_t node_limit;    /* only the costliest nodes; 0 is all */
};

/* `tree` was built from `view`. Nodes are pruned before they are sorted or expanded. */
sorted_node_vec sort_tree(const struct tree *tree, const struct view *view,
                          const struct tree_shape *shape, struct arena *arena);

/* The distinct rows of `nodes`, in order of first appearance. */
index_vec list_tree_rows(const sorted_node_vec *nodes, const struct view *view,
                         struct arena *arena);

/* A position in a preorder traversal. Zero-initialized, it is at the root, whose level is 0. */
struct tree_cursor {
    uint32_t node, level;
};

/* Moves to the next node in preorder. Returns false after the last. */
bool tree_cursor_advance(struct tree_cursor *cursor, const sorted_node_vec *nodes);
