#include "flame_report.h"

#include "diff_query.h"
#include "diff_verdict.h"
#include "flame_svg.h"
#include "graphic_header.h"
#include "name_forms.h"
#include "tree_query.h"

static pk_error *build_graph(const struct report_call *call, const pk_path_options *options,
                             const struct view *view, const struct tree *tree,
                             struct flame_graph *graph)
{
    struct arena *arena = &call->page->arena;
    struct tree_shape shape;
    TRY(create_tree_shape(call, view, tree, options, view->shown, &shape));
    const struct graphic_header header = create_graphic_header(
        call->page, view, options->inverted ? "Inverted flame graph" : "Flame graph");
    *graph = (struct flame_graph){view,
                                  sort_tree(tree, view, &shape, arena),
                                  options->inverted,
                                  tree->estimated,
                                  get_path_total_mark(view, tree),
                                  header.title,
                                  header.notes};
    warn_of_trivial_tree(call, view, &graph->nodes);
    if (tree->estimated)
        VEC_PUSH(arena, graph->notes, ESTIMATED_STACKS_NOTE);
    return nullptr;
}

/* A function that is gone has no frame, so a note names the largest of them. */
static void add_removed_function_note(struct flame_graph *graph,
                                      const struct comparison *comparison, struct arena *arena)
{
    enum { LISTED_COUNT_MAX = 4, NAME_WIDTH = 32 };
    const char *list = "";
    uint32_t count = 0;
    VEC_EACH (change, comparison->changes)
        if (change_get_verdict(change) == VERDICT_GONE && count++ < LISTED_COUNT_MAX)
            list =
                JOIN(arena, list, *list ? ", " : "",
                     name_shorten(arena, change->function.name, NAME_SYNTAX_FUNCTION, NAME_WIDTH));
    if (count > LISTED_COUNT_MAX)
        list = arena_printf(arena, "%s and %" PRIu32 " more", list, count - LISTED_COUNT_MAX);
    if (count)
        VEC_PUSH(arena, graph->notes, JOIN(arena, "Self cost only in the base: ", list, "."));
}

static pk_error *write_differential_graph(const struct report_call *call,
                                          const pk_path_options *options, pk_profile *base)
{
    struct arena *arena = &call->page->arena;
    pk_query query = *call->query;
    query.diff = (pk_diff_options){};
    DIFF_QUERY(diff);
    TRY(diff_query_init(&diff, arena, base, call->handle, &query));
    TRY(load_plan_check(&call->handle->recorded.plan, DIMENSION_CALLERS));
    struct view *view = &diff.views[NEW_SIDE];
    TRY(comparison_check(&diff.views[BASE], view, false));
    struct comparison comparison;
    TRY(diff_query_compare_self_costs(&diff, arena, &comparison));
    report_side_warnings(call->page, &diff);

    struct tree tree;
    tree_build_unmerged(&tree, &view->arena, view);
    struct flame_graph graph;
    TRY(build_graph(call, options, view, &tree, &graph));
    const struct verdict_text text = format_verdict(arena, &comparison, -1);
    VEC_PUSH(arena, graph.notes, text.verdict);
    VEC_PUSH(arena, graph.notes, text.basis);
    add_removed_function_note(&graph, &comparison, arena);
    graph.colors = color_by_change(view, &comparison, arena);
    write_flame_svg(call->page, &graph);
    return check_report_inputs(call->page, base);
}

pk_error *write_flame_report(const struct report_call *call, const pk_path_options *options,
                             pk_profile *base)
{
    if (base)
        return write_differential_graph(call, options, base);
    VIEW(view);
    struct tree tree;
    TRY(query_call_tree(call->handle, call->query, 0, &view, &tree));
    warn_of_view_diagnostics(call->page, &view);
    struct flame_graph graph;
    TRY(build_graph(call, options, &view, &tree, &graph));
    graph.colors = color_by_module(&view, &graph.nodes, &call->page->arena);
    write_flame_svg(call->page, &graph);
    return nullptr;
}
