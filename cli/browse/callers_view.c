/* One function between its callers and its callees. */
#include "browser.h"
#include "table.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct {
    const pk_call_graph *graph;
    size_t node; /* the function in the middle */
    size_t *earlier_nodes;
    size_t earlier_count;
    struct cursor cursor;
} state;

static const pk_graph_node *get_middle_node()
{
    return pk_call_graph_get_node(state.graph, state.node);
}

static size_t get_row_count()
{
    return get_middle_node()->caller_count + 1 + get_middle_node()->callee_count;
}

/* nullptr for the middle row. The costliest edges are next to it. */
static const pk_graph_edge *get_edge(size_t row)
{
    const size_t middle = get_middle_node()->caller_count;
    return row < middle   ? pk_call_graph_get_caller(state.graph, state.node, middle - 1 - row)
           : row > middle ? pk_call_graph_get_callee(state.graph, state.node, row - middle - 1)
                          : nullptr;
}

static size_t get_row_node(size_t row)
{
    const pk_graph_edge *edge = get_edge(row);
    return !edge ? state.node : row < get_middle_node()->caller_count ? edge->caller : edge->callee;
}

static const pk_row_key *get_row_key(size_t row)
{
    const pk_graph_node *node = pk_call_graph_get_node(state.graph, get_row_node(row));
    return node ? node->key : nullptr;
}

static const pk_row_key *get_current_key()
{
    return get_row_key(state.cursor.index);
}

static void center_node(size_t node)
{
    state.node = node;
    state.cursor.index = get_middle_node()->caller_count;
    const size_t half_page_size = (size_t)LINES / 3;
    state.cursor.first_visible = state.cursor.index - MIN(state.cursor.index, half_page_size);
}

static const char *show(struct browser *browser)
{
    const struct result *result = results_poll(browser->results, RESULT_GRAPH);
    const char *reason = browser_check_result(browser, result);
    if (reason)
        return reason;
    const size_t node = browser->selection.symbol
                            ? pk_call_graph_find_node(result->graph, &browser->selection)
                            : PK_NO_INDEX;
    if (node == PK_NO_INDEX)
        return "The selected function has no cost or calls here. Select one in another view, or "
               "undo a filter with u.";
    state.graph = result->graph;
    center_node(node);
    return nullptr;
}

static void reset()
{
    free(state.earlier_nodes);
    // NOLINTNEXTLINE(readability-redundant-parentheses): typeof requires the parentheses.
    state = (typeof(state)){};
}

static void format_row(const void *search, size_t index, struct table_row *out)
{
    const pk_summary *summary = pk_call_graph_get_summary(state.graph);
    const pk_graph_node *middle = get_middle_node();
    const pk_graph_edge *edge = get_edge(index);
    const pk_row_key *key = get_row_key(index);
    const double total = edge ? edge->total : middle->total;
    *out = (struct table_row){.cells = {format_share(summary, total), format_cost(summary, total),
                                        format_share(summary, edge ? edge->self : middle->self),
                                        format_count(edge ? edge->calls : middle->calls)},
                              .name = key ? key->label : "[unknown]",
                              .name_kind = NAME_FUNCTION,
                              .module = key ? key->module : nullptr,
                              .style = search_matches_key(search, key) ? STYLE_MATCH
                                       : edge                          ? STYLE_PLAIN
                                                                       : STYLE_TITLE};
    if (edge)
        strcpy(out->prefix.text, index < middle->caller_count ? "  caller  " : "  callee  ");
}

static void draw(const struct browser *browser, struct area area)
{
    const pk_summary *summary = pk_call_graph_get_summary(state.graph);
    const pk_graph_node *middle = get_middle_node();
    char title[96];
    snprintf(title, sizeof title, "callers: %zu  callees: %zu%s", middle->caller_count,
             middle->callee_count, middle->cycle == PK_NO_INDEX ? "" : "  (in a cycle)");
    const struct table table = {
        .columns = {{format_total_title(summary), 7},
                    {format_cost_title(summary, PK_COST_TOTAL), 8, 2},
                    {format_self_title(summary, "self %"), 6},
                    {middle->calls < 0 ? (struct cell){} : format_self_title(summary, "calls"), 8,
                     1}},
        .name_title = title,
        .has_modules = true,
        .row_count = get_row_count(),
        .format_row = format_row,
        .context = &browser->search};
    table_draw(&table, &state.cursor, area);
}

static bool handle_key(struct browser *browser, int key)
{
    const size_t node = get_row_node(state.cursor.index);
    if (key == INPUT_ENTER && state.cursor.index == get_middle_node()->caller_count) {
        browser->view = VIEW_SOURCE;
    } else if (key == INPUT_ENTER && node != PK_NO_INDEX) {
        state.earlier_nodes = require_memory(
            reallocarray(state.earlier_nodes, state.earlier_count + 1, sizeof(size_t)));
        state.earlier_nodes[state.earlier_count++] = state.node;
        center_node(node);
    } else if (key == INPUT_ESCAPE && state.earlier_count) {
        center_node(state.earlier_nodes[--state.earlier_count]);
    } else {
        return cursor_handle_key(&state.cursor, get_row_count(), key);
    }
    return true;
}

static bool is_matching_row(const void *search, size_t row)
{
    return search_matches_key(search, get_row_key(row));
}

static bool find_match(const struct browser *browser, int step)
{
    const size_t row = find_next_index(state.cursor.index, get_row_count(), step, is_matching_row,
                                       &browser->search);
    if (row != PK_NO_INDEX)
        state.cursor.index = row;
    return row != PK_NO_INDEX;
}

const struct view callers_view = {.title = "Callers",
                                  .hints = "Enter follow  Esc back  s source",
                                  .show = show,
                                  .reset = reset,
                                  .draw = draw,
                                  .handle_key = handle_key,
                                  .find_match = find_match,
                                  .get_current_key = get_current_key};
