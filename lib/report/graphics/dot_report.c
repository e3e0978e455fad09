#include "dot_report.h"

#include "bin_text.h"
#include "color.h"
#include "distinct_names.h"
#include "graphic_header.h"
#include "heading.h"
#include "labels.h"
#include "pruned_graph.h"
#include "query_views.h"
#include "scan.h"
#include "units.h"
#include <math.h>

enum {
    DEFAULT_NODE_COUNT = 80,
    NAME_WIDTH = 40,
    TOOLTIP_WIDTH = 1000, /* Graphviz limits the length of a quoted string */
    HEADER_WIDTH = 100,
};

struct dot_writer {
    struct out *out;
    struct arena *arena;
    const struct graph *graph;
    struct pruned_graph pruned;
    const char *total_mark;
    uint32_t *node_ids; /* by row: its index in `pruned.rows` */
    struct labels labels;
    struct name_request *names; /* by node id */
    double largest_self;
};

/* Writes part of a quoted string, in which Graphviz also expands backslashes and entities. */
static void escape_dot(struct out *out, struct bytes text)
{
    OUT_TO_MEMORY(printable);
    escape_terminal(&printable, text);
    for (size_t i = 0; i < printable.size; i++) {
        const char character = (char)printable.buffer[i];
        out_text(out, character == '"' || character == '\\' ? "\\" : "");
        out_char(out, character);
        out_text(out, character == '&' ? "amp;" : "");
    }
}

static void write_label_line(struct out *out, const char *text)
{
    escape_dot(out, bytes_of(text));
    out_text(out, "\\n");
}

static void write_header_paragraph(struct out *out, const char *text)
{
    OUT_TO_MEMORY(wrapped);
    write_wrapped(&wrapped, bytes_of(text), HEADER_WIDTH, 0);
    for (struct bytes rest = out_contents(&wrapped), line; scan_line(&rest, &line);
         out_text(out, "\\l"))
        escape_dot(out, line);
}

static void write_header(struct dot_writer *writer, struct page *page)
{
    const struct view *view = writer->graph->view;
    const struct graphic_header header = create_graphic_header(page, view, "Call graph");
    struct out *out = writer->out;
    out_text(out, "digraph profile {\n  graph [fontname=\"Helvetica\", labelloc=t, labeljust=l, "
                  "nodesep=0.2, ranksep=0.3, label=\"");
    write_header_paragraph(out, header.title);
    VEC_EACH (note, header.notes)
        write_header_paragraph(out, *note);
    if (view_has_estimates(view))
        write_header_paragraph(out, "Costs marked ~ are estimated from call counts.");
    double self = 0;
    VEC_EACH (row, writer->pruned.rows)
        self += writer->graph->nodes.at[*row].self;
    if (writer->pruned.rows.count < writer->pruned.active_row_count)
        write_header_paragraph(
            out, JOIN(writer->arena, number_grouped(writer->pruned.rows.count, 0).text, " of ",
                      number_grouped(writer->pruned.active_row_count, 0).text,
                      " functions are shown, with ",
                      self != 0 ? percentage(self, view->percent_base).text : "none",
                      " of the self cost."));
    out_text(out, "\"];\n  node [fontname=\"Helvetica\", shape=box, style=filled];\n"
                  "  edge [fontname=\"Helvetica\", fontsize=10];\n");
}

static double get_share(const struct dot_writer *writer, double cost)
{
    const double base = writer->graph->view->percent_base;
    return base > 0 ? fmin(fabs(cost) / base, 1) : 0;
}

static uint32_t get_line_color(double share)
{
    return interpolate_color(0x9a9a9a, 0xb42000, sqrt(share));
}

/* "760 ms (40.4%)". */
static const char *format_cost(const struct dot_writer *writer, const char *mark, double cost)
{
    const struct view *view = writer->graph->view;
    return JOIN(writer->arena, mark, quantity(view_unit(view), cost).text, " (",
                percentage(cost, view->percent_base).text, ")");
}

static const char *format_calls(const struct dot_writer *writer, int64_t calls,
                                int64_t recursive_calls)
{
    return JOIN(writer->arena, number_grouped((double)calls, 0).text, recursive_calls ? "+" : "",
                recursive_calls ? number_grouped((double)recursive_calls, 0).text : "",
                calls == 1 && !recursive_calls ? " call" : " calls");
}

static void write_node(struct dot_writer *writer, uint32_t id)
{
    const struct view *view = writer->graph->view;
    const uint32_t row = writer->pruned.rows.at[id];
    const struct node *node = &writer->graph->nodes.at[row];
    const char *name = writer->names[id].name,
               *module = profile_get_text(view->profile, view->rows.at[row].module);
    struct out *out = writer->out;
    out_printf(out, "  n%" PRIu32 " [label=\"", id);
    write_label_line(out, writer->names[id].short_name);
    if (writer->labels.several_modules && *module && *name != '[')
        write_label_line(out, name_shorten(writer->arena, module, NAME_SYNTAX_PATH, NAME_WIDTH));
    if (node->self != 0)
        write_label_line(out, format_cost(writer,
                                          JOIN(writer->arena, "self ",
                                               get_saturation_mark(view, get_self_mark(view))),
                                          node->self));
    if (node->children != 0)
        write_label_line(out, format_cost(writer, JOIN(writer->arena, "total ", writer->total_mark),
                                          node_total(node)));
    if (node->calls || node->inner_calls)
        write_label_line(out, format_calls(writer, node->calls, node->inner_calls));
    out_text(out, "\", tooltip=\"");
    escape_dot(out,
               bytes_of(name_shorten(writer->arena, name, NAME_SYNTAX_FUNCTION, TOOLTIP_WIDTH)));
    const double share = get_share(writer, node_total(node));
    const double emphasis = node->self != 0 ? sqrt(fabs(node->self) / writer->largest_self) : 0;
    out_printf(out, "\", fontsize=%d, color=\"#%06" PRIx32 "\", fillcolor=\"#%06" PRIx32 "\"];\n",
               10 + (int)(12 * emphasis), get_line_color(share),
               interpolate_color(0xf5f5f5, 0xf7bfa6, sqrt(share)));
}

