#include "sorted_tree.h"

#include "sort.h"
#include <math.h>

/* A stack of the source tree, of which the frames below `next_node` are already in the inverted
 * tree. `next_node` is NONE when all are. */
struct partial_stack {
    uint32_t next_node;
    double cost;
};

/* A possible child of the node that is being expanded. */
struct candidate {
    uint32_t row;
    uint32_t first, count; /* a range of `members` if top-down, and of `stacks` if inverted */
    double total;
};

/* A source node's subtree. Index `nodes.count` is the parent of the source tree's roots. */
struct subtree {
    uint32_t first_child, next_sibling;
    double total;
};

struct tree_sorter {
    const struct tree *tree;
    const struct view *view;
    const struct tree_shape *shape;
    struct arena arena;
    VEC(struct candidate) candidates;
    uint32_t *candidate_of_row; /* all NONE between expansions */
    struct subtree *subtrees;   /* by source node */

    index_vec members, children; /* top-down: the source nodes that each sorted node merges */
    VEC(struct partial_stack) stacks, buffer; /* inverted */
};

static int compare_candidates(const void *left, const void *right, void *view)
{
    const struct candidate *a = left, *b = right;
    int order = ORDER(fabs(b->total), fabs(a->total));
    return order ? order : compare_row_keys(view, a->row, b->row);
}

static void compute_subtrees(struct tree_sorter *sorter)
{
    const uint32_t count = sorter->tree->nodes.count;
    struct subtree *subtrees = NEW(&sorter->arena, struct subtree, (size_t)count + 1);
    for (uint32_t id = 0; id <= count; id++)
        subtrees[id].first_child = NONE;
    for (uint32_t id = count; id--;) {
        const struct tree_node *node = &sorter->tree->nodes.at[id];
        struct subtree *parent = &subtrees[node->parent == NONE ? count : node->parent];
        subtrees[id].total += node->self;
        subtrees[id].next_sibling = parent->first_child;
        parent->first_child = id;
        parent->total += subtrees[id].total;
    }
    sorter->subtrees = subtrees;
}

/* Whether source node `id` is a root function's outermost frame in its stack. */
static bool is_outermost_root_frame(const struct tree_sorter *sorter, uint32_t id)
{
    const struct tree_node *nodes = sorter->tree->nodes.at;
    const uint32_t row = nodes[id].row;
    if (!sorter->shape->is_root_function[sorter->view->rows.at[row].function])
        return false;
    do
        id = nodes[id].parent;
    while (id != NONE && nodes[id].row != row);
    return id == NONE;
}

static void add_source_children(struct tree_sorter *sorter, uint32_t parent)
{
    for (uint32_t id = sorter->subtrees[parent].first_child; id != NONE;
         id = sorter->subtrees[id].next_sibling)
        VEC_PUSH(&sorter->arena, sorter->children, id);
}

/* Each prepare function returns the root. This one leaves the root's source nodes in `children`. */
static struct candidate prepare_top_down(struct tree_sorter *sorter)
{
    compute_subtrees(sorter);
    if (!sorter->shape->is_root_function)
        add_source_children(sorter, sorter->tree->nodes.count);
    for (uint32_t id = 0; sorter->shape->is_root_function && id < sorter->tree->nodes.count; id++)
        if (is_outermost_root_frame(sorter, id))
            VEC_PUSH(&sorter->arena, sorter->children, id);
    double total = 0;
    VEC_EACH (id, sorter->children)
        total += sorter->subtrees[*id].total;
    return (struct candidate){NONE, .total = total};
}

static struct candidate prepare_inverted(struct tree_sorter *sorter)
{
    const bool has_root_functions = sorter->shape->is_root_function;
    if (has_root_functions)
        compute_subtrees(sorter);
    double total = 0;
    for (uint32_t id = 0; id < sorter->tree->nodes.count; id++) {
        const double cost = !has_root_functions                   ? sorter->tree->nodes.at[id].self
                            : is_outermost_root_frame(sorter, id) ? sorter->subtrees[id].total
                                                                  : 0;
        if (cost != 0)
            VEC_PUSH(&sorter->arena, sorter->stacks, {id, cost});
        total += cost;
    }
    return (struct candidate){NONE, 0, sorter->stacks.count, total};
}

