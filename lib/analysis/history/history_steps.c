#include "history_steps.h"

#include "shared_changes.h"
#include "sort.h"
#include <math.h>

static double get_step_size(const struct history_step *step)
{
    return fabs(difference_get_change(&step->change.difference));
}

static int compare_report_order(const void *left, const void *right, void *total_item)
{
    const struct history_step *a = left, *b = right;
    const uint32_t total = *(const uint32_t *)total_item;
    int order = ORDER(a->change.point, b->change.point);
    order = order ? order : ORDER(a->change.item == total, b->change.item == total);
    order = order ? order : ORDER(get_step_size(b), get_step_size(a));
    return order ? order : ORDER(a->change.item, b->change.item);
}

static double get_log_size(const struct history_step *step)
{
    const double *mean = step->change.difference.mean;
    return fabs(log(mean[NEW_SIDE] / mean[BASE]));
}

/* A step of the total is not shared if a function has a step of its own there, in its direction. */
static void mark_shared_steps(history_step_vec steps, const struct speed_reference *reference,
                              const struct cost_history *history)
{
    SCRATCH(scratch);
    bool (*has_own_step)[2] = NEW(&scratch, typeof(*has_own_step), history->point_count);
    VEC_EACH (step, steps) { /* ordered by item, so the total is last */
        const struct change_point *change = &step->change;
        bool *has_own =
            &has_own_step[change->point][difference_get_change(&change->difference) > 0];
        step->is_shared = is_change_shared(reference, change) &&
                          !(change->item == history->costs.item_count && *has_own);
        *has_own |= !step->is_shared && change->difference.verdict != VERDICT_SAME;
    }
}

/* The largest logarithmic size of a shared step before the newest point. */
static double measure_speed_variation(history_step_vec steps, const struct cost_history *history)
{
    double variation = 0;
    VEC_EACH (step, steps)
        if (step->is_shared && step->change.item == history->costs.item_count &&
            step->change.point + 1 < history->point_count)
            variation = fmax(variation, get_log_size(step));
    return variation;
}

/* Returns the comparisons of the newest point that do not pass the gate. A shared increase of up to
 * twice the machine's earlier `speed_variation` is within noise. */
static history_step_vec compare_with_gate(struct history_steps *steps,
                                          const struct cost_history *history,
                                          const struct speed_reference *reference,
                                          double speed_variation, unsigned jobs,
                                          struct arena *arena)
{
    const change_point_vec newest = compare_newest_point(history, jobs, arena);
    steps->newest_total = newest.at[history->costs.item_count];
    const double threshold =
        fabs(steps->newest_total.difference.mean[BASE]) * steps->gate_percent / 100;
    history_step_vec rows = {};
    VEC_EACH (change, newest) {
        enum gate_status status = difference_evaluate_gate(&change->difference, threshold);
        if (status != GATE_PASSED)
            VEC_PUSH(arena, rows, {*change, status});
    }
    mark_shared_steps(rows, reference, history);
    VEC_EACH (row, rows)
        if (row->is_shared && get_log_size(row) <= 2 * speed_variation)
            row->gate_status = GATE_INCONCLUSIVE;
    return rows;
}

/* A function is a more useful cause than the total. */
static bool is_better_cause(const struct history_step *a, const struct history_step *b,
                            uint32_t total_item)
{
    int order = ORDER(a->gate_status, b->gate_status);
    order = order ? order : ORDER(b->is_shared, a->is_shared);
    order = order ? order : ORDER(a->change.item != total_item, b->change.item != total_item);
    return (order ? order : ORDER(get_step_size(a), get_step_size(b))) > 0;
}

/* The total's row represents the shared ones that are no more severe. */
static void add_gate_rows(struct history_steps *steps, history_step_vec rows, uint32_t total_item,
                          struct arena *arena)
{
    const bool has_total = rows.count && rows.at[rows.count - 1].change.item == total_item;
    const enum gate_status total_status =
        has_total ? rows.at[rows.count - 1].gate_status : GATE_PASSED;
    steps->decisive = (struct history_step){steps->newest_total};
    VEC_EACH (row, rows) {
        if (row->is_shared && row->change.item != total_item && row->gate_status <= total_status)
            continue;
        VEC_PUSH(arena, steps->rows, *row);
        if (is_better_cause(row, &steps->decisive, total_item))
            steps->decisive = *row;
    }
    steps->gate_status = steps->decisive.gate_status;
}

struct history_steps find_history_steps(const struct cost_history *history, double gate_percent,
                                        unsigned jobs, struct arena *arena)
{
    SCRATCH(scratch);
    uint32_t total_item = history->costs.item_count;
    struct history_steps steps = {.has_gate = gate_percent >= 0, .gate_percent = gate_percent};
    const struct speed_reference reference = speed_reference_create(history, &scratch);
    const change_point_vec changes = find_change_points(history, jobs, &scratch);
    history_step_vec found = {};
    VEC_EACH (change, changes)
        VEC_PUSH(&scratch, found, {*change});
    mark_shared_steps(found, &reference, history);
    bool *has_gate_row = NEW(&scratch, bool, (size_t)total_item + 1);
    if (steps.has_gate) {
        const history_step_vec rows = compare_with_gate(
            &steps, history, &reference, measure_speed_variation(found, history), jobs, &scratch);
        add_gate_rows(&steps, rows, total_item, arena);
        VEC_EACH (row, rows)
            has_gate_row[row->change.item] = true;
    }
    VEC_EACH (step, found) {
        const struct change_point *change = &step->change;
        const bool is_replaced =
            has_gate_row[change->item] && change->point + 1 == history->point_count;
        if (!is_replaced && (!step->is_shared || change->item == total_item))
            VEC_PUSH(arena, steps.rows, *step);
    }
    if (steps.rows.count)
        sort_array_with_context(steps.rows.at, steps.rows.count, sizeof *steps.rows.at,
                                compare_report_order, &total_item);
    return steps;
}

static int compare_importance(const void *rows, uint32_t left, uint32_t right)
{
    const struct history_step *a = (const struct history_step *)rows + left;
    const struct history_step *b = (const struct history_step *)rows + right;
    int order = ORDER(b->gate_status, a->gate_status);
    order = order ? order : ORDER(a->is_shared, b->is_shared);
    return order ? order : ORDER(get_step_size(b), get_step_size(a));
}

index_vec rank_history_steps(const struct history_steps *steps, size_t limit, struct arena *arena)
{
    index_vec indexes = {};
    for (uint32_t index = 0; index < steps->rows.count; index++)
        VEC_PUSH(arena, indexes, index);
    if (indexes.count)
        sort_ids(indexes.at, indexes.count, compare_importance, steps->rows.at);
    indexes.count = (uint32_t)MIN(indexes.count, limit);
    return indexes;
}
