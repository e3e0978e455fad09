#include "line_costs.h"

#include "bin_uncertainty.h"
#include "sort.h"
#include <math.h>

struct line_order {
    const struct profile *profile;
    string_id own_file;
};

static int compare_lines(const void *left, const void *right, void *context)
{
    const struct line_order *order = context;
    const struct line_cost *a = left, *b = right;
    if (a->file == b->file)
        return ORDER(a->line, b->line);
    if (a->file == order->own_file || b->file == order->own_file)
        return a->file == order->own_file ? -1 : 1;
    return strcmp(profile_get_text(order->profile, b->file),
                  profile_get_text(order->profile, a->file));
}

static void add_calls_out(struct line_cost *lines, uint32_t row, int64_t calls)
{
    if (row != NONE)
        lines[row].calls_out = add_saturating(lines[row].calls_out, calls);
}

static void add_class_calls(struct line_cost *lines, const struct view *view, unsigned run_class)
{
    const struct profile *profile = view->profile;
    if (view->estimates[run_class]) {
        VEC_EACH (arc, view->estimates[run_class]->arcs) {
            const uint32_t row = view_inner_row(view, arc->site);
            add_calls_out(lines, row == NONE ? view_get_arc_row(view, arc->site) : row,
                          round_saturating(arc->calls));
        }
        return;
    }
    const value_vec calls = profile_get_class_totals(profile, &profile->calls, run_class);
    for (uint32_t id = 0; id < calls.count; id++)
        if (view_keeps_context(view, profile->arcs.at[id].context))
            add_calls_out(
                lines, view_inner_row(view, profile_get_call_site(profile, &profile->arcs.at[id])),
                calls.at[id]);
}

static struct line_cost *figures_by_row(const struct view *view, const struct flat *flat,
                                        struct arena *arena)
{
    struct line_cost *lines = NEW(arena, struct line_cost, view->rows.count);
    VEC_EACH (row, flat->rows) {
        lines[row->row].self = row->self;
        lines[row->row].total = row->total;
        lines[row->row].operand_costs = row->operand_costs;
        lines[row->row].calls_in = add_saturating(MAX(row->calls, 0), row->recursive_calls);
    }
    for (unsigned run_class = 0; run_class < RUN_CLASS_COUNT; run_class++)
        add_class_calls(lines, view, run_class);
    const struct column *saturated_column = find_saturated_column(view);
    const double *counts =
        saturated_column ? view_weigh_rows(view, arena, saturated_column) : nullptr;
    for (uint32_t row = 0; counts && row < view->rows.count; row++)
        lines[row].saturated_count = counts[row];
    return lines;
}

/* All costs are 0 if `source` is nullptr. */
static const struct cost_pair *copy_operand_costs(const struct metric_list *metrics,
                                                  const struct cost_pair *source,
                                                  struct arena *arena)
{
    struct cost_pair *copy = NEW(arena, struct cost_pair, metrics->operands.count);
    return source ? memcpy(copy, source, metrics->operands.count * sizeof *copy) : copy;
}

pk_error *line_costs_init(struct line_costs *costs, struct names *names, const pk_query *query)
{
    const struct profile *profile = names->profile;
    costs->query = *query;
    costs->query.by = PK_BY_FUNCTION;
    TRY(flat_init(&costs->flat, &costs->view, names, &costs->query));
    struct arena *arena = &costs->view.arena;
    const struct metric_list *metrics = &costs->flat.metrics;

    VIEW(by_line);
    struct flat flat;
    costs->query.by = PK_BY_LINE;
    costs->query.function = nullptr;
    TRY(flat_init(&flat, &by_line, names, &costs->query));
    struct line_cost *lines = figures_by_row(&by_line, &flat, &by_line.arena);
    struct groups rows =
        VEC_GROUP_BY(&by_line.arena, by_line.rows, function, profile->functions.count);
    VEC_EACH (row, costs->flat.rows) {
        uint32_t id = costs->view.rows.at[row->row].function;
        struct function_lines function = {id, *row};
        function.lines.capacity = rows.start[id + 1] - rows.start[id];
        function.lines.at = NEW(arena, struct line_cost, function.lines.capacity);
        for (uint32_t i = rows.start[id]; i < rows.start[id + 1]; i++) {
            struct line_cost line = lines[rows.members[i]];
            line.file = by_line.rows.at[rows.members[i]].file;
            line.line = by_line.rows.at[rows.members[i]].line;
            if (!metric_list_is_single(metrics))
                line.operand_costs = copy_operand_costs(metrics, line.operand_costs, arena);
            if (line.self != 0 || fabs(line.total) > 0 || line.calls_in || line.calls_out ||
                has_operand_cost(metrics, line.operand_costs))
                function.lines.at[function.lines.count++] = line;
        }
        sort_array_with_context(function.lines.at, function.lines.count, sizeof *function.lines.at,
                                compare_lines,
                                &(struct line_order){profile, profile->functions.at[id].file});
        VEC_PUSH(arena, costs->functions, function);
    }
    return nullptr;
}

void line_costs_deinit(struct line_costs *costs)
{
    view_deinit(&costs->view);
    view_deinit(&costs->by_address);
}

