#include "diff_report.h"

#include "change_text.h"
#include "explain.h"
#include "table.h"
#include "units.h"

enum { ROWS_SHOWN_MAX = 50 };

const char *get_line_method_name(enum line_method method)
{
    static const char *const names[] = {"", "number", "text", "offset", "cost"};
    return names[method];
}

static void write_machine_readable(struct page *page, const struct comparison *comparison,
                                   uint32_t row_count, double gate_percent)
{
    struct table table = {.page = page};
    bool has_gate = gate_percent >= 0;
    struct gate_result gate =
        has_gate ? comparison_evaluate_gate(comparison, gate_percent) : (struct gate_result){};
    uint32_t required_runs = gate.status == GATE_INCONCLUSIVE
                                 ? comparison_estimate_required_runs(comparison, gate.change)
                                 : 0;
    table_columns(&table, "function module file base new change low high verdict unit");
    if (has_gate)
        table_columns(&table, "gate overall_gate required_runs");
    if (comparison->options.by == PK_BY_LINE)
        table_columns(&table, "source_file base_line new_line matched_by source");
    for (uint32_t row = 0; row < row_count; row++) {
        const struct change *change = &comparison->changes.at[row];
        const struct difference *difference = &change->statistics.difference;
        table_text(&table, change->function.name);
        table_text(&table, change->function.module);
        table_text(&table, change->function.file);
        table_add_difference(&table, difference);
        table_text(&table, get_verdict_name(difference->verdict));
        table_text(&table, comparison->unit);
        if (has_gate) {
            table_text(&table, get_gate_status_name(
                                   change_evaluate_gate(comparison, change, gate_percent)));
            table_text(&table, get_gate_status_name(gate.status));
            table_count(&table, required_runs ? (int64_t)required_runs : -1);
        }
        const struct line_match *line = change->function.line;
        if (line) {
            table_text(&table, line->file);
            for (unsigned side = 0; side < SIDES; side++)
                table_count(&table, line->number[side] ? (int64_t)line->number[side] : -1);
            table_text(&table, get_line_method_name(line->method));
            table_text(&table, line->text);
        }
    }
    table_end(&table);
}

static bool is_inconclusive(const struct comparison *comparison, const struct change *change,
                            double gate_percent)
{
    return gate_percent >= 0 &&
           change_evaluate_gate(comparison, change, gate_percent) == GATE_INCONCLUSIVE;
}

typedef VEC(struct change) change_vec;

static change_vec select_rows(struct arena *arena, const struct comparison *comparison,
                              double gate_percent, size_t top)
{
    change_vec rows = {};
    for (uint32_t i = 0; i < comparison->changes.count && rows.count < (top ? top : ROWS_SHOWN_MAX);
         i++)
        if (top || i < comparison->significant_count ||
            is_inconclusive(comparison, &comparison->changes.at[i], gate_percent))
            VEC_PUSH(arena, rows, comparison->changes.at[i]);
    return rows;
}

/* The columns that say what a row is. */
struct item_columns {
    bool has_module, has_function, has_line, has_source;
};

static struct item_columns choose_item_columns(const struct comparison *comparison)
{
    pk_group by = comparison->options.by;
    struct item_columns columns = {by == PK_BY_MODULE, by != PK_BY_MODULE, by == PK_BY_LINE};
    VEC_EACH (change, comparison->changes)
        columns.has_module |= change->function.module != comparison->changes.at[0].function.module;
    return columns;
}

static void write_human_readable(struct page *page, const struct comparison *comparison,
                                 change_vec rows, struct item_columns columns, double gate_percent)
{
    static const enum color colors[] = {COLOR_DIM, COLOR_HOT, COLOR_COOL, COLOR_HOT, COLOR_COOL};
    struct arena *arena = &page->arena;
    bool has_intervals = comparison->noise < NOISE_NONE, has_inferred_lines = false;
    VEC_EACH (change, rows) {
        columns.has_source |= columns.has_line && *change->function.line->text;
        has_inferred_lines |= columns.has_line && change->function.line->method == LINE_BY_COST;
    }
    struct table table = {.page = page};
    table_column(&table, "verdict", COLUMN_TEXT);
    table_column(&table, "base", COLUMN_FIGURE);
    table_column(&table, "new", COLUMN_FIGURE);
    table_column(&table, "change", COLUMN_FIGURE);
    if (has_intervals)
        table_column(&table, "95% interval", COLUMN_FIGURE);
    if (columns.has_module)
        table_column(&table, "module", COLUMN_PATH);
    if (columns.has_function)
        table_column(&table, "function", COLUMN_NAME);
    if (columns.has_line)
        table_column(&table, "line", COLUMN_PATH);
    if (columns.has_source)
        table_column(&table, "source", COLUMN_CODE);
    VEC_EACH (change, rows) {
        const struct difference *difference = &change->statistics.difference;
        table_color(&table, colors[difference->verdict]);
        table_text(&table, difference->verdict == VERDICT_SAME &&
                                   is_inconclusive(comparison, change, gate_percent)
                               ? get_gate_status_name(GATE_INCONCLUSIVE)
                               : get_verdict_name(difference->verdict));
        table_text(&table, format_compared_cost(arena, comparison, difference->mean[BASE]));
        table_text(&table, format_compared_cost(arena, comparison, difference->mean[NEW_SIDE]));
        table_text(&table, format_change_amount(arena, comparison, change));
        if (has_intervals)
            table_text(&table, format_change_interval(arena, &change->statistics.difference,
                                                      get_display_unit(comparison)));
        if (columns.has_module)
            table_text(&table, change->function.module);
        if (columns.has_function)
            table_text(&table, format_matched_function(arena, &change->function));
        if (columns.has_line)
            table_text(&table, format_matched_line(arena, change->function.line));
        if (columns.has_source)
            table_text(&table, change->function.line->text);
    }
    table_end(&table);
    if (has_inferred_lines) {
        page_gap(page);
        page_line(page, "Lines have shifted within a function, and were paired by their costs. "
                        "--base-source and --new-source pair them by their text.");
    }
}

