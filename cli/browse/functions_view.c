/* The flat profile. The search filters its rows. */
#include "browser.h"
#include "options.h"
#include "query_keys.h"
#include "table.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static enum sort_order {
    SORT_SELF,
    SORT_TOTAL,
    SORT_CALLS,
    SORT_NAME,
    SORT_ORDER_COUNT
} sort_order;

static struct {
    const pk_flat_profile *flat;
    size_t *rows; /* indexes into `flat`, as listed */
    size_t row_count;
    char search_text[INPUT_SIZE]; /* that `rows` was filtered by */
    bool has_calls;
    struct cursor cursor;
} state;

static const pk_flat_row *get_row(size_t index)
{
    return index < state.row_count ? pk_flat_profile_get_row(state.flat, state.rows[index])
                                   : nullptr;
}

static const pk_row_key *get_current_key()
{
    return state.row_count ? get_row(state.cursor.index)->key : nullptr;
}

static int compare_rows(const void *left, const void *right)
{
    const size_t i = *(const size_t *)left, j = *(const size_t *)right;
    const pk_flat_row *a = pk_flat_profile_get_row(state.flat, i);
    const pk_flat_row *b = pk_flat_profile_get_row(state.flat, j);
    const int order = sort_order == SORT_NAME    ? strcmp(a->key->label, b->key->label)
                      : sort_order == SORT_CALLS ? (a->calls < b->calls) - (a->calls > b->calls)
                                                 : (a->total < b->total) - (a->total > b->total);
    return order ? order : (i > j) - (i < j);
}

static void list_rows(const struct search *search)
{
    state.row_count = 0;
    for (size_t i = 0; i < pk_flat_profile_get_row_count(state.flat); i++) {
        const pk_flat_row *row = pk_flat_profile_get_row(state.flat, i);
        state.has_calls |= row->calls > 0;
        if (!*search->text || search_matches_key(search, row->key))
            state.rows[state.row_count++] = i;
    }
    if (sort_order != SORT_SELF)
        qsort(state.rows, state.row_count, sizeof *state.rows, compare_rows);
    strcpy(state.search_text, search->text);
    state.cursor.index = 0;
}

static bool is_function_row(const void *key, size_t index)
{
    return pk_is_same_function(key, get_row(index)->key);
}

static const char *show(struct browser *browser)
{
    if (!state.flat) {
        state.flat = results_get_flat(browser->results)->flat;
        state.rows = require_memory(
            calloc(pk_flat_profile_get_row_count(state.flat) + 1, sizeof *state.rows));
        list_rows(&browser->search);
    } else if (strcmp(state.search_text, browser->search.text) != 0) {
        list_rows(&browser->search);
    }
    if (browser->selection.symbol) {
        const size_t index = find_next_index(state.cursor.index, state.row_count, 0,
                                             is_function_row, &browser->selection);
        state.cursor.index = index == PK_NO_INDEX ? state.cursor.index : index;
    }
    browser_select_function(browser, get_current_key());
    return nullptr;
}

static void reset()
{
    free(state.rows);
    // NOLINTNEXTLINE(readability-redundant-parentheses): typeof requires the parentheses.
    state = (typeof(state)){};
}

static void format_row(const void *summary, size_t index, struct table_row *out)
{
    const pk_flat_row *row = get_row(index);
    *out = (struct table_row){.cells = {format_share(summary, row->self),
                                        format_cost(summary, row->self),
                                        format_share(summary, row->total),
                                        format_cost(summary, row->total), format_count(row->calls)},
                              .name = row->key->label,
                              .name_kind = *row->key->function ? NAME_FUNCTION : NAME_TEXT,
                              .module = row->key->module};
}

static void draw(const struct browser *browser, struct area area)
{
    static const char *const order_suffixes[] = {"", ", by total", ", by calls", ", by name"};
    const pk_summary *summary = pk_flat_profile_get_summary(state.flat);
    const pk_group group = browser->query.by;
    char title[64];
    snprintf(
        title, sizeof title, "%s (%zu of %zu%s)", group == PK_BY_TAG ? "tag" : group_names[group],
        state.cursor.index + (state.row_count > 0), state.row_count, order_suffixes[sort_order]);
    const struct table table = {
        .columns = {{format_self_title(summary, "self %"), 6},
                    {format_cost_title(summary, PK_COST_SELF), 8, 2},
                    {format_total_title(summary), 7},
                    {summary->totals ? format_cost_title(summary, PK_COST_TOTAL) : (struct cell){},
                     8, 3},
                    {state.has_calls ? format_self_title(summary, "calls") : (struct cell){}, 8,
                     1}},
        .name_title = title,
        .has_modules = group == PK_BY_FUNCTION || group == PK_BY_LINE || group == PK_BY_ADDRESS,
        .row_count = state.row_count,
        .format_row = format_row,
        .context = summary};
    table_draw(&table, &state.cursor, area);
    if (!state.row_count)
        draw_text(area.top + 1, 0, COLS, STYLE_DIM,
                  *browser->search.text ? "No row matches the search. Esc clears it."
                                        : "No row has a cost. u undoes the last filter.");
}

static bool handle_key(struct browser *browser, int key)
{
    const pk_row_key *current = get_current_key();
    if (key == 'o') {
        do
            sort_order = (sort_order + 1) % SORT_ORDER_COUNT;
        while ((sort_order == SORT_CALLS && !state.has_calls) ||
               (sort_order == SORT_TOTAL && !browser_get_summary(browser)->totals));
        list_rows(&browser->search);
    } else if (key == INPUT_ENTER && current) {
        if (!filter_by_row(browser, current) && *current->function)
            browser->view =
                browser->query.by == PK_BY_FUNCTION && browser_get_summary(browser)->totals
                    ? VIEW_CALLERS
                    : VIEW_SOURCE;
    } else {
        return cursor_handle_key(&state.cursor, state.row_count, key);
    }
    return true;
}

static bool is_any_row(const void *, size_t)
{
    return true;
}

static bool find_match(const struct browser *browser, int step)
{
    if (!step)
        list_rows(&browser->search);
    else if (state.row_count)
        state.cursor.index =
            find_next_index(state.cursor.index, state.row_count, step, is_any_row, nullptr);
    return state.row_count;
}

const struct view functions_view = {.title = "Functions",
                                    .hints = "Enter open  s source  o sort  g group",
                                    .show = show,
                                    .reset = reset,
                                    .draw = draw,
                                    .handle_key = handle_key,
                                    .find_match = find_match,
                                    .get_current_key = get_current_key};
