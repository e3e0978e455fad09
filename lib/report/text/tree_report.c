#include "tree_report.h"

#include "bin_text.h"
#include "explain.h"
#include "heading.h"
#include "labels.h"
#include "tree_query.h"
#include "tree_text.h"

/* With --function there is a section for the callers, and one for the callees. */
struct tree_section {
    struct tree_shape shape;
    sorted_node_vec nodes;
};

static void add_node_rows(struct table *table, const struct view *view,
                          const struct tree_section *section)
{
    SCRATCH(scratch);
    const index_vec rows = list_tree_rows(&section->nodes, view, &scratch);
    struct labels labels; /* demangles in parallel */
    labels_init_in_arena(&labels, &scratch, table->page->jobs, view, rows.at, rows.count);
    const struct bin_uncertainty uncertainty = find_saturated_column(view)
                                                   ? compute_bin_uncertainty(view, &scratch)
                                                   : (struct bin_uncertainty){};
    const struct sorted_node *nodes = section->nodes.at;
    for (struct tree_cursor cursor = {}; tree_cursor_advance(&cursor, &section->nodes);) {
        const struct sorted_node *node = &nodes[cursor.node];
        const struct row_parts parts = row_parts(view, node->row);
        table_count(table, cursor.level - 1);
        table_text(table, parts.function);
        table_text(table, parts.module);
        table_number(table, node->self);
        table_number(table, node->total);
        table_text(table, view_unit(view));
        table_number(table, node->omitted);
        table_text(table, parts.file);
        table_text(table, section->shape.inverted ? "callers" : "callees");
        table_add_saturated_cell(table, view,
                                 node->total > node->self ||
                                     row_has_saturated_bin(&uncertainty, node->row));
        table_add_estimated_cell(table, view);
    }
}

pk_error *write_tree_report(const struct report_call *call, const pk_path_options *options)
{
    struct page *page = call->page;
    VIEW(view);
    struct tree tree;
    TRY(query_call_tree(call->handle, call->query, page_is_for_people(page) ? 0U : SNAPSHOT_LINES,
                        &view, &tree));
    struct tree_shape shape;
    TRY(create_tree_shape(call, &view, &tree, options, view.percent_base, &shape));

    page_heading(page, &view, shape.inverted ? "Inverted call tree" : "Call tree");
    struct table table = {page};
    if (page_is_for_people(page) && tree.estimated)
        page_line(page, ESTIMATED_STACKS_NOTE);
    else if (tree.estimated)
        page_warn(page, ESTIMATED_STACKS_NOTE);
    table_columns(&table, "depth function module self total unit omitted file direction");
    table_columns(&table, get_saturated_column_title(&view));
    table_columns(&table, get_estimated_column(&view));
    const unsigned section_count = shape.is_root_function && !shape.inverted ? 2 : 1;
    for (unsigned i = 0; i < section_count; i++) {
        SCRATCH(scratch);
        struct tree_section section = {shape};
        section.shape.inverted |= i + 1 < section_count;
        section.nodes = sort_tree(&tree, &view, &section.shape, &scratch);
        if (!i)
            warn_of_trivial_tree(call, &view, &section.nodes);
        if (page_is_for_people(page))
            write_tree_text(page, &view, &section.nodes, &section.shape, options->minimum_percent,
                            get_path_total_mark(&view, &tree));
        else
            add_node_rows(&table, &view, &section);
    }
    if (!page_is_for_people(page))
        table_end(&table);
    page_explain(page, "tree");
    return nullptr;
}
