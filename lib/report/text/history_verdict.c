#include "history_verdict.h"

#include "bin_text.h"
#include "difference_text.h"
#include "units.h"
#include <math.h>

static void add_point_name(struct sentence *sentence, const struct history *history, uint32_t point)
{
    sentence_add_quote(sentence, JOIN(sentence->arena, history->points.key, "=",
                                      history->points.values.at[point]));
}

static void add_item_name(struct sentence *sentence, const struct history *history, uint32_t item)
{
    if (item == history_get_total_item(history))
        sentence_add_text(sentence, "the total");
    else
        sentence_add_quote(
            sentence, format_matched_function(sentence->arena, &history->functions.items.at[item]));
}

/* The most important step beyond noise, preferring one that is not shared, then a function to the
 * total and then an increase to a decrease. Sets `*step_count` to the number of steps beyond noise.
 */
static const struct history_step *find_leading_step(const struct history_report *report,
                                                    uint32_t *step_count)
{
    const index_vec ranking = rank_history_steps(report->steps, SIZE_MAX, report->arena);
    const struct history_step *lead = nullptr;
    int lead_priority = -1;
    *step_count = 0;
    VEC_EACH (index, ranking) {
        const struct change_point *change = &report->steps->rows.at[*index].change;
        if (change->difference.verdict == VERDICT_SAME)
            continue;
        ++*step_count;
        int priority = 4 * !report->steps->rows.at[*index].is_shared +
                       2 * (change->item != history_get_total_item(report->history)) +
                       (difference_get_change(&change->difference) > 0);
        if (priority > lead_priority) {
            lead = &report->steps->rows.at[*index];
            lead_priority = priority;
        }
    }
    return lead;
}

struct sentence create_history_summary(const struct history_report *report)
{
    const struct history *history = report->history;
    struct sentence sentence = {report->arena};
    uint32_t step_count;
    const struct history_step *step = find_leading_step(report, &step_count);
    const struct number point_count = number_grouped(history->costs.point_count, 0);
    if (!step) {
        sentence_add_text(&sentence, "No step beyond noise in %s points.", point_count.text);
        return sentence;
    }
    const struct change_point *lead = &step->change;
    if (step->is_shared)
        sentence_add_text(&sentence, "No function has a step of its own in %s points. ",
                          point_count.text);
    const struct difference *difference = &lead->difference;
    const char *interval = format_change_interval(report->arena, difference, report->history->unit);
    sentence_add_text(&sentence, "At ");
    add_point_name(&sentence, history, lead->point);
    sentence_add_text(&sentence, ", ");
    add_item_name(&sentence, history, lead->item);
    sentence_add_text(
        &sentence, " is %s%s: %s → %s per run, %s%s.", get_verdict_name(difference->verdict),
        step->is_shared ? " in all functions alike" : "",
        quantity(history->unit, difference->mean[BASE]).text,
        quantity(history->unit, difference->mean[NEW_SIDE]).text,
        format_relative_change(report->arena, difference, difference_get_change(difference),
                               report->history->unit),
        *interval ? JOIN(report->arena, " (95%: ", interval, ")") : "");
    if (step_count > 1)
        sentence_add_text(&sentence, " There %s %s other step%s.", step_count == 2 ? "is" : "are",
                          number_grouped(step_count - 1, 0).text, plural(step_count - 1));
    return sentence;
}

static struct sentence create_gate_sentence(const struct history_report *report)
{
    const struct history_steps *steps = report->steps;
    const struct change_point *cause = &steps->decisive.change;
    const struct number limit = number_plain(steps->gate_percent);
    struct sentence sentence = {report->arena};
    sentence_add_text(&sentence, "Gate %s: at ", get_gate_status_name(steps->gate_status));
    add_point_name(&sentence, report->history, cause->point);
    if (steps->gate_status == GATE_PASSED) {
        sentence_add_text(&sentence, ", nothing is slower by more than %s%% of the total.",
                          limit.text);
        return sentence;
    }
    const struct number share = percentage(difference_get_change(&cause->difference),
                                           fabs(steps->newest_total.difference.mean[BASE]));
    sentence_add_text(&sentence, ", ");
    add_item_name(&sentence, report->history, cause->item);
    if (steps->gate_status == GATE_INCONCLUSIVE && cause->difference.is_unbounded) {
        sentence_add_text(&sentence, UNBOUNDED_INCREASE_TEXT);
        return sentence;
    }
    sentence_add_text(&sentence,
                      steps->gate_status == GATE_FAILED
                          ? " is slower beyond noise by %s of the total, and the limit is %s%%."
                          : " measures slower by %s of the total, above the limit of %s%%, but "
                            "within noise.",
                      *share.text ? share.text : "more than all", limit.text);
    if (steps->decisive.is_shared)
        sentence_add_text(&sentence,
                          " All functions scale alike, as when the machine is slower. To rule that "
                          "out, record both builds alternately and use diff.");
    return sentence;
}

void write_history_gate(const struct history_report *report)
{
    if (!report->steps->has_gate)
        return;
    const struct sentence sentence = create_gate_sentence(report);
    if (page_is_for_people(report->page)) {
        page_write_sentence(report->page, &sentence, true);
        page_gap(report->page);
    } else if (report->steps->gate_status != GATE_PASSED) {
        page_warn(report->page, "%s", sentence_join_parts(&sentence));
    }
}

void write_history_basis(const struct history_report *report)
{
    const struct history *history = report->history;
    const uint32_t point_count = history->costs.point_count;
    struct sentence sentence = {report->arena};
    sentence_add_text(&sentence, "Cost per run (");
    sentence_add_quote(&sentence, history->metric);
    sentence_add_text(&sentence, ") of %s runs at %s points, from ",
                      number_grouped(history->points.runs.count, 0).text,
                      number_grouped(point_count, 0).text);
    add_point_name(&sentence, history, 0);
    sentence_add_text(&sentence, " to ");
    add_point_name(&sentence, history, point_count - 1);
    sentence_add_text(&sentence, ".");
    if (report->steps->has_gate)
        sentence_add_text(
            &sentence, " The gate compares the last with each function's stable range before it.");
    page_write_sentence(report->page, &sentence, false);
}
