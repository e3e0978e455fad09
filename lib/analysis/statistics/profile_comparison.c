#include "profile_comparison.h"

#include "coverage.h"

const char *get_side_name(unsigned side)
{
    return side == BASE ? "base" : "new";
}

static bool is_sample_count(const struct metric *metric)
{
    return metric->name == metric->counted_by;
}

pk_error *choose_common_metric(const struct profile *base, const struct profile *changed,
                               const char *name, const char **out)
{
    const struct profile *profiles[SIDES] = {base, changed};
    const struct metric *metrics[SIDES];
    for (unsigned side = 0; side < SIDES; side++) {
        uint32_t index;
        TRY(error_prefix(select_metric(profiles[side], name, &index), "the %s side",
                         get_side_name(side)));
        metrics[side] = &profiles[side]->metrics.at[index];
    }
    for (unsigned side = 0; side < SIDES; side++) {
        const struct profile *other = profiles[!side];
        *out = profile_get_text(profiles[side], metrics[side]->name);
        uint32_t counterpart = profile_find_metric(other, *out);
        /* Sample counts are comparable only at equal rates and events, which `name` asserts. */
        bool is_comparable =
            name || !is_sample_count(metrics[side]) || is_sample_count(metrics[!side]);
        if (counterpart != NONE && is_comparable &&
            strcmp(profile_get_text(other, other->metrics.at[counterpart].unit),
                   profile_get_text(profiles[side], metrics[side]->unit)) == 0)
            return nullptr;
    }
    return error_create(
        PK_ERROR_MISMATCH,
        "the two sides have no metric in common: the base measures %s (%s), and the new side "
        "%s (%s). Record both with the same event, or choose a metric with --metric",
        profile_get_text(base, metrics[BASE]->name), profile_get_text(base, metrics[BASE]->unit),
        profile_get_text(changed, metrics[NEW_SIDE]->name),
        profile_get_text(changed, metrics[NEW_SIDE]->unit));
}

pk_error *comparison_check(const struct view *base, const struct view *changed, bool has_gate)
{
    const struct view *const views[SIDES] = {base, changed};
    SCRATCH(scratch);
    double unresolved_share[SIDES];
    for (unsigned side = 0; side < SIDES; side++) {
        if (has_gate && views[side]->whole == 0)
            return error_create(PK_ERROR_MISMATCH,
                                "the %s side measured nothing, so the gate cannot be evaluated. "
                                "Check that the program ran",
                                get_side_name(side));
        unresolved_share[side] =
            coverage_build(views[side], &scratch).nameless / views[side]->whole;
    }
    if (!(fabs(unresolved_share[BASE] - unresolved_share[NEW_SIDE]) > 0.5))
        return nullptr;
    return error_create(
        PK_ERROR_MISMATCH,
        "the %s side is mostly unresolved and the other is not, so their functions cannot be "
        "matched. Give its binaries with --symbols",
        get_side_name(unresolved_share[BASE] > unresolved_share[NEW_SIDE] ? BASE : NEW_SIDE));
}

struct sort_context {
    const struct match *functions;
    const struct item_comparison *items;
};

static int compare_report_order(const void *argument, uint32_t left, uint32_t right)
{
    const struct sort_context *context = argument;
    const struct difference *a = &context->items[left].difference;
    const struct difference *b = &context->items[right].difference;
    const struct match *first = &context->functions[left], *second = &context->functions[right];
    int order = ORDER(a->verdict == VERDICT_SAME, b->verdict == VERDICT_SAME);
    order = order ? order : ORDER(fabs(difference_get_change(b)), fabs(difference_get_change(a)));
    order = order ? order : ORDER(b->mean[BASE], a->mean[BASE]);
    order = order ? order : strcmp(first->name, second->name);
    order = order ? order : strcmp(first->module, second->module);
    order = order ? order : strcmp(first->file, second->file);
    if (order || !first->line)
        return order;
    order = strcmp(first->line->file, second->line->file);
    order = order ? order : ORDER(first->line->number[NEW_SIDE], second->line->number[NEW_SIDE]);
    return order ? order : ORDER(first->line->number[BASE], second->line->number[BASE]);
}

/* Removes the items that have no cost on either side, or that `is_selected` rejects. */
static void remove_unused_items(struct cost_table tables[SIDES], struct matching *matching,
                                const struct view *const views[SIDES], const bool *is_selected,
                                struct arena *arena)
{
    SCRATCH(scratch);
    uint32_t *new_items = arena_indexes(&scratch, matching->items.count), count = 0;
    struct cost_series *items[SIDES];
    for (unsigned side = 0; side < SIDES; side++)
        items[side] = NEW(arena, struct cost_series, matching->items.count);
    for (uint32_t item = 0; item < matching->items.count; item++) {
        if ((is_selected && !is_selected[item]) ||
            !(tables[BASE].items[item].count || tables[NEW_SIDE].items[item].count))
            continue;
        for (unsigned side = 0; side < SIDES; side++)
            items[side][count] = tables[side].items[item];
        matching->items.at[count] = matching->items.at[item];
        new_items[item] = count++;
    }
    matching->items.count = count;
    matching_renumber(matching, views, new_items);
    for (unsigned side = 0; side < SIDES; side++) {
        tables[side].items = items[side];
        tables[side].item_count = count;
    }
}

