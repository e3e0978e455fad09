#include "diff_verdict.h"

#include "bin_text.h"
#include "change_text.h"
#include "difference_text.h"
#include "units.h"
#include <math.h>

/* Percentages of the base's total. An unresolved change above the first gets advice; an increase
 * above the second leads the report as inconclusive, even without a gate. */
static constexpr double ADVICE_PERCENT = 0.5;
static constexpr double HEADLINE_PERCENT = 20;

static const char *format_other_count(struct arena *arena, const struct comparison *comparison,
                                      uint32_t count, const char *state)
{
    return count ? arena_printf(arena, " %s other %s%s %s %s.", number_grouped(count, 0).text,
                                get_item_noun(comparison), plural(count), count == 1 ? "is" : "are",
                                state)
                 : "";
}

/* Without a filter, the shares of each run add up to 100%, which says nothing. */
static bool has_constant_total(const struct comparison *comparison)
{
    const double *mean = comparison->total.statistics.difference.mean;
    return comparison->options.normalize && mean[BASE] == 100 && mean[NEW_SIDE] == 100;
}

static const char *format_no_change(struct arena *arena, const struct comparison *comparison)
{
    const char *total = format_change_costs(arena, comparison, &comparison->total);
    if (comparison->noise == NOISE_UNKNOWN)
        return arena_printf(arena, "The data cannot tell change from noise: the total is %s.",
                            total);
    const struct change *unresolved =
        comparison_find_unresolved(comparison, HEADLINE_PERCENT, true);
    if (unresolved)
        return arena_printf(arena, "Inconclusive: %s may be slower: %s. Nothing is beyond noise.",
                            format_change_label(arena, unresolved),
                            format_change_costs(arena, comparison, unresolved));
    const char *qualifier = comparison->noise == NOISE_NONE ? "" : " beyond noise";
    return has_constant_total(comparison)
               ? arena_printf(arena, "No change%s in the share of any %s.", qualifier,
                              get_item_noun(comparison))
               : arena_printf(arena, "No change%s: the total is %s.", qualifier, total);
}

static const char *format_summary(struct arena *arena, const struct comparison *comparison)
{
    enum verdict total_verdict = change_get_verdict(&comparison->total);
    uint32_t significant_count = comparison->significant_count;
    const char *total = format_change_costs(arena, comparison, &comparison->total);
    if (!significant_count)
        return total_verdict == VERDICT_SAME
                   ? format_no_change(arena, comparison)
                   : arena_printf(arena, "The total is %s: %s. No single %s is beyond noise.",
                                  get_verdict_name(total_verdict), total,
                                  get_item_noun(comparison));
    /* The largest increase leads; without one, the largest decrease. */
    const struct change *lead = comparison->changes.at;
    for (uint32_t i = significant_count; i--;)
        if (change_get_amount(&comparison->changes.at[i]) > 0)
            lead = &comparison->changes.at[i];
    const char *unchanged = comparison->noise == NOISE_NONE ? "unchanged" : "within noise";
    const char *total_sentence =
        has_constant_total(comparison)
            ? ""
            : arena_printf(arena, " The total is %s: %s.",
                           total_verdict == VERDICT_SAME ? unchanged
                                                         : get_verdict_name(total_verdict),
                           total);
    return arena_printf(
        arena, "%s is %s: %s.%s%s%s", format_change_label(arena, lead),
        get_verdict_name(change_get_verdict(lead)), format_change_costs(arena, comparison, lead),
        format_other_count(arena, comparison, significant_count - 1, "also different"),
        format_other_count(arena, comparison, comparison->changes.count - significant_count,
                           unchanged),
        total_sentence);
}

/* The factor on the samples of one run a side that doubles the ratio of the squared change to the
 * squared margin at which the change is just significant. */
static double estimate_sample_factor(const struct change *change)
{
    double amount = change_get_amount(change);
    double ratio = (change->statistics.difference.high - amount) / amount;
    return ceil(2 * ratio * ratio);
}