static void write_cycles(struct dot_writer *writer)
{
    const struct graph *graph = writer->graph;
    for (uint32_t cycle = graph->row_count; cycle < graph->nodes.count; cycle++) {
        bool is_open = false;
        for (uint32_t i = graph->members.start[cycle]; i < graph->members.start[cycle + 1]; i++) {
            const uint32_t id = writer->node_ids[graph->members.members[i]];
            if (id == NONE)
                continue;
            if (!is_open) {
                const uint32_t number = cycle - graph->row_count + 1;
                const double total = node_total(&graph->nodes.at[cycle]);
                out_printf(writer->out,
                           "  subgraph cluster_%" PRIu32 " { style=dashed; fontsize=10; "
                           "label=\"cycle %" PRIu32 "%s",
                           number, number, total != 0 ? ": " : "");
                escape_dot(
                    writer->out,
                    bytes_of(total != 0 ? format_cost(writer, writer->total_mark, total) : ""));
                out_text(writer->out, "\";");
            }
            is_open = true;
            out_printf(writer->out, " n%" PRIu32 ";", id);
        }
        out_text(writer->out, is_open ? " }\n" : "");
    }
}

static void write_edge(struct dot_writer *writer, const struct edge *edge)
{
    struct out *out = writer->out;
    const double total = edge_has_cost(writer->graph, edge) ? edge_total(edge) : 0;
    const double share = get_share(writer, total);
    out_printf(out, "  n%" PRIu32 " -> n%" PRIu32 " [label=\"", writer->node_ids[edge->caller],
               writer->node_ids[edge->callee]);
    if (total != 0)
        write_label_line(out, JOIN(writer->arena, " ", writer->total_mark,
                                   quantity(view_unit(writer->graph->view), total).text));
    if (edge->calls)
        write_label_line(out, JOIN(writer->arena, " ", format_calls(writer, edge->calls, 0)));
    out_printf(out, "\", weight=%d, penwidth=%s, color=\"#%06" PRIx32 "\"];\n",
               1 + (int)(99 * share), number_trimmed(1 + 5 * share, 2).text, get_line_color(share));
}

static void prepare_nodes(struct dot_writer *writer, struct page *page)
{
    const index_vec *rows = &writer->pruned.rows;
    labels_init(&writer->labels, page, writer->graph->view, rows->at, rows->count);
    writer->node_ids = arena_indexes(writer->arena, writer->graph->row_count);
    writer->names = NEW(writer->arena, struct name_request, rows->count);
    for (uint32_t id = 0; id < rows->count; id++) {
        writer->node_ids[rows->at[id]] = id;
        writer->names[id] =
            (struct name_request){labels_row(&writer->labels, rows->at[id]), NAME_WIDTH};
        writer->largest_self =
            fmax(writer->largest_self, fabs(writer->graph->nodes.at[rows->at[id]].self));
    }
    names_shorten_distinctly(writer->arena, writer->names, rows->count, NAME_SYNTAX_FUNCTION);
}

pk_error *write_dot_report(const struct report_call *call, double minimum_percent)
{
    struct page *page = call->page;
    VIEW(view);
    GRAPH(graph);
    TRY(query_call_graph(call->handle, call->query, 0, &view, &graph));
    pk_query query = *call->query;
    query.top = 0;
    struct graph_entries entries;
    TRY(select_graph_entries(&entries, &page->arena, &graph, &query));
    warn_of_view_diagnostics(page, &view);
    const char *warning = explain_empty_graph(&entries, &graph, &query, &page->arena);
    if (warning)
        page_warn(page, "%s", warning);

    const double minimum_total = minimum_percent / 100 * view.percent_base;
    const struct graph_limits limits = {call->query->top ? call->query->top : DEFAULT_NODE_COUNT,
                                        minimum_total, minimum_total / 5};
    struct dot_writer writer = {&page->out, &page->arena, &graph,
                                prune_graph(&graph, &entries, query.function, limits, &page->arena),
                                get_total_mark(&view)};
    prepare_nodes(&writer, page);
    write_header(&writer, page);
    for (uint32_t id = 0; id < writer.pruned.rows.count; id++)
        write_node(&writer, id);
    write_cycles(&writer);
    VEC_EACH (id, writer.pruned.edges)
        write_edge(&writer, &graph.edges.at[*id]);
    VEC_EACH (edge, writer.pruned.indirect_edges)
        out_printf(&page->out,
                   "  n%" PRIu32 " -> n%" PRIu32
                   " [style=dotted, tooltip=\"through functions that are not shown\"];\n",
                   writer.node_ids[edge->caller], writer.node_ids[edge->callee]);
    out_text(&page->out, "}\n");
    return nullptr;
}
