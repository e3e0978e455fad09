/* The flat profile, the call graph and its index. */
#include "gprof_layout.h"

#include "explain.h"
#include "file.h"
#include "number.h"
#include "symspec.h"

void gprof_begin_section(struct gprof_page *layout)
{
    if (layout->started)
        out_text(&layout->page->out, "\f\n");
    layout->started = true;
}

static const char *file_name(const struct gprof_view *gprof, string_id file)
{
    const char *path = profile_get_text(gprof->view.profile, file);
    return gprof->options->full_paths ? path : path_base(path);
}

static bool demangles(const pk_gprof_options *options)
{
    return !options->mangled && !options->traditional;
}

static struct bytes name_of(struct gprof_page *layout, uint32_t row)
{
    const struct gprof_view *gprof = layout->gprof;
    const struct view *view = &gprof->view;
    struct arena *arena = &layout->page->arena;
    if (!layout->names)
        layout->names = NEW(arena, struct bytes, view->rows.count);
    if (layout->names[row].start)
        return layout->names[row];
    const struct row_key *key = &view->rows.at[row];
    OUT_TO_MEMORY(text);
    /* GNU gprof prints Fortran's symbols unchanged. */
    escape_terminal(&text,
                    bytes_of(demangles(gprof->options) && !symbol_is_fortran(row_symbol(view, row))
                                 ? names_get_function(view->names, key->function)
                                 : row_symbol(view, row)));
    if ((gprof->options->by_line || gprof->options->inline_file_names) && row_line(view, row)) {
        out_text(&text, " (");
        escape_terminal(&text, bytes_of(file_name(gprof, row_file(view, row))));
        out_printf(&text, gprof->options->by_line ? ":%" PRIu32 " @ %" PRIx64 ")" : ":%" PRIu32 ")",
                   row_line(view, row),
                   key->address ? key->address : row_function(view, row)->address);
    }
    return layout->names[row] =
               (struct bytes){(uint8_t *)arena_copy(arena, text.buffer, text.size), text.size};
}