/* `stack_costs` is by stack. The cost of a hidden function is charged to its call site. */
static double *sum_location_costs(const struct view *view, const double *stack_costs,
                                  struct arena *arena)
{
    const struct profile *profile = view->profile;
    double *sums = NEW(arena, double, profile->locations.count);
    for (uint32_t id = 0; id < profile->stacks.count; id++) {
        uint32_t stack = id;
        while (stack_costs[id] != 0 && profile->stacks.at[stack].parent != NONE &&
               view_outer_row(view, profile->stacks.at[stack].location) == NONE)
            stack = profile->stacks.at[stack].parent;
        sums[profile->stacks.at[stack].location] += stack_costs[id];
    }
    return sums;
}

static struct address_costs compute_address_costs(const struct flat *flat, uint32_t operand,
                                                  struct arena *arena)
{
    const struct view *view = flat->metrics.operands.at[operand].view;
    const struct address_costs costs = {sum_location_costs(view, view->self, arena),
                                        NEW(arena, double, view->rows.count)};
    VEC_EACH (row, flat->rows) {
        const struct cost_pair pair = row->operand_costs
                                          ? row->operand_costs[operand]
                                          : (struct cost_pair){row->self, row->total};
        costs.callee_costs[row->row] =
            flat->metrics.operands.at[operand].has_totals ? pair.total - pair.self : 0;
    }
    return costs;
}

static pk_error *prepare_addresses(struct line_costs *costs)
{
    struct view *view = &costs->by_address;
    const struct profile *profile = costs->view.profile;
    struct flat flat;
    costs->query.by = PK_BY_ADDRESS;
    costs->query.inlines = false;
    TRY(flat_init(&flat, view, costs->view.names, &costs->query));
    costs->address_costs = NEW(&view->arena, struct address_costs, flat.metrics.operands.count);
    for (uint32_t id = 0; id < flat.metrics.operands.count; id++)
        costs->address_costs[id] = compute_address_costs(&flat, id, &view->arena);
    const struct column *saturated_column = find_saturated_column(view);
    if (saturated_column)
        costs->saturated_counts = (struct address_costs){
            sum_location_costs(view, view_weigh_stacks(view, &view->arena, saturated_column),
                               &view->arena),
            NEW(&view->arena, double, view->rows.count)};
    costs->locations =
        VEC_GROUP_BY(&view->arena, profile->symbols.locations, function, profile->functions.count);
    return nullptr;
}

bool location_instructions(const struct profile *profile, uint32_t id,
                           const struct function_code *code, uint32_t *first, uint32_t *end)
{
    const struct location *location = &profile->locations.at[id];
    const uint64_t link_address = profile_get_symbols(profile, id)->link_address;
    /* A bin's samples are at the instructions that start in it. */
    uint64_t last =
        link_address + (location->kind == LOCATION_CODE && location->span ? location->span - 1 : 0);
    *end = VEC_COUNT_AT_MOST(code->instructions, last);
    *first = link_address ? VEC_COUNT_AT_MOST(code->instructions, link_address - 1) : 0;
    *first = MIN(*first, *end - 1);
    return *end && profile->modules.at[location->module].binary_id == code->binary_id;
}

/* By instruction of `code`. */
static const struct cost_pair *sum_instruction_costs(const struct line_costs *costs,
                                                     const struct address_costs *addresses,
                                                     const struct function_code *code,
                                                     struct arena *arena)
{
    struct cost_pair *sums = NEW(arena, struct cost_pair, code->instructions.count);
    number_map counted = {};
    for (uint32_t i = costs->locations.start[code->function];
         i < costs->locations.start[code->function + 1]; i++) {
        uint32_t id = costs->locations.members[i],
                 row = (costs->by_address.estimated_classes ? view_get_arc_row : view_outer_row)(
                     &costs->by_address, id);
        uint32_t first, end;
        if (!location_instructions(costs->view.profile, id, code, &first, &end))
            continue;
        for (uint32_t k = first; k < end; k++) {
            sums[k].self += addresses->location_self[id] / (end - first);
            sums[k].total += addresses->location_self[id] / (end - first);
        }
        if (row != NONE && ++*map_slot(arena, &counted, row) == 0)
            sums[first].total += addresses->callee_costs[row];
    }
    return sums;
}

pk_error *instruction_costs(struct line_costs *costs, const struct function_code *code,
                            struct instruction_cost **out)
{
    if (!costs->address_costs)
        TRY(prepare_addresses(costs));
    struct arena *arena = &costs->by_address.arena;
    const struct metric_list *metrics = &costs->flat.metrics;
    const size_t count = code->instructions.count, operand_count = metrics->operands.count;
    struct instruction_cost *result = *out = NEW(arena, struct instruction_cost, count);
    struct cost_pair *operand_costs = metric_list_is_single(metrics)
                                          ? nullptr
                                          : NEW(arena, struct cost_pair, count * operand_count);
    for (size_t operand = 0; operand < operand_count; operand++) {
        SCRATCH(scratch);
        const struct cost_pair *sums =
            sum_instruction_costs(costs, &costs->address_costs[operand], code, &scratch);
        for (size_t i = 0; i < count; i++) {
            if (!operand)
                result[i] = (struct instruction_cost){
                    sums[i].self, sums[i].total,
                    operand_costs ? &operand_costs[i * operand_count] : nullptr};
            if (operand_costs)
                operand_costs[i * operand_count + operand] = sums[i];
        }
    }
    if (costs->saturated_counts.location_self) {
        SCRATCH(scratch);
        const struct cost_pair *sums =
            sum_instruction_costs(costs, &costs->saturated_counts, code, &scratch);
        for (size_t i = 0; i < count; i++)
            result[i].saturated_count = sums[i].self;
    }
    return nullptr;
}
