/* The call tree of a view's rows: one node per row per path. */
#pragma once

#include "view.h"

struct tree_node {
    uint32_t parent; /* a lower index, or NONE */
    uint32_t row;
    double self;
};

struct tree {
    TABLE(struct tree_node) nodes;
    uint32_t
        *node_of_stack; /* nullptr if estimated; NONE for a stack that the filters drop whole */
    /* Some runs have arcs and no stacks. Each row's self cost is still exact, and is shared among
     * its callers as the arcs suggest. */
    bool estimated;
    bool has_duplicate_paths; /* see tree_build_unmerged() */
};

void tree_build(struct tree *tree, struct arena *arena, const struct view *view);

/* The same without a hash lookup per frame: stacks that differ only in addresses keep separate
 * nodes. sort_tree() merges those that it does not prune. */
void tree_build_unmerged(struct tree *tree, struct arena *arena, const struct view *view);
