/* Prints the costliest path of the call tree of any captures.
 *     cc hot_path.c $(pkg-config --cflags --libs profkit) -o hot_path
 *     ./hot_path ./app perf.data */
#include <profkit/profkit.h>

static void print_hot_path(const pk_call_tree *tree)
{
    const pk_summary *summary = pk_call_tree_get_summary(tree);
    for (size_t i = 0; i < summary->diagnostic_count; i++) {
        const pk_diagnostic *diagnostic = pk_summary_get_diagnostic(summary, i);
        if (diagnostic->severity >= PK_SEVERITY_WARNING)
            pk_print_message(stderr, "warning: ", diagnostic->message);
    }
    for (size_t id = pk_call_tree_get_child(tree, PK_TREE_ROOT, 0); id != PK_NO_INDEX;
         id = pk_call_tree_get_child(tree, id, 0)) {
        const pk_tree_node *node = pk_call_tree_get_node(tree, id);
        printf("%s%5.1f%%", summary->totals & PK_TOTALS_ESTIMATED ? "~" : "",
               100 * node->total / summary->grand_total);
        pk_print_message(stdout, "  ", node->key->label); /* escapes control characters */
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    pk_profile *profile = NULL;
    pk_call_tree *tree = NULL;
    pk_error *error = pk_profile_open((const char *const *)argv + 1, NULL, &profile);
    if (!error)
        error = pk_call_tree_create(profile, NULL, NULL, &tree);
    if (error)
        pk_print_message(stderr, "hot_path: ", pk_error_message(error));
    else
        print_hot_path(tree);
    int status = error ? 1 : 0;
    pk_error_destroy(error);
    pk_call_tree_destroy(tree);
    pk_profile_destroy(profile);
    return status;
}
