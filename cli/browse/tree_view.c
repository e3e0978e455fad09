/* The call tree as a table whose rows expand. */
#include "table.h"
#include "tree_index.h"
#include <stdlib.h>
#include <string.h>

enum { INDENT_WIDTH = 1 };

struct tree_row {
    size_t entry;
    bool is_omitted; /* stands for the omitted children of `entry` */
};

static struct {
    struct tree_index index;
    bool *is_expanded; /* by entry */
    struct tree_row *rows;
    size_t row_count;
    struct cursor cursor;
    int left_depth; /* the depth that has no indentation */
} state;

static size_t get_current_entry()
{
    return state.rows[state.cursor.index].entry;
}

static const pk_row_key *get_current_key()
{
    return state.rows[state.cursor.index].is_omitted
               ? nullptr
               : state.index.entries[get_current_entry()].node->key;
}

/* Expands the ancestors of `target`, lists the visible rows, and moves the cursor to `target`. */
static void reveal_entry(size_t target)
{
    const struct tree_entry *entries = state.index.entries;
    for (size_t at = entries[target].parent; at != PK_NO_INDEX; at = entries[at].parent)
        state.is_expanded[at] = true;
    state.row_count = 0;
    for (size_t entry = 0, next; entry < state.index.count; entry = next) {
        if (entry == target)
            state.cursor.index = state.row_count;
        state.rows[state.row_count++] = (struct tree_row){entry};
        next = state.is_expanded[entry] ? entry + 1 : entries[entry].end;
        for (size_t at = entry; at != PK_NO_INDEX && entries[at].end == next;
             at = entries[at].parent)
            if (state.is_expanded[at] && entries[at].node->omitted != 0)
                state.rows[state.row_count++] = (struct tree_row){at, true};
    }
}

static void reset()
{
    tree_index_deinit(&state.index);
    free(state.is_expanded);
    free(state.rows);
    // NOLINTNEXTLINE(readability-redundant-parentheses): typeof requires the parentheses.
    state = (typeof(state)){};
}

static const char *show(struct browser *browser)
{
    const struct result *result = browser_poll_tree(browser);
    const char *reason = browser_check_result(browser, result);
    if (reason)
        return reason;
    if (state.index.tree != result->tree) {
        reset();
        tree_index_init(&state.index, result->tree);
        state.is_expanded = require_memory(calloc(state.index.count, sizeof(bool)));
        state.rows = require_memory(calloc(2 * state.index.count, sizeof *state.rows));
        state.is_expanded[0] = true;
        reveal_entry(0);
    }
    if (browser->selection.symbol && !pk_is_same_function(get_current_key(), &browser->selection)) {
        const size_t entry = tree_index_find_function(&state.index, &browser->selection);
        if (entry != PK_NO_INDEX)
            reveal_entry(entry);
    }
    return nullptr;
}

static void format_row(const void *search, size_t index, struct table_row *out)
{
    const struct tree_row *row = &state.rows[index];
    const struct tree_entry *entry = &state.index.entries[row->entry];
    const pk_tree_node *node = entry->node;
    const pk_summary *summary = state.index.summary;
    const int depth = entry->depth + row->is_omitted;
    const double total = row->is_omitted ? node->omitted : node->total;
    *out = (struct table_row){
        .cells = {format_share(summary, total), format_cost(summary, total),
                  format_share(summary, row->is_omitted ? 0 : node->self), format_count(depth)},
        .indent = INDENT_WIDTH * MIN(MAX(depth - state.left_depth, 0), COLS / 3 / INDENT_WIDTH),
        .prefix = {"  "},
        .name = "[paths below 0.01% each]",
        .style = STYLE_DIM};
    if (row->is_omitted)
        return;
    if (node->child_count || node->omitted != 0)
        strcpy(out->prefix.text, state.is_expanded[row->entry] ? "- " : "+ ");
    out->name = get_tree_node_label(node);
    out->name_kind = NAME_FUNCTION;
    out->module = node->key ? node->key->module : nullptr;
    out->style = search_matches_key(search, node->key) ? STYLE_MATCH : STYLE_PLAIN;
}

static void draw(const struct browser *browser, struct area area)
{
    /* The indentation follows the cursor, so that deep names retain their width. */
    const int depth = state.index.entries[get_current_entry()].depth;
    state.left_depth =
        MAX(MIN(state.left_depth, depth - 2), MAX(depth - COLS / 4 / INDENT_WIDTH, 0));
    const pk_summary *summary = state.index.summary;
    const struct table table = {
        .columns = {{summary->totals ? format_total_title(summary) : (struct cell){"total %"}, 7},
                    {format_cost_title(summary, PK_COST_TOTAL), 8, COLS < 100 ? 2 : 0},
                    {format_self_title(summary, "self %"), 6},
                    {{"depth"}, 5, 1}},
        .name_title = describe_tree(browser, &state.index),
        .has_modules = true,
        .row_count = state.row_count,
        .format_row = format_row,
        .context = &browser->search};
    table_draw(&table, &state.cursor, area);
}

static bool handle_key(struct browser *, int key)
{
    size_t target = get_current_entry();
    const struct tree_entry *entry = &state.index.entries[target];
    const bool is_omitted = state.rows[state.cursor.index].is_omitted;
    const bool has_children = entry->node->child_count || entry->node->omitted != 0;
    bool *is_expanded = &state.is_expanded[target];
    if (key == FUNCTION_KEY(KEY_LEFT)) {
        if (!is_omitted && *is_expanded)
            *is_expanded = false;
        else if (!is_omitted && target)
            target = entry->parent;
    } else if (key == FUNCTION_KEY(KEY_RIGHT)) {
        target += !is_omitted && *is_expanded && entry->node->child_count;
        *is_expanded = has_children;
    } else if (key == INPUT_ENTER) {
        *is_expanded = has_children && !*is_expanded;
    } else if (key == 'e') {
        while (state.index.entries[target].node->child_count)
            target++;
    } else {
        return cursor_handle_key(&state.cursor, state.row_count, key);
    }
    reveal_entry(target);
    return true;
}

static bool find_match(const struct browser *browser, int step)
{
    const size_t entry =
        tree_index_find_match(&state.index, &browser->search, get_current_entry(), step);
    if (entry != PK_NO_INDEX)
        reveal_entry(entry);
    return entry != PK_NO_INDEX;
}

const struct view tree_view = {.title = "Tree",
                               .hints = "Enter expand  e hot path  v invert",
                               .show = show,
                               .reset = reset,
                               .draw = draw,
                               .handle_key = handle_key,
                               .find_match = find_match,
                               .get_current_key = get_current_key};
