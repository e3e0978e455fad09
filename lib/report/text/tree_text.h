/* A call tree as human-readable lines. */
#pragma once

#include "page.h"
#include "sorted_tree.h"

/* `nodes` were sorted with `shape`, which has `minimum_percent`. `total_mark` is the prefix of the
 * total columns' titles. */
void write_tree_text(struct page *page, const struct view *view, const sorted_node_vec *nodes,
                     const struct tree_shape *shape, double minimum_percent,
                     const char *total_mark);
