#include "flat_report.h"

#include "bin_text.h"
#include "explain.h"
#include "heading.h"
#include "labels.h"
#include "metric_columns.h"
#include "spread.h"
#include "units.h"
#include <math.h>

static const char *const group_names[] = {"function", "line", "file",    "module",  "process",
                                          "thread",   "cpu",  "address", "command", "tag"};

struct layout {
    struct table table;
    struct labels labels;
    const struct view *view;
    const struct flat *flat;
    const struct spread *spreads; /* by row of the view, if asked for */
    struct bin_uncertainty uncertainty;
    uint32_t count;
    struct scale scale;
    struct metric_layout metrics; /* its `list` is nullptr for a single metric */
    bool per_call, with_module, with_cumulative;
};

static void add_group_cells(struct table *table, const struct view *view, uint32_t row)
{
    const struct row_key *key = &view->rows.at[row];
    if (view->by == PK_BY_ADDRESS)
        table_printf(table, "0x%" PRIx64, key->address);
    if (view->context_row && view->by != PK_BY_CPU)
        table_text(table, view_get_row_name(view, row));
    if (view->by == PK_BY_PROCESS || view->by == PK_BY_THREAD || view->by == PK_BY_CPU)
        table_count(table, key->number);
}

static void write_for_programs(struct layout *layout)
{
    static const char *const group_columns[ARRAY_SIZE(group_names)] = {
        [PK_BY_PROCESS] = "process pid", [PK_BY_THREAD] = "thread tid", [PK_BY_CPU] = "cpu",
        [PK_BY_ADDRESS] = "address",     [PK_BY_COMMAND] = "command",   [PK_BY_TAG] = "tag"};
    struct table *table = &layout->table;
    const struct view *view = layout->view;
    table_columns(table, "function module file line self total calls recursive_calls samples unit");
    table_columns(table, layout->spreads ? "min median max imbalance" : "");
    if (group_columns[view->by])
        table_columns(table, group_columns[view->by]);
    const struct metric_list *metrics = &layout->flat->metrics;
    table_add_plain_metric_columns(table, metrics);
    const bool has_bounds = metric_list_is_single(metrics) && has_significant_bin_uncertainty(view);
    table_columns(table, has_bounds ? BOUND_COLUMNS : get_saturated_column_title(view));
    table_columns(table, get_estimated_column(find_estimated_operand(metrics)));
    const char *unit = get_column_unit(metrics, metrics->columns.at, &table->page->arena);
    for (const struct flat_row *row = layout->flat->rows.at; layout->count--; row++) {
        table_row_parts(table, view, row->row);
        const struct cost_pair costs = get_first_column_costs(
            metrics, (struct cost_pair){row->self, row->total}, row->operand_costs);
        table_number(table, costs.self);
        table_number(table, costs.total);
        table_count(table, row->calls);
        table_count(table, row->calls < 0 ? -1 : row->recursive_calls);
        table_number(table, row->samples);
        table_text(table, unit);
        if (layout->spreads) {
            const struct spread *spread = &layout->spreads[row->row];
            table_number(table, spread->least);
            table_number(table, spread->median);
            table_number(table, spread->most);
            table_number(table, spread_imbalance(spread));
        }
        add_group_cells(table, view, row->row);
        table_add_plain_metric_cells(table, metrics, row->operand_costs);
        if (has_bounds)
            table_add_bound_cells(table, &layout->uncertainty, row->row, row->self);
        else
            table_add_saturated_cell(table, view,
                                     row->total > row->self ||
                                         row_has_saturated_bin(&layout->uncertainty, row->row));
        table_add_estimated_cell(table, find_estimated_operand(metrics));
    }
    table_end(table);
}

static void add_scaled_column(struct layout *layout, const char *title)
{
    table_column(&layout->table,
                 arena_printf(&layout->table.page->arena, "%s%s%s", title,
                              *layout->scale.name ? " " : "", layout->scale.name),
                 COLUMN_FIGURE);
}

/* A narrow terminal loses the columns that others imply, so that names keep their room. */
static bool is_narrow(const struct layout *layout)
{
    unsigned width = layout->table.page->style.width;
    return layout->spreads || (width && width < 100);
}

