#include <profkit/call_tree.h>

#include "tree_result.h"

static pk_error *check_and_build_tree(struct result *result, const struct result_request *request)
{
    const pk_tree_options *options = request->argument;
    if (!(options->minimum_share >= 0 && options->minimum_share <= 1))
        return error_create(PK_ERROR_USAGE,
                            "pk_call_tree_create: minimum_share is %g, and must be from 0 to 1",
                            options->minimum_share);
    return build_tree_result(result, request);
}

pk_error *pk_call_tree_create(pk_profile *profile, const pk_query *query,
                              const pk_tree_options *options, pk_call_tree **out)
{
    static const struct result_type type = {"pk_call_tree_create", sizeof(pk_call_tree),
                                            PK_WITH_SOURCE_LOCATIONS, check_and_build_tree};
    static const pk_tree_options default_options = {};
    options = options ? options : &default_options;
    return result_create(&type, (struct result_request){profile, query, options->flags, options},
                         (void *)out);
}

void pk_call_tree_destroy(pk_call_tree *tree)
{
    result_destroy(tree);
}

const pk_summary *pk_call_tree_get_summary(const pk_call_tree *tree)
{
    return result_get_summary(tree);
}

size_t pk_call_tree_get_node_count(const pk_call_tree *tree)
{
    return tree ? tree->nodes.count : 0;
}

const pk_tree_node *pk_call_tree_get_node(const pk_call_tree *tree, size_t node)
{
    const struct tree_result_node *item = RESULT_ITEM(tree, nodes, node);
    return item ? &item->record : nullptr;
}

size_t pk_call_tree_get_child(const pk_call_tree *tree, size_t node, size_t index)
{
    const struct tree_result_node *item = RESULT_ITEM(tree, nodes, node);
    return item && index < item->record.child_count ? item->first_child + index : PK_NO_INDEX;
}