static inline void add_to_candidate(struct tree_sorter *sorter, uint32_t row, double cost)
{
    uint32_t *id = &sorter->candidate_of_row[row];
    if (*id == NONE) {
        *id = sorter->candidates.count;
        VEC_PUSH(&sorter->arena, sorter->candidates, {.row = row});
    }
    sorter->candidates.at[*id].count++;
    sorter->candidates.at[*id].total += cost;
}

static bool is_below_minimum(const struct tree_sorter *sorter, const struct candidate *candidate)
{
    return fabs(candidate->total) < sorter->shape->minimum_total;
}

/* Each expand function fills `candidates` with the children of `parent` by a counting sort on their
 * rows, and returns its self cost. */
static double expand_top_down(struct tree_sorter *sorter, struct candidate parent)
{
    const struct tree_node *nodes = sorter->tree->nodes.at;
    double self = 0;
    for (uint32_t i = parent.first; i < parent.first + parent.count; i++) {
        self += nodes[sorter->members.at[i]].self;
        add_source_children(sorter, sorter->members.at[i]);
    }
    VEC_EACH (id, sorter->children)
        add_to_candidate(sorter, nodes[*id].row, sorter->subtrees[*id].total);
    uint32_t end = sorter->members.count;
    VEC_EACH (child, sorter->candidates)
        child->first = is_below_minimum(sorter, child) ? NONE : (end += child->count);
    VEC_EXTEND(&sorter->arena, sorter->members, end);
    VEC_EACH (id, sorter->children) {
        struct candidate *child = &sorter->candidates.at[sorter->candidate_of_row[nodes[*id].row]];
        if (child->first != NONE)
            sorter->members.at[--child->first] = *id;
    }
    sorter->children.count = 0;
    return self;
}

static double expand_inverted(struct tree_sorter *sorter, struct candidate parent)
{
    const struct tree_node *nodes = sorter->tree->nodes.at;
    double self = 0;
    sorter->buffer.count = 0;
    for (uint32_t i = parent.first; i < parent.first + parent.count; i++) {
        struct partial_stack stack = sorter->stacks.at[i];
        if (stack.next_node == NONE) {
            self += stack.cost;
            continue;
        }
        add_to_candidate(sorter, nodes[stack.next_node].row, stack.cost);
        VEC_PUSH(&sorter->arena, sorter->buffer, stack);
    }
    uint32_t end = parent.first;
    VEC_EACH (child, sorter->candidates)
        child->first = end += child->count;
    VEC_EACH (stack, sorter->buffer) {
        const struct tree_node *node = &nodes[stack->next_node];
        struct candidate *child = &sorter->candidates.at[sorter->candidate_of_row[node->row]];
        sorter->stacks.at[--child->first] = (struct partial_stack){node->parent, stack->cost};
    }
    return self;
}

/* Moves the pruned candidates into the `omitted` of `parent`, and sorts the others. */
static void prune_candidates(struct tree_sorter *sorter, struct sorted_node *parent,
                             bool is_last_level)
{
    uint32_t count = 0;
    VEC_EACH (child, sorter->candidates) {
        sorter->candidate_of_row[child->row] = NONE;
        if (is_last_level || is_below_minimum(sorter, child)) {
            parent->omitted += child->total;
            parent->omitted_count++;
        } else {
            sorter->candidates.at[count++] = *child;
        }
    }
    parent->child_count = sorter->candidates.count = count;
    if (count > 1)
        sort_array_with_context(sorter->candidates.at, count, sizeof *sorter->candidates.at,
                                compare_candidates, (void *)sorter->view);
}

static int compare_priorities(const void *priorities, uint32_t a, uint32_t b)
{
    return ORDER(((const double *)priorities)[b], ((const double *)priorities)[a]);
}