static void add_cost_columns(struct layout *layout)
{
    struct table *table = &layout->table;
    struct arena *arena = &table->page->arena;
    const char *mark = get_total_mark(layout->view);
    const char *self_mark = get_self_mark(layout->view);
    table_column(table, JOIN(arena, self_mark, "self %"), COLUMN_FIGURE);
    if (layout->with_cumulative) {
        add_scaled_column(layout, JOIN(arena, self_mark, "cumul."));
        table_allow_omission(table, 1);
    }
    add_scaled_column(layout, JOIN(arena, self_mark, "self"));
    table_allow_omission(table, 3);
    if (layout->flat->has_totals)
        table_column(table, JOIN(arena, mark, "total %"), COLUMN_FIGURE);
    if (layout->flat->has_totals && !is_narrow(layout))
        add_scaled_column(layout, JOIN(arena, mark, "total"));
}

static void add_columns(struct layout *layout)
{
    struct table *table = &layout->table;
    struct arena *arena = &table->page->arena;
    if (layout->metrics.list)
        table_add_metric_columns(table, &layout->metrics);
    else
        add_cost_columns(layout);
    if (layout->flat->has_calls)
        table_column(table, JOIN(arena, get_self_mark(layout->view), "calls"), COLUMN_FIGURE);
    if (layout->per_call && !is_narrow(layout))
        table_column(table, JOIN(arena, get_self_mark(layout->view), "self/call"), COLUMN_FIGURE);
    if (layout->per_call && layout->flat->has_totals) {
        table_column(table, JOIN(arena, get_per_call_mark(layout->view), "total/call"),
                     COLUMN_FIGURE);
        table_allow_omission(table, 2);
    }
    if (layout->spreads) {
        add_scaled_column(layout, "min");
        add_scaled_column(layout, "median");
        add_scaled_column(layout, "max");
        table_column(table, "imbalance", COLUMN_FIGURE);
    }
    if (layout->with_module)
        table_column(table, "module", COLUMN_PATH);
    table_column(table,
                 layout->view->tag_key ? layout->view->tag_key : group_names[layout->view->by],
                 layout->view->rows.at[layout->flat->rows.at->row].function != NONE ? COLUMN_NAME
                                                                                    : COLUMN_PATH);
}

static void add_calls_cell(struct table *table, const struct flat_row *row)
{
    struct number calls = number_grouped((double)row->calls, 0);
    if (row->recursive_calls)
        table_printf(table, "%s+%s", calls.text,
                     number_grouped((double)row->recursive_calls, 0).text);
    else
        table_text(table, row->calls ? calls.text : "");
}

static void add_per_call_cell(struct layout *layout, double cost, int64_t calls)
{
    table_text(&layout->table, calls > 0 && cost != 0
                                   ? quantity(view_unit(layout->view), cost / (double)calls).text
                                   : "");
}

static void add_spread_cells(struct layout *layout, const struct spread *spread)
{
    const double values[] = {spread->least, spread->median, spread->most};
    for (size_t i = 0; i < ARRAY_SIZE(values); i++)
        table_text(&layout->table, spread->mean != 0 ? scaled(layout->scale, values[i]).text : "");
    table_text(&layout->table, percentage(spread_imbalance(spread), 1).text);
}

static void add_self_cell(struct table *table, const struct flat_row *row, const char *mark,
                          struct number value)
{
    table_text(table, row->self != 0 ? mark_number(mark, value).text : "");
}

static void add_cost_cells(struct layout *layout, const struct flat_row *row, double cumulative)
{
    struct table *table = &layout->table;
    const struct view *view = layout->view;
    table_color(table, heat_color(fabs(row->self) / view->percent_base));
    add_self_cell(table, row, get_share_mark(&layout->uncertainty, row->row),
                  percentage(row->self, view->percent_base));
    if (layout->with_cumulative)
        table_text(table, scaled(layout->scale, cumulative).text);
    add_self_cell(table, row, get_self_cost_mark(&layout->uncertainty, row->row),
                  scaled(layout->scale, row->self));
    if (layout->flat->has_totals)
        table_text(table, row->total != 0 ? percentage(row->total, view->percent_base).text : "");
    if (layout->flat->has_totals && !is_narrow(layout))
        table_text(table, row->total != 0 ? scaled(layout->scale, row->total).text : "");
}

static void add_row(struct layout *layout, const struct flat_row *row, double cumulative)
{
    struct table *table = &layout->table;
    const struct view *view = layout->view;
    if (layout->metrics.list)
        table_add_metric_cells(table, &layout->metrics, row->operand_costs);
    else
        add_cost_cells(layout, row, cumulative);
    if (layout->flat->has_calls)
        add_calls_cell(table, row);
    if (layout->per_call && !is_narrow(layout))
        add_per_call_cell(layout, row->counted.self, row->counted.calls);
    if (layout->per_call && layout->flat->has_totals)
        add_per_call_cell(layout, row->counted.total, row->counted.calls);
    if (layout->spreads)
        add_spread_cells(layout, &layout->spreads[row->row]);
    if (layout->with_module) {
        table_color(table, COLOR_DIM);
        table_text(table, profile_get_text(view->profile, view->rows.at[row->row].module));
    }
    table_text(table, labels_row(&layout->labels, row->row));
}

