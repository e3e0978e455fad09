/* A function's source, or its instructions under their source lines, with costs in the margin. */
#include "browser.h"
#include "table.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CONTEXT_LINE_COUNT = 3, GAP_LINE_COUNT_MAX = 20, SCROLL_STEP = 16 };

struct source_row {
    const char *text;
    int line;                          /* 0 for a heading or an instruction */
    const pk_line_cost *cost;          /* may be nullptr */
    const pk_instruction *instruction; /* may be nullptr */
    enum style style;
};

static struct {
    const pk_line_costs *costs;
    const pk_annotated_function *function;
    bool has_assembly, has_calls;
    struct source_row *rows;
    size_t row_count, row_capacity;
    struct cursor cursor;
    int scroll;
} state;

static const pk_row_key *get_current_key()
{
    return state.function->row.key;
}

static void append_row(struct source_row row)
{
    if (state.row_count == state.row_capacity) {
        state.row_capacity = 2 * state.row_capacity + 64;
        state.rows = require_memory(reallocarray(state.rows, state.row_capacity, sizeof row));
    }
    state.rows[state.row_count++] = row;
}

static void append_file_heading(const pk_source_file *file)
{
    append_row(
        (struct source_row){*file->path ? file->path : file->recorded_path, .style = STYLE_TITLE});
    if (*file->warning)
        append_row((struct source_row){file->warning, .style = STYLE_WARNING});
}

/* Appends the lines from `first` to `last` that `file` has. */
static void append_context(const pk_source_file *file, int first, int last)
{
    for (int line = MAX(first, 1); line <= last && (size_t)line <= file->line_count; line++)
        if (pk_source_file_get_line(file, line))
            append_row((struct source_row){pk_source_file_get_line(file, line), line});
}

static void list_lines()
{
    const pk_row_key *key = state.function->row.key;
    for (size_t i = 0; i < state.function->line_count; i++) {
        const pk_line_cost *cost = pk_line_costs_get_line(state.costs, 0, i);
        const pk_line_cost *previous = pk_line_costs_get_line(state.costs, 0, i - 1);
        const pk_line_cost *next = pk_line_costs_get_line(state.costs, 0, i + 1);
        const pk_source_file *file = cost->file;
        state.has_calls |= cost->calls > 0 || cost->calls_out > 0;
        if (!file || cost->line <= 0) {
            append_row((struct source_row){"[no line information]", .cost = cost});
            continue;
        }
        if (!previous || previous->file != file || previous->line <= 0) {
            append_file_heading(file);
            const bool starts_function = !previous && key->line > 0 && key->line <= cost->line &&
                                         strcmp(key->file, file->recorded_path) == 0;
            append_context(file, starts_function ? key->line : cost->line - CONTEXT_LINE_COUNT,
                           cost->line - 1);
        } else if (cost->line - previous->line > GAP_LINE_COUNT_MAX && file->line_count) {
            append_context(file, previous->line + 1, previous->line + CONTEXT_LINE_COUNT);
            append_row((struct source_row){"...", .style = STYLE_DIM});
            append_context(file, cost->line - CONTEXT_LINE_COUNT, cost->line - 1);
        } else {
            append_context(file, previous->line + 1, cost->line - 1);
        }
        append_row((struct source_row){cost->source, cost->line, cost});
        if ((!next || next->file != file) && (size_t)cost->line < file->line_count)
            append_context(file, cost->line + 1, cost->line + CONTEXT_LINE_COUNT);
    }
}

static void list_instructions()
{
    const pk_source_file *file = nullptr;
    int line = 0;
    for (size_t i = 0; i < state.function->instruction_count; i++) {
        const pk_instruction *instruction = pk_line_costs_get_instruction(state.costs, 0, i);
        if (instruction->file && instruction->line > 0 &&
            (instruction->file != file || instruction->line != line)) {
            if (instruction->file != file)
                append_file_heading(instruction->file);
            file = instruction->file;
            line = instruction->line;
            const char *text = pk_source_file_get_line(file, line);
            append_row((struct source_row){text ? text : "", line, .style = STYLE_DIM});
        }
        append_row((struct source_row){instruction->text, .instruction = instruction});
    }
}

static double get_self_cost(const struct source_row *row)
{
    return row->cost ? row->cost->self : row->instruction ? row->instruction->self : 0;
}

static double get_total_cost(const struct source_row *row)
{
    return row->cost ? row->cost->total : row->instruction ? row->instruction->total : 0;
}

static double get_heat(size_t index)
{
    return fmax(fabs(get_self_cost(&state.rows[index])), fabs(get_total_cost(&state.rows[index])));
}

/* A row is hot if it has a twentieth of the function's cost. */
static bool is_hot_row(const void *, size_t index)
{
    const pk_flat_row *function = &state.function->row;
    const double self = fabs(get_self_cost(&state.rows[index]));
    return (self > 0 && self >= fabs(function->self) / 20) ||
           (get_heat(index) > 0 && get_heat(index) >= fabs(function->total) / 20);
}

static void reset()
{
    free(state.rows);
    // NOLINTNEXTLINE(readability-redundant-parentheses): typeof requires the parentheses.
    state = (typeof(state)){};
}

