#include "history_report.h"

#include "bin_text.h"
#include "difference_text.h"
#include "explain.h"
#include "history_verdict.h"
#include "point_costs.h"
#include "sort.h"
#include "sparkline.h"
#include "table.h"
#include "units.h"
#include <math.h>

enum {
    STEPS_SHOWN_MAX = 50,
    SPARKLINES_SHOWN_MAX = 20,
    SPARKLINE_WIDTH_MIN = 8,
    SPARKLINE_WIDTH_MAX = 60,
    MARKDOWN_SPARKLINE_WIDTH = 40,
    /* Terminal widths below which a table has no such column. */
    INTERVAL_WIDTH_MIN = 80,
    MODULE_WIDTH_MIN = 100,
};

/* Without --top, a function without a step needs this share of the total for a sparkline. */
static constexpr double SPARKLINE_SHARE_MIN = 0.001;

static const char TOTAL_NAME[] = "[total]";

static struct match get_step_function(const struct history *history, uint32_t item)
{
    return item == history_get_total_item(history) ? (struct match){TOTAL_NAME, "", ""}
                                                   : history->functions.items.at[item];
}

static int compare_indexes(const void *left, const void *right)
{
    return ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* The `limit` most important steps, in report order. */
static index_vec select_steps(const struct history_report *report, size_t limit)
{
    index_vec rows = rank_history_steps(report->steps, limit, report->arena);
    if (rows.count)
        sort_array(rows.at, rows.count, sizeof *rows.at, compare_indexes);
    return rows;
}

static void write_machine_readable_steps(const struct history_report *report, index_vec rows)
{
    const struct history *history = report->history;
    struct table table = {.page = report->page};
    table_columns(&table,
                  "function module file point base new change low high verdict unit shared");
    if (report->steps->has_gate)
        table_columns(&table, "gate overall_gate");
    VEC_EACH (row, rows) {
        const struct history_step *step = &report->steps->rows.at[*row];
        const struct difference *difference = &step->change.difference;
        const struct match function = get_step_function(history, step->change.item);
        table_text(&table, function.name);
        table_text(&table, function.module);
        table_text(&table, function.file);
        table_text(&table, history->points.values.at[step->change.point]);
        table_add_difference(&table, difference);
        table_text(&table, get_verdict_name(difference->verdict));
        table_text(&table, history->unit);
        table_text(&table, step->is_shared ? "yes" : "no");
        if (report->steps->has_gate) {
            bool is_newest = step->change.point + 1 == history->costs.point_count;
            table_text(&table, is_newest ? get_gate_status_name(step->gate_status) : "");
            table_text(&table, get_gate_status_name(report->steps->gate_status));
        }
    }
    table_end(&table);
}

static bool page_has_width(const struct page *page, size_t width)
{
    return page->style.format != PK_FORMAT_TEXT || !page->style.width || page->style.width >= width;
}

static bool needs_module_column(const struct history_report *report)
{
    const struct history_functions *functions = &report->history->functions;
    for (uint32_t item = 1; item < functions->self_item_count; item++)
        if (strcmp(functions->items.at[item].module, functions->items.at[0].module) != 0)
            return page_has_width(report->page, MODULE_WIDTH_MIN);
    return false;
}

static void write_human_readable_steps(const struct history_report *report, index_vec rows)
{
    const struct history *history = report->history;
    const bool has_modules = needs_module_column(report);
    const bool has_intervals = page_has_width(report->page, INTERVAL_WIDTH_MIN);
    bool has_shared_step = false;
    struct table table = {.page = report->page};
    table_column(&table, "point", COLUMN_CODE);
    table_column(&table, "verdict", COLUMN_TEXT);
    table_column(&table, "base", COLUMN_FIGURE);
    table_column(&table, "new", COLUMN_FIGURE);
    table_column(&table, "change", COLUMN_FIGURE);
    if (has_intervals)
        table_column(&table, "95% interval", COLUMN_FIGURE);
    if (has_modules)
        table_column(&table, "module", COLUMN_PATH);
    table_column(&table, "function", COLUMN_NAME);
    VEC_EACH (row, rows) {
        const struct history_step *step = &report->steps->rows.at[*row];
        const struct difference *difference = &step->change.difference;
        const struct match function = get_step_function(history, step->change.item);
        const double change = difference_get_change(difference);
        const bool is_inconclusive = step->gate_status == GATE_INCONCLUSIVE;
        table_text(&table, history->points.values.at[step->change.point]);
        table_color(&table, is_inconclusive ? COLOR_DIM : change > 0 ? COLOR_HOT : COLOR_COOL);
        table_printf(&table, "%s%s",
                     is_inconclusive ? get_gate_status_name(GATE_INCONCLUSIVE)
                                     : get_verdict_name(difference->verdict),
                     step->is_shared ? "†" : "");
        has_shared_step |= step->is_shared;
        table_text(&table, quantity(history->unit, difference->mean[BASE]).text);
        table_text(&table, quantity(history->unit, difference->mean[NEW_SIDE]).text);
        table_text(&table, format_relative_change(report->arena, difference, change,
                                                  report->history->unit));
        if (has_intervals)
            table_text(&table,
                       format_change_interval(report->arena, difference, report->history->unit));
        if (has_modules)
            table_text(&table, function.module);
        table_text(&table, format_matched_function(report->arena, &function));
    }
    table_end(&table);
    if (!has_shared_step)
        return;
    page_gap(report->page);
    page_line(report->page, "† All functions scale alike, which suggests a change of the machine's "
                            "speed, the workload or the compiler options.");
}

/* The total, then up to `top` functions: those with a step, and then the costliest. */
static index_vec select_sparkline_items(const struct history_report *report, size_t top)
{
    const struct cost_table *costs = &report->history->costs.costs;
    const size_t limit = top ? top : SPARKLINES_SHOWN_MAX;
    const double cost_min = top ? 0 : SPARKLINE_SHARE_MIN * fabs(series_compute_sum(&costs->total));
    const uint32_t total_item = history_get_total_item(report->history);
    const index_vec ranking = rank_history_steps(report->steps, SIZE_MAX, report->arena);
    struct id_subset items = id_subset_create(report->arena, total_item + 1);
    id_subset_add(&items, total_item);
    for (uint32_t i = 0; i < ranking.count && items.ids.count <= limit; i++)
        id_subset_add(&items, report->steps->rows.at[ranking.at[i]].change.item);
    for (uint32_t item = 0; item < total_item && items.ids.count <= limit; item++)
        if (fabs(series_compute_sum(&costs->items[item])) >= cost_min)
            id_subset_add(&items, item);
    return items.ids;
}

static uint32_t get_sparkline_width(const struct page *page, bool has_modules)
{
    enum { FIGURES_WIDTH = 24, NAME_WIDTH = 22 };
    if (page->style.format == PK_FORMAT_MARKDOWN)
        return MARKDOWN_SPARKLINE_WIDTH;
    if (!page->style.width)
        return SPARKLINE_WIDTH_MAX;
    const size_t reserved = FIGURES_WIDTH + NAME_WIDTH * (has_modules ? 2U : 1U);
    return (uint32_t)MIN(MAX(page->style.width, reserved + SPARKLINE_WIDTH_MIN) - reserved,
                         SPARKLINE_WIDTH_MAX);
}

static struct number format_point_cost(const struct history *history, uint32_t item, uint32_t point,
                                       double cost)
{
    return mark_number(cost_history_is_saturated(&history->costs, item, point) ? ">=" : "",
                       quantity(history->unit, cost));
}

static void write_sparklines(const struct history_report *report, index_vec items)
{
    const struct history *history = report->history;
    const uint32_t point_count = history->costs.point_count;
    const bool has_modules = needs_module_column(report);
    struct table table = {.page = report->page};
    table_column(&table, "first", COLUMN_FIGURE);
    table_column(&table, "trend",
                 report->page->style.format == PK_FORMAT_MARKDOWN ? COLUMN_CODE : COLUMN_TEXT);
    table_column(&table, "last", COLUMN_FIGURE);
    if (has_modules)
        table_column(&table, "module", COLUMN_PATH);
    table_column(&table, "function", COLUMN_NAME);
    VEC_EACH (item, items) {
        SCRATCH(scratch);
        const double *means = cost_history_compute_point_means(&history->costs, *item, &scratch);
        const struct match function = get_step_function(history, *item);
        table_text(&table, format_point_cost(history, *item, 0, means[0]).text);
        table_text(&table, format_sparkline(&scratch, means, point_count,
                                            get_sparkline_width(report->page, has_modules)));
        table_text(&table,
                   format_point_cost(history, *item, point_count - 1, means[point_count - 1]).text);
        if (has_modules)
            table_text(&table, function.module);
        table_text(&table, format_matched_function(&scratch, &function));
    }
    table_end(&table);
}

static void write_omitted_count(struct page *page, uint32_t count, const char *noun)
{
    if (count)
        page_line(page, "%s %s%s %s not shown; --top N shows more.", number_grouped(count, 0).text,
                  noun, plural(count), count == 1 ? "is" : "are");
}

void write_history_report(struct page *page, const struct history *history,
                          const struct history_steps *steps, size_t top)
{
    const struct history_report report = {page, &page->arena, history, steps};
    if (!page_is_for_people(page)) {
        write_machine_readable_steps(&report, select_steps(&report, top ? top : SIZE_MAX));
        write_history_gate(&report);
        return;
    }
    const struct sentence summary = create_history_summary(&report);
    page_write_sentence(page, &summary, false);
    page_gap(page);
    write_history_gate(&report);
    const index_vec rows = select_steps(&report, top ? top : STEPS_SHOWN_MAX);
    if (rows.count) {
        write_human_readable_steps(&report, rows);
        page_gap(page);
    }
    const index_vec items = select_sparkline_items(&report, top);
    write_sparklines(&report, items);
    page_gap(page);
    write_omitted_count(page, steps->rows.count - rows.count, "step");
    write_omitted_count(page, history_get_total_item(history) + 1 - items.count, "function");
    write_history_basis(&report);
    page_explain(page, "history");
}

static void add_series_row(struct table *table, const struct history *history, uint32_t point,
                           const struct point_cost *cost, bool has_modules)
{
    const struct match function = history->functions.items.at[cost->item];
    const uint32_t run_count = history_points_get_run_count(&history->points, point);
    /* An item without a self cost has no entry in `costs`. Its callees may be any other items. */
    const uint32_t total_item = history_get_total_item(history);
    const bool is_self_saturated =
        cost->item < total_item && cost_history_is_saturated(&history->costs, cost->item, point);
    const bool is_total_saturated =
        is_self_saturated ||
        (cost->total > cost->self && cost_history_is_saturated(&history->costs, total_item, point));
    table_text(table, history->points.values.at[point]);
    if (page_is_for_people(table->page)) {
        table_count(table, run_count);
        table_text(
            table,
            mark_number(is_self_saturated ? ">=" : "", quantity(history->unit, cost->self)).text);
        table_text(table, isnan(cost->total) ? ""
                                             : mark_number(is_total_saturated ? ">=" : "",
                                                           quantity(history->unit, cost->total))
                                                   .text);
        if (has_modules)
            table_text(table, function.module);
        table_text(table, format_matched_function(&table->page->arena, &function));
        return;
    }
    table_text(table, function.name);
    table_text(table, function.module);
    table_text(table, function.file);
    table_count(table, run_count);
    table_number(table, cost->self);
    table_number(table, cost->total);
    table_text(table, history->unit);
    table_add_saturated_cell(table, &history->unselected_view, is_total_saturated);
}

/* The item that follows the first `top` selected ones. */
static uint32_t find_item_limit(const struct history *history, size_t top)
{
    uint32_t item = 0;
    for (size_t count = 0; item < history->functions.items.count && (!top || count < top); item++)
        count += history->is_item_selected[item];
    return item;
}

void write_history_series(struct page *page, const struct history *history,
                          const struct history_steps *steps, size_t top)
{
    SCRATCH(scratch);
    const struct history_report report = {page, &page->arena, history, steps};
    const bool has_modules = needs_module_column(&report);
    write_history_gate(&report);
    struct table table = {.page = page};
    if (page_is_for_people(page)) {
        table_column(&table, "point", COLUMN_CODE);
        table_column(&table, "runs", COLUMN_FIGURE);
        table_column(&table, "self", COLUMN_FIGURE);
        table_column(&table, "total", COLUMN_FIGURE);
        if (has_modules)
            table_column(&table, "module", COLUMN_PATH);
        table_column(&table, "function", COLUMN_NAME);
    } else {
        table_columns(&table, "point function module file runs self total unit");
        table_columns(&table, get_saturated_column_title(&history->unselected_view));
    }
    const uint32_t item_limit = find_item_limit(history, top);
    struct point_cost_reader reader = point_cost_reader_create(history, &scratch);
    for (uint32_t point = 0; point < history->costs.point_count; point++) {
        const point_cost_vec *costs = read_point_costs(&reader, point);
        VEC_EACH (cost, *costs)
            if (cost->item < item_limit && history->is_item_selected[cost->item])
                add_series_row(&table, history, point, cost, has_modules);
    }
    table_end(&table);
    if (!page_is_for_people(page))
        return;
    page_gap(page);
    write_history_basis(&report);
    if (view_has_estimates(&history->unselected_view))
        page_line(page, "Note: totals are estimated from call counts.");
    page_explain(page, "history-series");
}
