#include "metric_columns.h"

#include "bin_text.h"
#include "heading.h"
#include <math.h>

enum { WIDE_TERMINAL_WIDTH = 100 };

static const struct view *get_operand_view(const struct metric_list *list, uint32_t operand)
{
    return list->operands.at[operand].view;
}

static const char *get_operand_name(const struct metric_list *list, uint32_t operand)
{
    const struct view *view = get_operand_view(list, operand);
    return profile_get_text(view->profile, view_metric(view)->name);
}

const struct view *find_estimated_operand(const struct metric_list *list)
{
    VEC_EACH (operand, list->operands)
        if (operand->view->estimated_classes)
            return operand->view;
    return get_operand_view(list, 0);
}

const char *get_column_unit(const struct metric_list *list, const struct metric_column *column,
                            struct arena *arena)
{
    const char *unit = view_unit(get_operand_view(list, column->numerator));
    return column->denominator == NONE
               ? unit
               : JOIN(arena, unit, "/", view_unit(get_operand_view(list, column->denominator)));
}

struct column_sums get_column_sums(const struct metric_list *list,
                                   const struct metric_column *column)
{
    const struct view *view = get_operand_view(list, column->numerator);
    if (column->denominator == NONE)
        return (struct column_sums){view->whole, view->shown, view->percent_base};
    const struct view *divisor = get_operand_view(list, column->denominator);
    return (struct column_sums){divide_costs(view->whole, divisor->whole),
                                divide_costs(view->shown, divisor->shown),
                                divide_costs(view->percent_base, divisor->percent_base)};
}

struct cost_pair get_first_column_costs(const struct metric_list *list, struct cost_pair costs,
                                        const struct cost_pair *operand_costs)
{
    return metric_column_evaluate(list, list->columns.at, operand_costs ? operand_costs : &costs);
}

/* A time or size per event has its unit. Any other ratio is a number of three significant digits.
 */
static struct number format_ratio(const struct metric_list *list,
                                  const struct metric_column *column, double ratio)
{
    const char *unit = view_unit(get_operand_view(list, column->numerator));
    if (!isfinite(ratio))
        return (struct number){""};
    if (strcmp(unit, UNIT_COUNT) != 0 &&
        strcmp(view_unit(get_operand_view(list, column->denominator)), UNIT_COUNT) == 0)
        return quantity(unit, ratio);
    const int decimals = ratio == 0 ? 0 : 2 - (int)floor(log10(fabs(ratio)));
    return number_grouped(ratio, MIN(MAX(decimals, 0), 9));
}

static void write_column_sums(struct page *page, const struct metric_list *list,
                              const struct metric_column *column)
{
    const struct view *view = get_operand_view(list, column->numerator);
    const struct column_sums sums = get_column_sums(list, column);
    if (column->denominator == NONE) {
        page_line(page,
                  view->filtered && view->whole > 0 ? "%s: %s in all, of which the filters keep %s."
                                                    : "%s: %s in all.",
                  column->name, quantity(view_unit(view), view->whole).text,
                  percentage(view->shown, view->whole).text);
    } else if (isfinite(sums.filtered_total)) {
        const char *divisor_unit = view_unit(get_operand_view(list, column->denominator));
        const bool names_unit =
            strcmp(divisor_unit, UNIT_COUNT) != 0 && strcmp(divisor_unit, view_unit(view)) != 0;
        page_line(page, "%s: %s%s %s.", column->name,
                  format_ratio(list, column, sums.filtered_total).text,
                  names_unit ? JOIN(&page->arena, " ", get_column_unit(list, column, &page->arena))
                             : "",
                  view->filtered ? "in what the filters keep" : "overall");
    }
}

void write_metric_list_header(struct page *page, const struct metric_list *list)
{
    VEC_EACH (column, list->columns)
        if (column->numerator || column->denominator != NONE)
            write_column_sums(page, list, column);
    for (uint32_t operand = 1; operand < list->operands.count; operand++) {
        const struct view *view = get_operand_view(list, operand);
        note_vec notes = {};
        if (view->run_classes != get_operand_view(list, 0)->run_classes)
            add_mixed_run_notes(view, &page->arena, &notes);
        VEC_EACH (note, notes)
            note->text =
                JOIN(&page->arena, "for ", get_operand_name(list, operand), ", ", note->text);
        page_notes(page, &notes);
    }
}

void table_add_plain_metric_columns(struct table *table, const struct metric_list *list)
{
    static const char *const prefixes[] = {"self:", "total:", "unit:"};
    if (metric_list_is_single(list))
        return;
    VEC_EACH (column, list->columns)
        for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
            table_column(table, JOIN(&table->page->arena, prefixes[i], column->name), COLUMN_TEXT);
}

void table_add_plain_metric_cells(struct table *table, const struct metric_list *list,
                                  const struct cost_pair *operand_costs)
{
    if (!operand_costs)
        return;
    VEC_EACH (column, list->columns) {
        const struct cost_pair costs = metric_column_evaluate(list, column, operand_costs);
        table_number(table, costs.self);
        table_number(table, costs.total);
        table_text(table, get_column_unit(list, column, &table->page->arena));
    }
}