static const char *format_advice(struct arena *arena, const struct comparison *comparison)
{
    const struct change *change =
        comparison->significant_count
            ? nullptr
            : comparison_find_unresolved(comparison, ADVICE_PERCENT, false);
    uint32_t run_count = change ? comparison_estimate_required_runs(comparison, change) : 0;
    if (!run_count)
        return nullptr;
    const char *remedy = arena_printf(arena, "%s runs a side", number_grouped(run_count, 0).text);
    if (comparison->noise == NOISE_SAMPLING)
        remedy = arena_printf(arena, "%s times the samples, or %s,",
                              number_grouped(estimate_sample_factor(change), 0).text, remedy);
    return arena_printf(arena, "The data cannot tell whether the %s in %s is real: about %s could.",
                        format_change_amount(arena, comparison, change),
                        format_change_label(arena, change), remedy);
}

static const char *format_gate(struct arena *arena, const struct comparison *comparison,
                               struct gate_result gate, double percent)
{
    struct number limit = number_plain(percent);
    if (gate.status == GATE_PASSED)
        return arena_printf(arena,
                            "Gate passed: nothing is slower by more than %s%% of the base's total.",
                            limit.text);
    struct number share = percentage(change_get_amount(gate.change),
                                     fabs(comparison->total.statistics.difference.mean[BASE]));
    const char *label = format_change_label(arena, gate.change);
    const char *amount = *share.text ? share.text : "more than all";
    if (gate.status == GATE_FAILED)
        return arena_printf(arena,
                            "Gate failed: %s is slower beyond noise by %s of the base's total, and "
                            "the limit is %s%%.",
                            label, amount, limit.text);
    if (gate.change->statistics.difference.is_unbounded)
        return JOIN(arena, "Gate inconclusive: ", label, UNBOUNDED_INCREASE_TEXT);
    uint32_t run_count = comparison_estimate_required_runs(comparison, gate.change);
    return arena_printf(
        arena,
        "Gate inconclusive: %s measures slower by %s of the base's total, above the limit of %s%%, "
        "but within noise. %s %s runs a side would settle it.",
        label, amount, limit.text, run_count ? "About" : "Not even",
        number_grouped(run_count ? run_count : REQUIRED_RUNS_MAX, 0).text);
}

struct verdict_text format_verdict(struct arena *arena, const struct comparison *comparison,
                                   double gate_percent)
{
    static const char *const noise_descriptions[] = {
        [NOISE_RUNS] = "Intervals come from the spread between runs, corrected for the number of ",
        [NOISE_ITEMS] = "Intervals cover sampling noise, and infer the rest from how the rows "
                        "differ: to measure it, give 2 or more runs a side.",
        [NOISE_SAMPLING] = "Intervals cover sampling noise only: for the rest, give 2 or more runs "
                           "a side.",
        [NOISE_NONE] = "The metric is exact, so there is no sampling noise.",
        [NOISE_UNKNOWN] =
            "There are no sample counts to judge noise by: give 2 or more runs a side."};
    const uint32_t *run_count = comparison->run_count;
    struct verdict_text text = {
        .verdict = format_summary(arena, comparison),
        .basis = arena_printf(
            arena, "%s cost (%s)%s of %s base run%s and %s new. %s%s%s",
            comparison->options.cost == PK_COST_TOTAL ? "Total" : "Self", comparison->metric,
            comparison->options.normalize ? ", as a share of each" : "",
            number_grouped(run_count[BASE], 0).text, plural(run_count[BASE]),
            number_grouped(run_count[NEW_SIDE], 0).text, noise_descriptions[comparison->noise],
            comparison->noise == NOISE_RUNS ? JOIN(arena, get_item_noun(comparison), "s.") : "",
            comparison->has_estimates ? " Totals are estimated from call counts." : "")};
    if (gate_percent >= 0) {
        struct gate_result gate = comparison_evaluate_gate(comparison, gate_percent);
        text.gate = format_gate(arena, comparison, gate, gate_percent);
        text.gate_status = gate.status;
    }
    if (text.gate_status != GATE_INCONCLUSIVE) /* whose sentence has the number of runs */
        text.advice = format_advice(arena, comparison);
    return text;
}
