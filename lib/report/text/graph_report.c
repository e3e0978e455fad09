#include "graph_report.h"

#include "bin_text.h"
#include "explain.h"
#include "graph_entries.h"
#include "heading.h"
#include "labels.h"
#include "units.h"
#include <math.h>

enum { INDEX, SHARE, SELF, CHILDREN, CALLS, COLUMNS };

/* A line of an entry. */
struct line {
    bool is_own;           /* and not a caller's or a callee's */
    uint32_t node;         /* NONE for <spontaneous> */
    double self, children; /* NaN leaves them out */
    int64_t calls, of_calls, inner_calls;
    double entry_total; /* a caller's or callee's line has its share of this, unless it is 0 */
};

struct listing {
    struct page *page;
    const struct graph *graph;
    struct graph_entries entries;
    struct labels labels;
    const char **names; /* by node, once needed */
    index_vec neighbours;
    struct scale scale;
    struct bin_uncertainty uncertainty; /* zero unless a bin is saturated */
    int widths[COLUMNS];
    int first_column;   /* a narrow terminal omits INDEX, which also follows each name */
    struct table table; /* for Markdown */
};

static bool is_cycle(const struct listing *listing, uint32_t node)
{
    return node >= listing->graph->row_count;
}

static void add_pair(struct listing *listing, const struct edge *edge)
{
    struct table *table = &listing->table;
    const struct graph *graph = listing->graph;
    struct row_parts caller = row_parts(graph->view, edge->caller);
    struct row_parts callee = row_parts(graph->view, edge->callee);
    bool has_cost = edge_has_cost(graph, edge);
    table_text(table, caller.function);
    table_text(table, callee.function);
    table_count(table, graph->has_calls ? edge->calls : -1);
    table_number(table, has_cost ? edge_total(edge) : NAN);
    table_number(table, has_cost ? edge->self : NAN);
    table_text(table, view_unit(graph->view));
    table_text(table, caller.module);
    table_text(table, caller.file);
    table_text(table, callee.module);
    table_text(table, callee.file);
    table_add_saturated_cell(table, graph->view,
                             edge->children > 0 ||
                                 row_has_saturated_bin(&listing->uncertainty, edge->callee));
    table_add_estimated_cell(table, graph->view);
}

static void write_pairs(struct listing *listing)
{
    const struct graph *graph = listing->graph;
    table_columns(&listing->table, "caller callee calls total self unit caller_module caller_file "
                                   "callee_module callee_file");
    table_columns(&listing->table, get_saturated_column_title(graph->view));
    table_columns(&listing->table, get_estimated_column(graph->view));
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        uint32_t caller = listing->entries.ranking.nodes[i];
        if (is_cycle(listing, caller))
            continue;
        ranking_callees(graph, caller, &listing->page->arena, &listing->neighbours);
        VEC_EACH (id, listing->neighbours)
            if (listing->entries.is_selected[caller] ||
                listing->entries.is_selected[graph->edges.at[*id].callee])
                add_pair(listing, &graph->edges.at[*id]);
    }
    table_end(&listing->table);
}

static const char *name_of(struct listing *listing, uint32_t node)
{
    if (node == NONE)
        return "<spontaneous>";
    if (listing->names[node])
        return listing->names[node];
    const struct graph *graph = listing->graph;
    struct arena *arena = &listing->page->arena;
    uint32_t cycle = graph->nodes.at[node].cycle, number = cycle - graph->row_count + 1;
    const char *name = is_cycle(listing, node)
                           ? arena_printf(arena, "<cycle %" PRIu32 " as a whole>", number)
                           : labels_row(&listing->labels, node);
    if (cycle != NONE && cycle != node)
        name = arena_printf(arena, "%s <cycle %" PRIu32 ">", name, number);
    return listing->names[node] = name;
}

/* Joins three texts without printf: a large graph has a million of these. */
static struct number joined(const char *before, const char *middle, const char *after)
{
    struct number text;
    stpcpy(stpcpy(stpcpy(text.text, before), middle), after);
    return text;
}

static struct number index_of(const struct listing *listing, uint32_t node)
{
    return node == NONE
               ? (struct number){""}
               : joined("[", number_integer(listing->entries.ranking.index[node]).text, "]");
}

static struct number format_edge_share(const struct line *line)
{
    const struct number share = percentage(line->self + line->children, line->entry_total);
    return *share.text ? joined("(", share.text, ")") : share;
}

static void fill_cells(const struct listing *listing, const struct line *line, struct number *cells)
{
    static const struct number empty = {""};
    int64_t second = line->of_calls ? line->of_calls : line->inner_calls;
    cells[INDEX] = line->is_own ? index_of(listing, line->node) : empty;
    cells[SHARE] = line->is_own
                       ? percentage(line->self + line->children, listing->graph->view->percent_base)
                       : format_edge_share(line);
    cells[SELF] = scaled(listing->scale, line->self);
    if (listing->uncertainty.saturated_counts && line->is_own && !is_cycle(listing, line->node)) {
        cells[SHARE] = mark_number(
            line->children > 0 ? "~" : get_share_mark(&listing->uncertainty, line->node),
            cells[SHARE]);
        cells[SELF] =
            mark_number(get_self_cost_mark(&listing->uncertainty, line->node), cells[SELF]);
    }
    cells[CHILDREN] = scaled(listing->scale, line->children);
    cells[CALLS] = second ? joined(number_integer(line->calls).text, line->of_calls ? "/" : "+",
                                   number_integer(second).text)
                   : line->calls ? number_integer(line->calls)
                                 : empty;
}

