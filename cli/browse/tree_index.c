#include "tree_index.h"

#include <math.h>
#include <stdlib.h>

void tree_index_init(struct tree_index *index, const pk_call_tree *tree)
{
    const size_t count = pk_call_tree_get_node_count(tree);
    struct tree_entry *entries = require_memory(calloc(count, sizeof *entries));
    /* By node. A parent has a lower index than its children, so no recursion is needed. */
    struct {
        size_t descendant_count, entry;
    } *nodes = require_memory(calloc(count, sizeof *nodes));
    for (size_t id = count - 1; id > 0; id--)
        nodes[pk_call_tree_get_node(tree, id)->parent].descendant_count +=
            nodes[id].descendant_count + 1;
    entries[0] = (struct tree_entry){pk_call_tree_get_node(tree, PK_TREE_ROOT), PK_NO_INDEX, count};
    for (size_t id = 0; id < count; id++) {
        const size_t parent = nodes[id].entry;
        for (size_t i = 0, next = parent + 1; i < entries[parent].node->child_count; i++) {
            const size_t child = pk_call_tree_get_child(tree, id, i);
            nodes[child].entry = next;
            entries[next] = (struct tree_entry){pk_call_tree_get_node(tree, child), parent,
                                                next + 1 + nodes[child].descendant_count,
                                                entries[parent].depth + 1};
            next = entries[next].end;
        }
    }
    free(nodes);
    *index = (struct tree_index){tree, pk_call_tree_get_summary(tree), entries, count};
}

void tree_index_deinit(struct tree_index *index)
{
    free(index->entries);
    *index = (struct tree_index){};
}

size_t tree_index_find_function(const struct tree_index *index, const pk_row_key *function)
{
    size_t best = PK_NO_INDEX;
    double best_total = -1;
    for (size_t i = 1; function->symbol && i < index->count; i++) {
        const pk_tree_node *node = index->entries[i].node;
        if (fabs(node->total) > best_total && pk_is_same_function(node->key, function)) {
            best = i;
            best_total = fabs(node->total);
        }
    }
    return best;
}

/* The nodes of a function share their key, so a cache by its address saves most matching. */
struct match_context {
    const struct tree_index *index;
    const struct search *search;
    const pk_row_key **mismatches;
};
enum { MISMATCH_CACHE_SIZE = 4093 };

static bool is_matching_entry(const void *argument, size_t entry)
{
    const struct match_context *context = argument;
    const pk_row_key *key = context->index->entries[entry].node->key;
    const pk_row_key **cached = &context->mismatches[(uintptr_t)key % MISMATCH_CACHE_SIZE];
    if (*cached == key)
        return false;
    *cached = key;
    return search_matches_key(context->search, key);
}

size_t tree_index_find_match(const struct tree_index *index, const struct search *search,
                             size_t start, int step)
{
    const pk_row_key *mismatches[MISMATCH_CACHE_SIZE] = {};
    return find_next_index(start, index->count, step, is_matching_entry,
                           &(struct match_context){index, search, mismatches});
}

const char *get_tree_node_label(const pk_tree_node *node)
{
    return node->key ? node->key->label : "[all]";
}

const char *describe_tree(const struct browser *browser, const struct tree_index *index)
{
    if (index->summary->totals & PK_TOTALS_ESTIMATED)
        return browser->is_inverted ? "inverted; the paths are estimates"
                                    : "top-down; the paths are estimates";
    return browser->is_inverted ? "inverted: callers below" : "top-down: callees below";
}
