/* The call tree as data. result.h has the rules for ownership, lifetime and failure. */
#ifndef PROFKIT_CALL_TREE_H
#define PROFKIT_CALL_TREE_H

#include <profkit/result.h>

typedef struct pk_call_tree pk_call_tree;

/** The node that stands for all stacks. Every tree has it, and it has no function. */
#define PK_TREE_ROOT ((size_t)0)

typedef struct pk_tree_options {
    /* The root's children are the functions with a self cost, and a node's children are its
     * callers. By default, they are the outermost functions, and its callees. */
    bool inverted;
    /* Omits the nodes whose total is below this fraction of the grand total, from 0 to 1. A
     * complete inverted tree can have a node for every frame of every stack. */
    double minimum_share;
    unsigned flags; /* 0 or PK_WITH_SOURCE_LOCATIONS */
} pk_tree_options;

/** A path of functions from the root. `total` is `self` plus `omitted` plus the children's totals.
 */
typedef struct pk_tree_node {
    const pk_row_key *key; /* NULL for the root; the nodes of one function share the pointer */
    double total;          /* of the stacks that start with the path (inverted: from their leaf) */
    double self;           /* of the stacks that equal the path */
    double omitted;        /* the totals of the children below `minimum_share` */
    size_t parent;         /* a lower index; PK_NO_INDEX for the root */
    size_t child_count;
} pk_tree_node;

/** The stacks that the query's filters retain, by function; its `by`, `function`, `top` and
 *  `spread` do not apply. The stacks of runs that have only caller-callee pairs are estimated, and
 *  the summary says so. `options` may be NULL; a value out of range is PK_ERROR_USAGE. The caller
 *  releases `*out`, before `profile`. */
PK_API PK_MUST_USE pk_error *pk_call_tree_create(pk_profile *profile, const pk_query *query,
                                                 const pk_tree_options *options,
                                                 pk_call_tree **out);
PK_API void pk_call_tree_destroy(pk_call_tree *tree);

PK_API const pk_summary *pk_call_tree_get_summary(const pk_call_tree *tree);
PK_API size_t pk_call_tree_get_node_count(const pk_call_tree *tree);
/** NULL if `node` is out of range. */
PK_API const pk_tree_node *pk_call_tree_get_node(const pk_call_tree *tree, size_t node);

/** The children of `node`, costliest first. PK_NO_INDEX if `node` or `index` is out of range. */
PK_API size_t pk_call_tree_get_child(const pk_call_tree *tree, size_t node, size_t index);

#endif
