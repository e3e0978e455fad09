#include "comparison_result.h"

#include "diff_blame.h"
#include "diff_report.h"
#include "report_runner.h"

static const pk_gate_status gate_statuses[] = {[GATE_PASSED] = PK_GATE_PASSED,
                                               [GATE_INCONCLUSIVE] = PK_GATE_INCONCLUSIVE,
                                               [GATE_FAILED] = PK_GATE_FAILED};

static const char *get_text_or_empty(const char *text)
{
    return text ? text : "";
}

static pk_change create_change(const struct comparison *comparison, const struct change *change,
                               double gate_percent)
{
    static const pk_verdict verdicts[] = {[VERDICT_SAME] = PK_VERDICT_SAME,
                                          [VERDICT_SLOWER] = PK_VERDICT_SLOWER,
                                          [VERDICT_FASTER] = PK_VERDICT_FASTER,
                                          [VERDICT_NEW] = PK_VERDICT_NEW,
                                          [VERDICT_GONE] = PK_VERDICT_GONE};
    const struct difference *difference = &change->statistics.difference;
    enum gate_status status =
        gate_percent >= 0 ? change_evaluate_gate(comparison, change, gate_percent) : GATE_PASSED;
    const struct line_match line =
        change->function.line ? *change->function.line : (struct line_match){"", .text = ""};
    return (pk_change){.function = get_text_or_empty(change->function.name),
                       .module = get_text_or_empty(change->function.module),
                       .file = get_text_or_empty(change->function.file),
                       .base = difference->mean[BASE],
                       .changed = difference->mean[NEW_SIDE],
                       .low = difference->low,
                       .high = difference->high,
                       .verdict = verdicts[difference->verdict],
                       .gate_status = gate_statuses[status],
                       .source_file = line.file,
                       .source_text = line.text,
                       .base_line = line.number[BASE],
                       .changed_line = line.number[NEW_SIDE],
                       .matched_by = get_line_method_name(line.method)};
}

/* `result` points into itself afterwards. */
static void init_blame_record(struct blame_record *result, const struct comparison *comparison,
                              const struct blame *blame, double gate_percent, struct arena *arena)
{
    const match_vec callers = blame->path.callers;
    const char **path = NEW(arena, const char *, (size_t)callers.count + 1);
    for (uint32_t i = 0; i < callers.count; i++)
        path[callers.count - 1 - i] = callers.at[i].name;
    path[callers.count] = blame->change->function.name;
    *result = (struct blame_record){
        .record = {.function = &result->function,
                   .caller = blame->path.cause.function.name ? &result->caller : nullptr,
                   .path = path,
                   .path_length = callers.count ? callers.count + 1 : 0,
                   .is_path_estimated = blame->path.is_estimated,
                   .line_count = blame->lines.count},
        .function = create_change(comparison, blame->change, gate_percent),
        .caller = create_change(comparison, &blame->path.cause, -1),
        .lines = NEW(arena, pk_change, blame->lines.count)};
    for (uint32_t i = 0; i < blame->lines.count; i++)
        result->lines[i] = create_change(comparison, &blame->lines.at[i], -1);
}

static void summarize_side(struct result_summary *summary, struct arena *arena,
                           const struct diff_query *diff, unsigned side)
{
    const struct view *view = &diff->views[side];
    summary_init(summary, arena, view,
                 diff->query.diff.cost == PK_COST_TOTAL ? get_totals_flags(view) : 0);
    const note_vec warnings = list_comparison_warnings(view, diff->query.diff.cost, arena);
    VEC_EACH (warning, warnings)
        summary_add_diagnostic(summary, arena, *warning);
}

pk_error *build_comparison_result(struct result *result, const struct result_request *request)
{
    pk_comparison *object = (pk_comparison *)result;
    struct arena *arena = &result->arena;
    const struct comparison_arguments *arguments = request->argument;
    DIFF_QUERY(diff);
    TRY(diff_query_init(&diff, arena, arguments->base, request->handle, request->query));
    struct comparison comparison;
    TRY(diff_query_compare(&diff, arena, arguments->gate, &comparison));
    summarize_side(&object->base_summary, arena, &diff, BASE);
    summarize_side(&result->summary, arena, &diff, NEW_SIDE);

    const double gate_percent = arguments->gate ? arguments->gate->percent : -1;
    const struct verdict_text text = format_verdict(arena, &comparison, gate_percent);
    object->outcome = (pk_comparison_outcome){.base_run_count = comparison.run_count[BASE],
                                              .changed_run_count = comparison.run_count[NEW_SIDE],
                                              .significant_count = comparison.significant_count,
                                              .gate_status = gate_statuses[text.gate_status],
                                              .verdict = text.verdict,
                                              .basis = text.basis,
                                              .advice = get_text_or_empty(text.advice),
                                              .gate = get_text_or_empty(text.gate)};
    object->total = create_change(&comparison, &comparison.total, gate_percent);
    for (uint32_t i = 0; i < limit_to_top(request->query, comparison.changes.count); i++)
        VEC_PUSH(arena, object->changes,
                 create_change(&comparison, &comparison.changes.at[i], gate_percent));
    struct blame_list blame;
    TRY(diff_query_find_blame(&diff, &comparison, arena, &blame));
    summary_add_diagnostic(&result->summary, arena, (struct note){SEVERITY_WARNING, blame.warning});
    VEC_EXTEND(arena, object->blame, blame.functions.count);
    for (uint32_t i = 0; i < blame.functions.count; i++)
        init_blame_record(&object->blame.at[i], &comparison, &blame.functions.at[i], gate_percent,
                          arena);
    return check_handle_binaries(arguments->base);
}