/* With a saturated bin, shares are only bounds and have no interval. */
static void write_sampling_error(const struct layout *layout)
{
    static constexpr double VISIBLE_SHARE_MIN = 0.0005;
    const struct view *view = layout->view;
    const struct flat *flat = layout->flat;
    const struct flat_row *row = flat->rows.at;
    if (!(row->samples > 0 && flat->sample_count > row->samples) || view->filtered ||
        layout->uncertainty.saturated_counts)
        return;
    const struct cost_range range = get_self_cost_range(&layout->uncertainty, row->row, row->self);
    const double low = range.low / view->whole, high = range.high / view->whole;
    const double count = flat->sample_count;
    if (high - low > VISIBLE_SHARE_MIN)
        page_line(layout->table.page,
                  "Sampling error: with the histogram bins that it shares, the first row's share "
                  "is between %s%% and %s%% (95%%).",
                  number_fixed(100 * fmax(low - sampling_error(low * count, count), 0), 1).text,
                  number_fixed(100 * fmin(high + sampling_error(high * count, count), 1), 1).text);
    else
        page_line(layout->table.page,
                  "Sampling error: the first row's share is good to ±%s points (95%%).",
                  number_fixed(100 * sampling_error(row->samples, count), 1).text);
}

static void write_for_people(struct layout *layout)
{
    struct page *page = layout->table.page;
    const struct view *view = layout->view;
    const struct flat *flat = layout->flat;
    const struct flat_row *rows = flat->rows.at;
    write_sampling_error(layout);
    if (view_has_estimates(view) && flat->has_totals && !view->estimated_classes)
        page_line(page, "Columns marked ~ are estimated from call counts.");
    page_gap(page);

    struct value_range range = {};
    if (!metric_list_is_single(&flat->metrics))
        layout->metrics = metric_layout_create(page, &flat->metrics, false);
    for (uint32_t i = 0; i < layout->count; i++) {
        metric_layout_add_row(&layout->metrics, rows[i].operand_costs);
        range_add(&range, rows[i].self);
        range_add(&range, layout->spreads ? layout->spreads[rows[i].row].most : 0);
    }
    layout->scale = scale_for(view_unit(view), range);
    layout->per_call = flat->has_calls && view->by == PK_BY_FUNCTION && view->whole > 0 &&
                       !layout->spreads && !layout->metrics.list;
    layout->with_module =
        layout->labels.several_modules && view->by != PK_BY_MODULE && view->by != PK_BY_FILE;
    add_columns(layout);
    double cumulative = 0;
    for (uint32_t i = 0; i < layout->count; i++)
        add_row(layout, &rows[i], cumulative += rows[i].self);
    table_end(&layout->table);
    if (layout->count < flat->rows.count) {
        double omitted_cost = 0;
        for (uint32_t i = layout->count; i < flat->rows.count; i++)
            omitted_cost += rows[i].self;
        page_gap(page);
        page_line(page, "%s more, with %s of the self cost.",
                  number_grouped(flat->rows.count - layout->count, 0).text,
                  omitted_cost != 0 ? percentage(omitted_cost, view->percent_base).text : "none");
    }
}

void flat_report(struct page *page, const struct view *view, const struct flat *flat,
                 const pk_query *query)
{
    struct layout layout = {.table.page = page, .view = view, .flat = flat};
    layout.count = query->top ? (uint32_t)MIN(query->top, flat->rows.count) : flat->rows.count;
    layout.with_cumulative = query->sort == PK_SORT_SELF;
    layout.uncertainty = compute_bin_uncertainty(view, &page->arena);
    if (query->spread) {
        struct run_costs costs = run_costs_build(view, &view_metric(view)->samples, &page->arena);
        layout.spreads = spread_build(view, &costs, &page->arena);
    }
    uint32_t *rows = NEW(&page->arena, uint32_t, layout.count);
    for (uint32_t i = 0; i < layout.count; i++)
        rows[i] = flat->rows.at[i].row;
    labels_init(&layout.labels, page, view, rows, layout.count);
    page_heading(page, view, "Flat profile");
    write_metric_list_header(page, &flat->metrics);
    if (!page_is_for_people(page))
        write_for_programs(&layout);
    else if (layout.count)
        write_for_people(&layout);
    else if (view->shown != 0)
        page_line(page, "No function matches.");
    page_explain(page, "flat");
}