/* "main → parse → helper". A long path keeps both ends, and the caller that is the cause. */
static const char *format_path(struct arena *arena, const struct blame *blame)
{
    enum { OUTER_CALLERS_MAX = 2, INNER_CALLERS_MAX = 5 };
    const struct growth_path *path = &blame->path;
    const char *text = format_matched_function(arena, &blame->change->function);
    bool was_shown = true;
    for (uint32_t i = 0; i < path->callers.count; i++) {
        const struct match *caller = &path->callers.at[i];
        bool is_shown = i < INNER_CALLERS_MAX || i + OUTER_CALLERS_MAX >= path->callers.count ||
                        path->callers.count <= INNER_CALLERS_MAX + OUTER_CALLERS_MAX + 1 ||
                        caller->name == path->cause.function.name;
        if (is_shown || was_shown)
            text =
                JOIN(arena, is_shown ? format_matched_function(arena, caller) : "…", " → ", text);
        was_shown = is_shown;
    }
    return text;
}

static void write_blame(struct page *page, const struct comparison *comparison,
                        const struct blame *blame)
{
    struct arena *arena = &page->arena;
    const struct growth_path *path = &blame->path;
    const char *label = format_change_label(arena, blame->change);
    if (!path->callers.count && !path->has_several_callers && !blame->lines.count)
        return;
    page_gap(page);
    if (path->cause.function.name)
        page_line(page, "%s grew under %s: %s.", label, format_change_label(arena, &path->cause),
                  format_change_costs(arena, comparison, &path->cause));
    else if (path->has_several_callers)
        page_line(page, "%s grew, and under no caller significantly more than under the others.",
                  label);
    if (path->callers.count)
        page_line(page, "Call path%s: %s.", path->is_estimated ? ", estimated" : "",
                  format_path(arena, blame));
    if (!blame->lines.count)
        return;
    page_line(page, "Lines of %s that grew:", label);
    if (page->style.format == PK_FORMAT_MARKDOWN)
        page_gap(page);
    write_human_readable(page, comparison, (change_vec){blame->lines.at, blame->lines.count},
                         (struct item_columns){.has_line = true}, -1);
}

enum gate_status write_diff_report(struct page *page, const struct comparison *comparison,
                                   const struct blame_list *blame, double gate_percent, size_t top)
{
    uint32_t change_count = comparison->changes.count;
    struct verdict_text text = format_verdict(&page->arena, comparison, gate_percent);
    if (!page_is_for_people(page)) {
        write_machine_readable(page, comparison,
                               top ? (uint32_t)MIN(top, change_count) : change_count, gate_percent);
        if (text.gate_status != GATE_PASSED)
            page_warn(page, "%s", text.gate);
        return text.gate_status;
    }
    page_line(page, "%s", text.verdict);
    if (text.gate) {
        page_gap(page);
        page_title(page, "%s", text.gate);
    }
    change_vec rows = select_rows(&page->arena, comparison, gate_percent, top);
    if (rows.count) {
        page_gap(page);
        write_human_readable(page, comparison, rows, choose_item_columns(comparison), gate_percent);
    }
    VEC_EACH (function, blame->functions)
        write_blame(page, comparison, function);
    page_gap(page);
    uint32_t omitted_count = change_count - rows.count;
    if (omitted_count)
        page_line(page, "%s %s%s %s folded away; --top N shows more.",
                  number_grouped(omitted_count, 0).text, get_item_noun(comparison),
                  plural(omitted_count), omitted_count == 1 ? "is" : "are");
    page_line(page, "%s", text.basis);
    if (text.advice)
        page_line(page, "%s", text.advice);
    page_explain(page, "diff");
    return text.gate_status;
}