struct metric_layout metric_layout_create(struct page *page, const struct metric_list *list,
                                          bool is_fractional)
{
    struct metric_layout layout = {
        list, NEW(&page->arena, struct value_range, list->operands.count), true,
        !page->style.width || page->style.width >= WIDE_TERMINAL_WIDTH};
    VEC_EACH (column, list->columns)
        layout.has_leading_share &= column->numerator || column->denominator != NONE;
    for (uint32_t operand = 0; operand < list->operands.count; operand++)
        layout.ranges[operand].fractional = is_fractional;
    return layout;
}

void metric_layout_add_row(struct metric_layout *layout, const struct cost_pair *operand_costs)
{
    for (uint32_t operand = 0; operand_costs && operand < layout->list->operands.count; operand++)
        range_add(&layout->ranges[operand], operand_costs[operand].self);
}

static struct scale get_operand_scale(const struct metric_layout *layout, uint32_t operand)
{
    return scale_for(view_unit(get_operand_view(layout->list, operand)), layout->ranges[operand]);
}

static const char *get_operand_self_mark(const struct metric_list *list, uint32_t operand)
{
    const struct view *view = get_operand_view(list, operand);
    return get_saturation_mark(view, get_self_mark(view));
}

static const char *get_column_self_mark(const struct metric_list *list,
                                        const struct metric_column *column)
{
    const char *mark = get_operand_self_mark(list, column->numerator);
    return *mark || column->denominator == NONE ? mark
                                                : get_operand_self_mark(list, column->denominator);
}

/* The quotient of lower bounds is no lower bound, so a ratio can only be marked as an estimate. */
static const char *get_column_total_mark(const struct metric_list *list,
                                         const struct metric_column *column)
{
    const char *mark = get_total_mark(get_operand_view(list, column->numerator));
    return column->denominator == NONE                                             ? mark
           : *mark || *get_total_mark(get_operand_view(list, column->denominator)) ? "~"
                                                                                   : "";
}

void table_add_metric_columns(struct table *table, const struct metric_layout *layout)
{
    const struct metric_list *list = layout->list;
    struct arena *arena = &table->page->arena;
    if (layout->has_leading_share)
        table_column(table,
                     JOIN(arena, get_operand_self_mark(list, 0), get_operand_name(list, 0), " %"),
                     COLUMN_FIGURE);
    VEC_EACH (column, list->columns) {
        const bool is_ratio = column->denominator != NONE;
        const struct scale scale = get_operand_scale(layout, column->numerator);
        const char *name = JOIN(arena, get_column_self_mark(list, column), column->name);
        table_column(table, JOIN(arena, name, is_ratio ? "" : " %"), COLUMN_FIGURE);
        if (!is_ratio && layout->has_amounts)
            table_column(table, JOIN(arena, name, *scale.name ? " " : "", scale.name),
                         COLUMN_FIGURE);
        if (metric_column_has_totals(list, column))
            table_column(
                table,
                JOIN(arena, get_column_total_mark(list, column), is_ratio ? "total" : "total %"),
                COLUMN_FIGURE);
    }
}

static void add_share_cell(struct table *table, const struct view *view, double cost)
{
    table_text(table, fabs(cost) > 0 ? percentage(cost, view->percent_base).text : "");
}

static void add_self_share_cell(struct table *table, const struct view *view, double cost)
{
    table_color(table, heat_color(fabs(cost) / view->percent_base));
    add_share_cell(table, view, cost);
}

void table_add_metric_cells(struct table *table, const struct metric_layout *layout,
                            const struct cost_pair *operand_costs)
{
    const struct metric_list *list = layout->list;
    if (layout->has_leading_share)
        add_self_share_cell(table, get_operand_view(list, 0),
                            operand_costs ? operand_costs->self : 0);
    VEC_EACH (column, list->columns) {
        const struct view *view = get_operand_view(list, column->numerator);
        const struct cost_pair costs = operand_costs
                                           ? metric_column_evaluate(list, column, operand_costs)
                                           : (struct cost_pair){NAN, NAN};
        if (column->denominator != NONE) {
            table_text(table, format_ratio(list, column, costs.self).text);
            if (metric_column_has_totals(list, column))
                table_text(table, format_ratio(list, column, costs.total).text);
            continue;
        }
        add_self_share_cell(table, view, costs.self);
        if (layout->has_amounts)
            table_text(table,
                       costs.self != 0
                           ? scaled(get_operand_scale(layout, column->numerator), costs.self).text
                           : "");
        if (metric_column_has_totals(list, column))
            add_share_cell(table, view, costs.total);
    }
}

const char *describe_metric_costs(const struct metric_list *list,
                                  const struct cost_pair *operand_costs, struct arena *arena)
{
    const char *text = "";
    VEC_EACH (column, list->columns) {
        const double self = metric_column_evaluate(list, column, operand_costs).self;
        const struct number value =
            column->denominator == NONE
                ? percentage(self, get_operand_view(list, column->numerator)->percent_base)
                : format_ratio(list, column, self);
        if (*value.text)
            text = JOIN(arena, text, *text ? ", " : "", column->name, " ",
                        get_column_self_mark(list, column), value.text);
    }
    return text;
}
