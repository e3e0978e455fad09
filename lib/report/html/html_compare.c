#include "html_compare.h"

#include "diff_report.h"
#include "html_block.h"

enum { WITHIN_NOISE_MAX = 2000, DOTTED_CHANGES_MAX = 200, DOTTED_RUNS_MAX = 50 };

static void write_runs(struct out *block, const struct comparison *comparison,
                       const struct change *change)
{
    json_open(block, "runs", '[');
    for (int side = 0; side < SIDES; side++) {
        double values[DOTTED_RUNS_MAX];
        series_expand(&change->costs[side], values, DOTTED_RUNS_MAX);
        json_open(block, nullptr, '[');
        for (uint32_t run = 0; run < MIN(comparison->run_count[side], DOTTED_RUNS_MAX); run++)
            json_number(block, nullptr, values[run]);
        out_char(block, ']');
    }
    out_char(block, ']');
}

static void write_change(struct out *block, const struct comparison *comparison,
                         const struct change *change, double gate_percent, bool with_runs)
{
    const struct difference *difference = &change->statistics.difference;
    json_open(block, nullptr, '{');
    json_text(block, "name", change->function.name);
    json_name_elisions(block, "elisions", change->function.name);
    json_text(block, "module", change->function.module);
    json_text(block, "file", change->function.file);
    json_text(block, "verdict", get_verdict_name(difference->verdict));
    json_number(block, "before", difference->mean[BASE]);
    json_number(block, "after", difference->mean[NEW_SIDE]);
    json_number(block, "low", difference->low);
    json_number(block, "high", difference->high);
    if (gate_percent >= 0 &&
        change_evaluate_gate(comparison, change, gate_percent) == GATE_INCONCLUSIVE)
        json_bool(block, "inconclusive", true);
    if (with_runs && comparison->noise == NOISE_RUNS)
        write_runs(block, comparison, change);
    out_char(block, '}');
}

/* By function of the page: the number of its change, from 1; 0 if it has none. */
static void write_links(struct out *block, const struct comparison *comparison, uint32_t side,
                        const struct html_profile *p)
{
    SCRATCH(scratch);
    index_vec changes = {NEW(&scratch, uint32_t, p->functions.ids.count), p->functions.ids.count};
    for (uint32_t row = 0; row < p->view.rows.count; row++) {
        uint32_t number = p->functions.number[p->view.rows.at[row].function];
        if (number != NONE)
            changes.at[number] = comparison->change_of_row[side][row] + 1;
    }
    block_indexes(block, "change", side, changes);
}

struct bytes html_compare_pack(const struct comparison *comparison,
                               const struct html_profile *const sides[SIDES], double gate_percent)
{
    struct arena *arena = &sides[BASE]->page->arena;
    struct verdict_text text = format_verdict(arena, comparison, gate_percent);
    OUT_TO_MEMORY(block);
    json_open(&block, nullptr, '{');
    json_text(&block, "verdict", text.verdict);
    json_text(&block, "basis", text.basis);
    json_text(&block, "advice", text.advice);
    json_text(&block, "gate", text.gate);
    json_text(&block, "gateStatus", get_gate_status_name(text.gate_status));
    json_bool(&block, "exact", comparison->noise == NOISE_NONE);
    json_text(&block, "unit", comparison->unit);
    json_number(&block, "steady", comparison->changes.count - comparison->significant_count);
    json_open(&block, "changes", '[');
    write_change(&block, comparison, &comparison->total, gate_percent, true);
    uint32_t count =
        MIN(comparison->changes.count, comparison->significant_count + WITHIN_NOISE_MAX);
    for (uint32_t i = 0; i < count; i++)
        write_change(&block, comparison, &comparison->changes.at[i], gate_percent,
                     i < DOTTED_CHANGES_MAX);
    out_text(&block, "]}");
    block_end_json(&block);
    for (uint32_t side = 0; side < SIDES; side++)
        write_links(&block, comparison, side, sides[side]);
    return block_pack(&block, arena, "comparison");
}
