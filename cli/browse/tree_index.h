/* A call tree in preorder, with depths: what the tree and flame views navigate. */
#pragma once

#include "browser.h"

struct tree_entry {
    const pk_tree_node *node;
    size_t parent; /* an entry; PK_NO_INDEX for the root, which is entry 0 */
    size_t end;    /* the entry after its last descendant */
    int depth;
};

struct tree_index {
    const pk_call_tree *tree;
    const pk_summary *summary;
    struct tree_entry *entries;
    size_t count;
};

void tree_index_init(struct tree_index *index, const pk_call_tree *tree);
void tree_index_deinit(struct tree_index *index);

/* The entry of `function` with the highest total, or PK_NO_INDEX. */
size_t tree_index_find_function(const struct tree_index *index, const pk_row_key *function);

/* As find_next_index(), for the entries that match `search`. */
size_t tree_index_find_match(const struct tree_index *index, const struct search *search,
                             size_t start, int step);

const char *get_tree_node_label(const pk_tree_node *node);

/* The direction of the browser's tree, and whether it is an estimate. */
const char *describe_tree(const struct browser *browser, const struct tree_index *index);