/* Prunes all but the `limit` costliest nodes below the root. */
static void limit_nodes(sorted_node_vec *nodes, size_t limit)
{
    SCRATCH(scratch);
    /* With negative costs a child can exceed its parent, but it must not precede it. */
    double *priorities = NEW(&scratch, double, nodes->count);
    uint32_t *order = NEW(&scratch, uint32_t, nodes->count);
    priorities[0] = INFINITY;
    for (uint32_t id = 1; id < nodes->count; id++) {
        order[id] = id;
        priorities[id] = fmin(fabs(nodes->at[id].total), priorities[nodes->at[id].parent]);
    }
    sort_ids(order, nodes->count, compare_priorities, priorities);
    uint32_t *new_ids = arena_indexes(&scratch, nodes->count), count = 1;
    for (size_t i = 0; i <= limit; i++)
        new_ids[order[i]] = 0;
    for (uint32_t id = 1; id < nodes->count; id++) {
        struct sorted_node node = nodes->at[id];
        if ((node.parent = new_ids[node.parent]) == NONE)
            continue;
        struct sorted_node *parent = &nodes->at[node.parent];
        if (new_ids[id] == NONE) {
            parent->child_count--;
            parent->omitted += node.total;
            parent->omitted_count++;
            continue;
        }
        if (nodes->at[count - 1].parent != node.parent)
            parent->first_child = count;
        new_ids[id] = count;
        nodes->at[count++] = node;
    }
    nodes->count = count;
}

sorted_node_vec sort_tree(const struct tree *tree, const struct view *view,
                          const struct tree_shape *shape, struct arena *arena)
{
    struct tree_sorter sorter = {tree, view, shape};
    ARENA_GUARD(&sorter.arena);
    sorter.candidate_of_row = arena_indexes(&sorter.arena, view->rows.count);
    VEC(struct candidate) sources = {}; /* by sorted node */
    sorted_node_vec nodes = {};
    VEC_PUSH(&sorter.arena, sources,
             (shape->inverted ? prepare_inverted : prepare_top_down)(&sorter));
    VEC_PUSH(arena, nodes, {NONE, NONE, .total = sources.at[0].total});
    for (uint32_t id = 0, level = 0, level_end = 1; id < nodes.count; id++) {
        if (id == level_end) {
            level++;
            level_end = nodes.count;
        }
        sorter.candidates.count = 0;
        struct sorted_node *node = &nodes.at[id];
        node->self = (shape->inverted ? expand_inverted : expand_top_down)(&sorter, sources.at[id]);
        node->first_child = nodes.count;
        prune_candidates(&sorter, node, level && level == shape->level_limit);
        VEC_EACH (child, sorter.candidates) {
            VEC_PUSH(&sorter.arena, sources, *child);
            VEC_PUSH(arena, nodes, {id, child->row, .total = child->total});
        }
    }
    if (shape->node_limit && shape->node_limit < nodes.count - 1)
        limit_nodes(&nodes, shape->node_limit);
    return nodes;
}

index_vec list_tree_rows(const sorted_node_vec *nodes, const struct view *view, struct arena *arena)
{
    SCRATCH(scratch);
    bool *is_listed = NEW(&scratch, bool, view->rows.count);
    index_vec rows = {};
    VEC_EACH (node, *nodes) {
        if (node->row == NONE || is_listed[node->row])
            continue;
        is_listed[node->row] = true;
        VEC_PUSH(arena, rows, node->row);
    }
    return rows;
}

bool tree_cursor_advance(struct tree_cursor *cursor, const sorted_node_vec *nodes)
{
    if (nodes->at[cursor->node].child_count) {
        *cursor = (struct tree_cursor){nodes->at[cursor->node].first_child, cursor->level + 1};
        return true;
    }
    for (; cursor->node; cursor->node = nodes->at[cursor->node].parent, cursor->level--) {
        const struct sorted_node *parent = &nodes->at[nodes->at[cursor->node].parent];
        if (cursor->node + 1 < parent->first_child + parent->child_count) {
            cursor->node++;
            return true;
        }
    }
    return false;
}