static void prepare_names(struct gprof_page *layout, const uint32_t *rows, uint32_t count)
{
    const struct view *view = &layout->gprof->view;
    SCRATCH(scratch);
    uint32_t *functions = NEW(&scratch, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        functions[i] = view->rows.at[rows[i]].function;
    if (demangles(layout->gprof->options))
        names_prepare(view->names, functions, count, layout->page->jobs);
}

static void write_name(struct gprof_page *layout, uint32_t row)
{
    struct bytes name = name_of(layout, row);
    out_write(&layout->page->out, name.start, name.size);
}

static struct number index_text(const struct gprof_view *gprof, uint32_t node)
{
    struct number text = {"["};
    char *end = stpcpy(text.text + 1, number_integer(gprof->ranking.index[node]).text);
    text.text[0] = gprof->in_graph[node] ? '[' : '(';
    *end = gprof->in_graph[node] ? ']' : ')';
    return text;
}

static uint32_t cycle_number(const struct graph *graph, uint32_t node)
{
    return graph->nodes.at[node].cycle - graph->row_count + 1;
}

/* "name <cycle 1> [7]", which ends a line. */
static void write_reference(struct gprof_page *layout, uint32_t row)
{
    struct out *out = &layout->page->out;
    const struct graph *graph = &layout->gprof->graph;
    write_name(layout, row);
    if (graph->nodes.at[row].cycle != NONE)
        out_printf(out, " <cycle %" PRIu32 ">", cycle_number(graph, row));
    out_char(out, ' ');
    out_text(out, index_text(layout->gprof, row).text);
    out_char(out, '\n');
}

/* A blank, and a value of the metric in the report's unit. */
static void write_cost(struct gprof_page *layout, double value, int width)
{
    out_char(&layout->page->out, ' ');
    out_fixed(&layout->page->out, value / layout->gprof->per_unit, width, 2);
}

static void write_count(struct out *out, char before, int64_t count, int width)
{
    out_char(out, before);
    out_integer(out, count, width);
}

static void write_granularity(struct gprof_page *layout, double total)
{
    const struct gprof_view *gprof = layout->gprof;
    struct out *out = &layout->page->out;
    out_printf(out, "\ngranularity: each sample hit covers %" PRIu32 " byte(s)", gprof->bin_size);
    if (!(total > 0)) {
        out_text(out, " no time propagated\n\n");
        return;
    }
    out_printf(out, " for %s%% of %s ", number_fixed(100 / total, 2).text,
               number_fixed(total / gprof->per_unit, 2).text);
    escape_terminal(out, bytes_of(gprof->unit));
    out_text(out, "\n\n");
}

struct prefix {
    char letter;
    double scale;
};

/* The first that brings the costliest call into [1, 1000). */
static struct prefix per_call_prefix(const struct gprof_view *gprof)
{
    static const struct prefix prefixes[] = {{'T', 1e-12}, {'G', 1e-9}, {'M', 1e-6}, {'K', 1e-3},
                                             {' ', 1},     {'m', 1e3},  {'u', 1e6},  {'n', 1e9},
                                             {'p', 1e12},  {'f', 1e15}, {'a', 1e18}};
    if (gprof->options->traditional)
        return (struct prefix){'m', 1e3};
    double most = 0;
    for (uint32_t row = 0; row < gprof->graph.row_count; row++) {
        struct counted_cost counted = graph_get_counted_cost(&gprof->graph, row);
        if (counted.calls)
            most = MAX(most, counted.total / (double)counted.calls / gprof->per_unit);
    }
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
        if (most * prefixes[i].scale >= 1 && most * prefixes[i].scale < 1000)
            return prefixes[i];
    return prefixes[0];
}

static void write_flat_heading(struct gprof_page *layout, struct prefix prefix)
{
    const struct gprof_view *gprof = layout->gprof;
    struct out *out = &layout->page->out;
    OUT_TO_MEMORY(escaped);
    escape_terminal(&escaped, bytes_of(gprof->unit));
    const char *unit = (const char *)out_contents(&escaped).start;
    if (gprof->options->traditional && gprof->total > 0) {
        write_granularity(layout, gprof->total);
    } else {
        out_printf(out, "Flat profile:\n\nEach sample counts as %s %s.\n",
                   number_significant(1 / gprof->per_unit).text, unit);
        out_text(out, gprof->total > 0 ? "" : " no time accumulated\n\n");
    }
    out_text(out, "  %   cumulative   self              self     total           \n");
    out_printf(out, " time %9.9s %9.8s    calls  %c%c/call  %c%c/call  name    \n", unit, unit,
               prefix.letter, *unit, prefix.letter, *unit);
}

void gprof_write_flat(struct gprof_page *layout)
{
    const struct gprof_view *gprof = layout->gprof;
    struct out *out = &layout->page->out;
    bool traditional = gprof->options->traditional;
    struct prefix prefix = per_call_prefix(gprof);
    gprof_begin_section(layout);
    write_flat_heading(layout, prefix);
    index_vec rows = gprof_flat_order(gprof, &layout->page->arena);
    prepare_names(layout, rows.at, rows.count);
    double cumulative = 0;
    VEC_EACH (row, rows) {
        const struct node *node = &gprof->graph.nodes.at[*row];
        out_fixed(out, gprof->total > 0 ? 100 * node->self / gprof->total : 0, traditional ? 5 : 6,
                  traditional ? 1 : 2);
        write_cost(layout, cumulative += node->self, traditional ? 10 : 9);
        write_cost(layout, node->self, 8);
        if (node->calls) {
            struct counted_cost counted =
                graph_get_counted_cost(&gprof->graph, (uint32_t)(node - gprof->graph.nodes.at));
            write_count(out, ' ', node->calls, 8);
            for (int i = 0; i < 2; i++) {
                out_char(out, ' ');
                out_fixed(out,
                          prefix.scale * (i ? counted.total : counted.self) / gprof->per_unit /
                              (double)MAX(counted.calls, 1),
                          8, 2);
            }
        }
        out_repeat(out, ' ', node->calls ? 2 : 29);
        if (traditional) {
            write_reference(layout, *row);
        } else {
            write_name(layout, *row);
            out_char(out, '\n');
        }
    }
    page_explain(layout->page, "gprof-flat");
}

static int children_width(const struct gprof_page *layout)
{
    return layout->gprof->options->traditional ? 11 : 7;
}

static void write_arc(struct gprof_page *layout, const struct edge *edge, uint32_t other)
{
    const struct graph *graph = &layout->gprof->graph;
    struct out *out = &layout->page->out;
    if (edge_is_inner(graph, edge)) {
        out_repeat(out, ' ', 21 + children_width(layout));
        write_count(out, ' ', edge->calls, 7);
        out_repeat(out, ' ', 8);
    } else {
        double fraction = graph->nodes.at[edge->caller].fraction;
        out_repeat(out, ' ', 12);
        write_cost(layout, edge->self * fraction, 7);
        write_cost(layout, edge->children * fraction, children_width(layout));
        write_count(out, ' ', edge->calls, 7);
        write_count(out, '/', graph->nodes.at[graph_unit(graph, edge->callee)].calls, -7);
    }
    out_repeat(out, ' ', 5);
    write_reference(layout, other);
}

/* The figures of a primary line, or of a cycle's member. */
static void write_figures(struct gprof_page *layout, uint32_t id, bool primary)
{
    const struct gprof_view *gprof = layout->gprof;
    const struct node *node = &gprof->graph.nodes.at[id];
    struct out *out = &layout->page->out;
    if (primary) {
        out_padded(out, index_text(gprof, id).text, -6);
        out_char(out, ' ');
        out_fixed(out,
                  gprof->graph_total > 0
                      ? 100 * (shown_self(node) + shown_children(node)) / gprof->graph_total
                      : 0,
                  5, 1);
    } else {
        out_repeat(out, ' ', 12);
    }
    write_cost(layout, shown_self(node), 7);
    write_cost(layout, shown_children(node), children_width(layout));
    if (node->calls || node->inner_calls || !primary || id >= gprof->graph.row_count)
        write_count(out, ' ', node->calls, 7);
    else
        out_repeat(out, ' ', 8);
    if (node->inner_calls)
        write_count(out, '+', node->inner_calls, -7);
    out_repeat(out, ' ', (node->inner_calls ? 0 : 8) + (primary ? 1 : 5));
}

static void write_entry(struct gprof_page *layout, uint32_t node, index_vec *list)
{
    const struct graph *graph = &layout->gprof->graph;
    struct out *out = &layout->page->out;
    struct arena *arena = &layout->page->arena;
    if (node >= graph->row_count) {
        write_figures(layout, node, true);
        out_printf(out, "<cycle %" PRIu32 " as a whole> %s\n", cycle_number(graph, node),
                   index_text(layout->gprof, node).text);
        ranking_members(graph, node, arena, list);
        VEC_EACH (member, *list) {
            write_figures(layout, *member, false);
            write_reference(layout, *member);
        }
        return;
    }
    ranking_callers(graph, node, arena, list);
    if (!list->count)
        out_printf(out, "%*s<spontaneous>\n", 42 + children_width(layout), "");
    VEC_EACH (id, *list)
        write_arc(layout, &graph->edges.at[*id], graph->edges.at[*id].caller);
    write_figures(layout, node, true);
    write_reference(layout, node);
    ranking_callees(graph, node, arena, list);
    VEC_EACH (id, *list)
        write_arc(layout, &graph->edges.at[*id], graph->edges.at[*id].callee);
}

static bool has_entry(const struct gprof_view *gprof, uint32_t id)
{
    const struct node *node = &gprof->graph.nodes.at[id];
    return gprof->in_graph[id] &&
           (id >= gprof->graph.row_count ? !gprof->options->by_line
                                         : row_is_entry(&gprof->view, id)) &&
           (gprof->options->unused_functions || node->calls || node->inner_calls ||
            shown_self(node) != 0 || shown_children(node) != 0);
}

void gprof_write_graph(struct gprof_page *layout)
{
    const struct gprof_view *gprof = layout->gprof;
    struct out *out = &layout->page->out;
    bool traditional = gprof->options->traditional;
    gprof_begin_section(layout);
    if (!traditional)
        out_text(out, gprof->options->brief ? "\t\t\tCall graph\n\n"
                                            : "\t\t     Call graph (explanation follows)\n\n");
    write_granularity(layout, gprof->graph_total);
    out_text(out, !traditional
                      ? "index % time    self  children    called     name\n"
                      : "                                  called/total       parents \n"
                        "index  %time    self descendants  called+self    name    \tindex\n"
                        "                                  called/total       children\n\n");
    index_vec list = {};
    for (uint32_t row = 0; row < gprof->graph.row_count; row++)
        if (has_entry(gprof, row))
            VEC_PUSH(&layout->page->arena, list, row);
    prepare_names(layout, list.at, list.count);
    for (uint32_t i = 0; i < gprof->graph.nodes.count; i++) {
        if (!has_entry(gprof, gprof->ranking.nodes[i]))
            continue;
        write_entry(layout, gprof->ranking.nodes[i], &list);
        out_repeat(out, '\n', traditional);
        out_repeat(out, '-', 47);
        out_repeat(out, '\n', 1 + traditional);
    }
    page_explain(layout->page, "gprof-graph");
}

static int compare_symbols(const void *context, uint32_t a, uint32_t b)
{
    const struct graph *graph = context;
    int order = strcmp(row_symbol(graph->view, a), row_symbol(graph->view, b));
    return order ? order : ORDER(graph->address_rank[a], graph->address_rank[b]);
}

/* Returns the size of the name, without the index. */
static size_t write_index_name(struct gprof_page *layout, uint32_t node)
{
    const struct gprof_view *gprof = layout->gprof;
    OUT_TO_MEMORY(text);
    if (node >= gprof->graph.row_count) {
        out_printf(&text, "<cycle %" PRIu32 ">", cycle_number(&gprof->graph, node));
    } else {
        const struct function *function = row_function(&gprof->view, node);
        struct bytes name = name_of(layout, node);
        out_write(&text, name.start, name.size);
        if (function->linkage == LINKAGE_STATIC && function->file && !gprof->options->by_line &&
            !gprof->options->traditional) {
            out_text(&text, " (");
            escape_terminal(&text, bytes_of(file_name(gprof, function->file)));
            out_char(&text, ')');
        }
    }
    if (gprof->options->traditional)
        out_printf(&layout->page->out, "%-19.19s", out_contents(&text).start);
    else
        out_write(&layout->page->out, text.buffer, text.size);
    return text.size;
}

void gprof_write_index(struct gprof_page *layout)
{
    enum { COLUMNS = 3 };
    const struct gprof_view *gprof = layout->gprof;
    const struct graph *graph = &gprof->graph;
    struct out *out = &layout->page->out;
    index_vec nodes = {};
    for (uint32_t row = 0; row < graph->row_count; row++)
        if (graph->nodes.at[row].calls || graph->nodes.at[row].self != 0 ||
            gprof->options->unused_functions)
            VEC_PUSH(&layout->page->arena, nodes, row);
    sort_ids(nodes.at, nodes.count, compare_symbols, graph);
    for (uint32_t cycle = graph->row_count; cycle < graph->nodes.count; cycle++)
        VEC_PUSH(&layout->page->arena, nodes, cycle);

    gprof_begin_section(layout);
    out_text(out, "Index by function name\n\n");
    uint32_t height = (nodes.count + COLUMNS - 1) / COLUMNS;
    ptrdiff_t column_width = ((gprof->options->width ? gprof->options->width : 80) - 1) / COLUMNS;
    for (uint32_t line = 0; line < height; line++) {
        ptrdiff_t used = 0, start = 5;
        for (uint32_t i = line; i < nodes.count; i += height, start += column_width) {
            struct number index = index_text(gprof, nodes.at[i]);
            used += (ptrdiff_t)strlen(index.text);
            if (gprof->options->traditional) {
                out_padded(out, index.text, 6);
            } else {
                out_repeat(out, ' ', MAX(start - used, 0) + 1);
                out_text(out, index.text);
            }
            out_char(out, ' ');
            used = MAX(used, start) + (ptrdiff_t)write_index_name(layout, nodes.at[i]);
        }
        out_char(out, '\n');
    }
}