void comparison_build_from_costs(struct comparison *comparison, struct arena *arena,
                                 const struct side_costs costs[SIDES], struct matching matching,
                                 const bool *is_selected)
{
    SCRATCH(scratch);
    const struct view *const views[SIDES] = {costs[BASE].view, costs[NEW_SIDE].view};
    const struct view *base = views[BASE];
    struct cost_table tables[SIDES];
    for (unsigned side = 0; side < SIDES; side++)
        tables[side] = side_costs_scale_table(&costs[side], costs[side].table, arena);
    remove_unused_items(tables, &matching, views, is_selected, arena);
    uint32_t count = matching.items.count;
    struct table_comparison result = compare_cost_tables(tables, &scratch);
    *comparison = (struct comparison){
        .metric = profile_get_text(base->profile, view_metric(base)->name),
        .unit = costs[BASE].wholes ? SHARE_UNIT
                                   : profile_get_text(base->profile, view_metric(base)->unit),
        .run_count = {tables[BASE].run_count, tables[NEW_SIDE].run_count},
        .noise = result.noise,
        .total = {{}, result.items[count], {tables[BASE].total, tables[NEW_SIDE].total}},
        .change_of_row = {matching.of_row[BASE], matching.of_row[NEW_SIDE]}};

    uint32_t *order = NEW(&scratch, uint32_t, count), *rank = NEW(&scratch, uint32_t, count);
    for (uint32_t item = 0; item < count; item++)
        order[item] = item;
    sort_ids(order, count, compare_report_order,
             &(struct sort_context){matching.items.at, result.items});
    VEC_EXTEND(arena, comparison->changes, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t item = order[i];
        rank[item] = i;
        comparison->changes.at[i] =
            (struct change){matching.items.at[item],
                            result.items[item],
                            {tables[BASE].items[item], tables[NEW_SIDE].items[item]}};
        comparison->significant_count += result.items[item].difference.verdict != VERDICT_SAME;
    }
    matching_renumber(&matching, views, rank);
}

void comparison_build(struct comparison *comparison, struct arena *arena, const struct view *base,
                      const struct view *changed)
{
    const struct view *const views[SIDES] = {base, changed};
    struct matching matching = match_functions_of_views(views, false, arena);
    struct side_costs costs[SIDES];
    for (unsigned side = 0; side < SIDES; side++)
        costs[side] =
            side_costs_build(views[side], matching.of_row[side], matching.items.count, arena);
    comparison_build_from_costs(comparison, arena, costs, matching, nullptr);
}

/* Index `changes.count` is the total. */
static const struct change *get_change(const struct comparison *comparison, uint32_t index)
{
    return index < comparison->changes.count ? &comparison->changes.at[index] : &comparison->total;
}

static double get_threshold(const struct comparison *comparison, double percent)
{
    return fabs(comparison->total.statistics.difference.mean[BASE]) * percent / 100;
}

uint32_t comparison_estimate_required_runs(const struct comparison *comparison,
                                           const struct change *change)
{
    return estimate_required_runs(
        &change->statistics, MIN(comparison->run_count[BASE], comparison->run_count[NEW_SIDE]));
}

const struct change *comparison_find_unresolved(const struct comparison *comparison, double percent,
                                                bool increases_only)
{
    enum { CANDIDATES_MAX = 200 }; /* the largest; a threshold of 0 admits half of all functions */
    const struct change *best = nullptr;
    uint32_t fewest_runs = NONE, candidate_count = 0;
    for (uint32_t i = comparison->significant_count; i <= comparison->changes.count; i++) {
        const struct change *change = get_change(comparison, i);
        bool is_candidate =
            increases_only
                ? change_evaluate_gate(comparison, change, percent) == GATE_INCONCLUSIVE
                : change_get_verdict(change) == VERDICT_SAME &&
                      fabs(change_get_amount(change)) > get_threshold(comparison, percent);
        if (!is_candidate || (++candidate_count > CANDIDATES_MAX && change != &comparison->total))
            continue;
        uint32_t run_count = comparison_estimate_required_runs(comparison, change);
        if (!best || (run_count && run_count < fewest_runs)) {
            best = change;
            fewest_runs = run_count ? run_count : NONE;
        }
    }
    return best;
}

enum gate_status change_evaluate_gate(const struct comparison *comparison,
                                      const struct change *change, double percent)
{
    return difference_evaluate_gate(&change->statistics.difference,
                                    get_threshold(comparison, percent));
}

struct gate_result comparison_evaluate_gate(const struct comparison *comparison, double percent)
{
    for (uint32_t i = 0; i <= comparison->changes.count; i++)
        if (change_evaluate_gate(comparison, get_change(comparison, i), percent) == GATE_FAILED)
            return (struct gate_result){GATE_FAILED, get_change(comparison, i)};
    for (uint32_t i = 0; i <= comparison->changes.count; i++)
        if (get_change(comparison, i)->statistics.difference.is_unbounded)
            return (struct gate_result){GATE_INCONCLUSIVE, get_change(comparison, i)};
    const struct change *unresolved = comparison_find_unresolved(comparison, percent, true);
    return (struct gate_result){unresolved ? GATE_INCONCLUSIVE : GATE_PASSED, unresolved};
}