static const char *show(struct browser *browser)
{
    if (state.row_count && state.has_assembly == browser->shows_assembly &&
        pk_is_same_function(get_current_key(), &browser->selection))
        return nullptr;
    reset();
    if (!browser->selection.symbol)
        return "No function is selected. Select one in another view.";
    state.has_assembly = browser->shows_assembly;
    const struct result *result = results_poll_line_costs(
        browser->results, &browser->selection, state.has_assembly ? PK_WITH_INSTRUCTIONS : 0);
    const char *reason = browser_check_result(browser, result);
    if (reason)
        return reason;
    state.costs = result->line_costs;
    state.function = pk_line_costs_get_function(state.costs, 0);
    if (state.function)
        (state.has_assembly ? list_instructions : list_lines)();
    if (!state.row_count)
        return state.function && state.has_assembly
                   ? "There are no instructions: the function's binary was not found. Pass it with "
                     "--symbols; s shows the source."
                   : "The selected function has no cost by line here. Select one in another view, "
                     "or undo a filter with u.";
    for (size_t i = 0; i < state.row_count; i++)
        if (get_heat(i) > get_heat(state.cursor.index))
            state.cursor.index = i;
    state.cursor.first_visible = state.cursor.index - MIN(state.cursor.index, (size_t)LINES / 2);
    return nullptr;
}

static bool is_matching_row(const void *search, size_t index)
{
    const struct source_row *row = &state.rows[index];
    return search_matches_text(search, row->text) ||
           (row->instruction && search_matches_text(search, row->instruction->target_function));
}

static void format_row(const void *search, size_t index, struct table_row *out)
{
    const pk_summary *summary = pk_line_costs_get_summary(state.costs);
    const struct source_row *row = &state.rows[index];
    *out = (struct table_row){
        .cells = {format_share(summary, get_self_cost(row)),
                  format_share(summary, get_total_cost(row)),
                  format_count(row->cost ? MAX(row->cost->calls, row->cost->calls_out) : 0)},
        .name = row->text,
        .name_kind = NAME_CODE,
        .style = is_matching_row(search, index) ? STYLE_MATCH
                 : is_hot_row(nullptr, index)   ? STYLE_HOT
                                                : row->style};
    if (row->instruction)
        snprintf(out->prefix.text, sizeof out->prefix.text, "%10" PRIx64 ":  ",
                 row->instruction->address);
    else if (row->line)
        snprintf(out->prefix.text, sizeof out->prefix.text, "%5d  ", row->line);
}

static void draw(const struct browser *browser, struct area area)
{
    const pk_summary *summary = pk_line_costs_get_summary(state.costs);
    const pk_instruction *instruction = state.rows[state.cursor.index].instruction;
    char title[512] = "source";
    if (instruction && *instruction->target_function)
        snprintf(title, sizeof title, "Enter opens %s", instruction->target_function);
    else if (instruction && *instruction->inlined_function)
        snprintf(title, sizeof title, "inlined from %s", instruction->inlined_function);
    else if (state.has_assembly)
        strcpy(title, "source and assembly");
    const struct table table = {
        .columns = {{format_self_title(summary, "self %"), 6},
                    {format_total_title(summary), 7},
                    {state.has_calls ? format_self_title(summary, "calls") : (struct cell){}, 8,
                     1}},
        .name_title = title,
        .code_scroll = state.scroll,
        .row_count = state.row_count,
        .format_row = format_row,
        .context = &browser->search};
    table_draw(&table, &state.cursor, area);
}

static bool is_address_row(const void *address, size_t index)
{
    const pk_instruction *instruction = state.rows[index].instruction;
    return instruction && instruction->address == *(const uint64_t *)address;
}

static bool move_to_row(int step, bool (*is_match)(const void *, size_t), const void *context)
{
    const size_t row =
        find_next_index(state.cursor.index, state.row_count, step, is_match, context);
    if (row != PK_NO_INDEX)
        state.cursor.index = row;
    return row != PK_NO_INDEX;
}

static void follow_branch(struct browser *browser, const pk_instruction *instruction)
{
    if (move_to_row(0, is_address_row, &instruction->target))
        return;
    const pk_flat_profile *flat = results_get_flat(browser->results)->flat;
    for (size_t i = 0; i < pk_flat_profile_get_row_count(flat); i++) {
        const pk_row_key *key = pk_flat_profile_get_row(flat, i)->key;
        if (*key->function && strcmp(key->function, instruction->target_function) == 0 &&
            strcmp(key->module, get_current_key()->module) == 0) {
            browser_select_function(browser, key);
            browser->needs_show = true;
            return;
        }
    }
    browser->message = "The target has no cost";
}

static bool handle_key(struct browser *browser, int key)
{
    const pk_instruction *instruction = state.rows[state.cursor.index].instruction;
    if (key == FUNCTION_KEY(KEY_LEFT))
        state.scroll = MAX(state.scroll - SCROLL_STEP, 0);
    else if (key == FUNCTION_KEY(KEY_RIGHT))
        state.scroll += SCROLL_STEP;
    else if (key == INPUT_ENTER && instruction && instruction->target)
        follow_branch(browser, instruction);
    else if ((key == 'n' || key == 'N') && !*browser->search.text)
        move_to_row(key == 'n' ? 1 : -1, is_hot_row, nullptr);
    else
        return cursor_handle_key(&state.cursor, state.row_count, key);
    return true;
}

static bool find_match(const struct browser *browser, int step)
{
    return move_to_row(step, is_matching_row, &browser->search);
}

const struct view source_view = {.title = "Source",
                                 .hints = "a assembly  n next hot line  Esc back",
                                 .show = show,
                                 .reset = reset,
                                 .draw = draw,
                                 .handle_key = handle_key,
                                 .find_match = find_match,
                                 .get_current_key = get_current_key};