static void write_line(struct listing *listing, struct line line)
{
    enum { INDENT = 4, NAME_WIDTH_MIN = 16 };
    struct page *page = listing->page;
    struct number cells[COLUMNS];
    fill_cells(listing, &line, cells);
    int columns = listing->graph->has_calls ? COLUMNS : CALLS;
    if (page->style.format == PK_FORMAT_MARKDOWN) {
        for (int i = 0; i < columns; i++)
            table_text(&listing->table, cells[i].text);
        table_text(&listing->table, name_of(listing, line.node));
        return;
    }
    page_color(page, line.is_own ? COLOR_BOLD : COLOR_NONE);
    int used = line.is_own ? 0 : INDENT;
    for (int i = listing->first_column; i < columns; i++) {
        out_padded(&page->out, cells[i].text,
                   i == INDEX ? -listing->widths[i] : listing->widths[i]);
        out_text(&page->out, "  ");
        used += listing->widths[i] + 2;
    }
    out_repeat(&page->out, ' ', line.is_own ? 0 : INDENT);
    int name_width = (int)page->style.width - used - listing->widths[INDEX] - 1;
    page_name(page, name_of(listing, line.node),
              page->style.width ? (size_t)MAX(name_width, NAME_WIDTH_MIN) : 0);
    page_color(page, COLOR_DIM);
    out_repeat(&page->out, ' ', line.node != NONE);
    out_text(&page->out, index_of(listing, line.node).text);
    page_color(page, COLOR_NONE);
    out_char(&page->out, '\n');
}

static void write_edges(struct listing *listing, bool of_callers)
{
    const struct graph *graph = listing->graph;
    VEC_EACH (id, listing->neighbours) {
        const struct edge *edge = &graph->edges.at[*id];
        bool inner = graph_has_cycle_nodes(graph) && edge_is_inner(graph, edge);
        /* A call into a cycle has the cost of the whole cycle. */
        const uint32_t entry = !of_callers                    ? edge->caller
                               : graph_has_cycle_nodes(graph) ? graph_unit(graph, edge->callee)
                                                              : edge->callee;
        write_line(
            listing,
            (struct line){.entry_total = inner ? 0 : node_total(&graph->nodes.at[entry]),
                          .node = of_callers ? edge->caller : edge->callee,
                          .self = edge_has_cost(graph, edge) ? edge->self : NAN,
                          .children = edge_has_cost(graph, edge) ? edge->children : NAN,
                          .calls = edge->calls,
                          .of_calls =
                              inner ? 0 : graph->nodes.at[graph_unit(graph, edge->callee)].calls});
    }
}

static void write_node(struct listing *listing, uint32_t id, bool is_own)
{
    const struct node *node = &listing->graph->nodes.at[id];
    write_line(listing, (struct line){is_own, id, node->self, node->children, node->calls, 0,
                                      node->inner_calls});
}

static void write_entry(struct listing *listing, uint32_t node)
{
    const struct graph *graph = listing->graph;
    struct arena *arena = &listing->page->arena;
    if (is_cycle(listing, node)) {
        write_node(listing, node, true);
        ranking_members(graph, node, arena, &listing->neighbours);
        VEC_EACH (member, listing->neighbours)
            write_node(listing, *member, false);
        return;
    }
    ranking_callers(graph, node, arena, &listing->neighbours);
    if (!listing->neighbours.count)
        write_line(listing, (struct line){.node = NONE, .self = NAN, .children = NAN});
    write_edges(listing, true);
    write_node(listing, node, true);
    ranking_callees(graph, node, arena, &listing->neighbours);
    write_edges(listing, false);
}

/* Chooses the unit and the widths, and writes the titles. Returns the width of a rule. */
static int write_titles(struct listing *listing)
{
    const struct graph *graph = listing->graph;
    struct page *page = listing->page;
    struct value_range range = {};
    int64_t most_calls = 0;
    VEC_EACH (node, graph->nodes) {
        range_add(&range, node->self);
        most_calls = MAX(most_calls, MAX(node->calls, node->inner_calls));
    }
    range.fractional |= view_has_estimates(graph->view);
    listing->scale = scale_for(view_unit(graph->view), range);
    const char *mark = get_total_mark(graph->view), *unit = listing->scale.name;
    const char *titles[] = {"index", arena_printf(&page->arena, "%stotal", mark),
                            arena_printf(&page->arena, "%sself%s%s", get_self_mark(graph->view),
                                         *unit ? " " : "", unit),
                            arena_printf(&page->arena, "%schildren", mark),
                            JOIN(&page->arena, get_self_mark(graph->view), "calls")};
    size_t cost_width = strlen(scaled(listing->scale, graph->view->whole).text) +
                        (listing->uncertainty.saturated_counts ? strlen(">=") : 0);
    size_t widths[] = {strlen(number_integer(graph->nodes.count).text) + 2, strlen("(100.0%)"),
                       cost_width, cost_width, 2 * strlen(number_integer(most_calls).text) + 1};
    int rule = 32;
    const bool is_narrow = page->style.width && page->style.width < 100;
    listing->first_column = is_narrow ? SHARE : INDEX;
    page_color(page, COLOR_DIM);
    for (int i = 0; i < (graph->has_calls ? COLUMNS : CALLS); i++) {
        listing->widths[i] = (int)MAX(widths[i], terminal_width(bytes_of(titles[i])));
        rule += listing->widths[i] + 2;
        table_column(&listing->table, titles[i], i == INDEX ? COLUMN_TEXT : COLUMN_FIGURE);
        if (page->style.format != PK_FORMAT_TEXT || i < listing->first_column)
            continue;
        ptrdiff_t padding = listing->widths[i] - (ptrdiff_t)terminal_width(bytes_of(titles[i]));
        out_repeat(&page->out, ' ', i == INDEX ? 0 : padding);
        escape_terminal(&page->out, bytes_of(titles[i]));
        out_repeat(&page->out, ' ', 2 + (i == INDEX ? padding : 0));
    }
    table_column(&listing->table, "function", COLUMN_NAME);
    out_text(&page->out, page->style.format == PK_FORMAT_TEXT ? "function\n" : "");
    return page->style.width ? MIN(rule, (int)page->style.width) : rule;
}

static int compare_names(const void *context, uint32_t a, uint32_t b)
{
    const struct listing *listing = context;
    int order = strcmp(listing->names[a], listing->names[b]);
    return order ? order
                 : ORDER(listing->entries.ranking.index[a], listing->entries.ranking.index[b]);
}

static void write_index(struct listing *listing)
{
    struct page *page = listing->page;
    const struct view *view = listing->graph->view;
    page_gap(page);
    page_title(page, "Index by function name");
    sort_ids(listing->entries.selected.at, listing->entries.selected.count, compare_names, listing);
    int width = listing->widths[INDEX];
    VEC_EACH (node, listing->entries.selected) {
        out_padded(&page->out, index_of(listing, *node).text, width);
        out_char(&page->out, ' ');
        const char *name = listing->names[*node];
        const char *suffix =
            listing->labels.several_modules && !is_cycle(listing, *node) && *name != '['
                ? JOIN(&page->arena, " in ",
                       profile_get_text(view->profile, view->rows.at[*node].module))
                : "";
        const int name_width = MAX((int)page->style.width - width - 1, 8);
        if (page->style.width && (int)terminal_width(bytes_of(suffix)) > name_width / 2)
            suffix = "";
        page_name(page, name,
                  page->style.width ? (size_t)name_width - terminal_width(bytes_of(suffix)) : 0);
        escape_terminal(&page->out, bytes_of(suffix));
        out_char(&page->out, '\n');
    }
}

static void write_entries(struct listing *listing)
{
    struct page *page = listing->page;
    listing->names = NEW(&page->arena, const char *, listing->graph->nodes.count);
    if (view_has_estimates(listing->graph->view) && !listing->graph->view->estimated_classes)
        page_line(page, "Columns marked ~, and the costs of callers and callees, are estimated "
                        "from call counts.");
    page_gap(page);
    int rule = write_titles(listing);
    VEC_EACH (node, listing->entries.selected) {
        if (page->style.format == PK_FORMAT_TEXT) {
            page_color(page, COLOR_DIM);
            out_repeat(&page->out, '-', rule);
            out_char(&page->out, '\n');
        } else if (node != listing->entries.selected.at) {
            VEC_EACH (column, listing->table.columns)
                table_text(&listing->table, "");
        }
        write_entry(listing, *node);
    }
    if (page->style.format == PK_FORMAT_TEXT)
        write_index(listing);
    else
        table_end(&listing->table);
}

pk_error *graph_report(struct page *page, const struct graph *graph, const pk_query *query)
{
    struct listing listing = {.page = page, .graph = graph, .table.page = page};
    TRY(select_graph_entries(&listing.entries, &page->arena, graph, query));
    const index_vec rows = list_active_rows(&listing.entries, graph, &page->arena);
    labels_init(&listing.labels, page, graph->view, rows.at, rows.count);
    if (find_saturated_column(graph->view))
        listing.uncertainty = compute_bin_uncertainty(graph->view, &page->arena);
    page_heading(page, graph->view, "Call graph");
    const char *warning = explain_empty_graph(&listing.entries, graph, query, &page->arena);
    if (warning)
        page_warn(page, "%s", warning);
    if (!page_is_for_people(page))
        write_pairs(&listing);
    else if (listing.entries.selected.count)
        write_entries(&listing);
    page_explain(page, "graph");
    return nullptr;
}
