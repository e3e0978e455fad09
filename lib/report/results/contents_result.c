#include "contents_result.h"

#include "info_query.h"
#include "query_views.h"
#include "row_keys.h"
#include "runs_report.h"
#include <math.h>

static unsigned get_metric_totals_flags(const struct view *view)
{
    return view->totals == TOTALS_NONE ? 0 : get_totals_flags(view);
}

pk_error *build_metric_list(struct result *result, const struct result_request *request)
{
    pk_metric_list *list = (pk_metric_list *)result;
    struct arena *arena = &result->arena;
    struct snapshot *snapshot;
    TRY(profile_handle_prepare_cost_query(request->handle, request->query, 0, SNAPSHOT_CALLS_METRIC,
                                          &snapshot));
    const struct profile *profile = snapshot_get_profile(snapshot);
    if (!profile->metrics.count) {
        summary_init_without_metric(&result->summary, arena, profile);
        return nullptr;
    }
    uint32_t default_metric;
    SCOPED_ERROR(default_error) = select_metric(profile, nullptr, &default_metric);
    VIEW(view);
    TRY(view_init(&view, &snapshot->names,
                  &(pk_query){.metric = get_fallback_metric_name(profile)}));
    summary_init(&result->summary, arena, &view, get_metric_totals_flags(&view));
    for (uint32_t id = 0; id < profile->metrics.count; id++) {
        const struct metric *metric = &profile->metrics.at[id];
        view_set_metric(&view, id);
        VEC_PUSH(arena, list->metrics,
                 {.name = profile_get_text(profile, metric->name),
                  .alias = profile_get_text(profile, metric->alias),
                  .unit = view_unit(&view),
                  .grand_total = view.whole,
                  .totals = get_metric_totals_flags(&view),
                  .is_default = !default_error && id == default_metric});
    }
    return nullptr;
}

static pk_error *add_run_costs(pk_run_list *list, const struct result_request *request)
{
    struct arena *arena = &list->result.arena;
    VIEW(view);
    TRY(query_run_view(request->handle, request->query, &view));
    summary_init(&list->result.summary, arena, &view, 0);
    SCRATCH(scratch);
    const struct run_survey survey = run_survey_build(&view, &scratch);
    const index_vec rows = list_survey_rows(&survey, &scratch);
    struct labels labels;
    labels_init_in_arena(&labels, arena, request->handle->jobs, &view, rows.at, rows.count);
    VEC_EACH (summary, survey.runs) {
        pk_run *run = &list->runs.at[summary->run].record;
        run->total = summary->total;
        if (summary->top_row != NONE)
            run->top_function = create_row_key(&labels, summary->top_row);
        run->top_self = summary->top_cost;
        run->outlier = outlier_reason(&labels, &survey, summary);
    }
    return nullptr;
}

pk_error *build_run_list(struct result *result, const struct result_request *request)
{
    pk_run_list *list = (pk_run_list *)result;
    struct arena *arena = &result->arena;
    const struct profile *profile = &request->handle->bound.profile;
    VEC_EACH (run, profile->runs)
        VEC_PUSH(arena, list->runs,
                 {{.path = profile_get_text(profile, run->path),
                   .format = profile_get_text(profile, run->format),
                   .start_ns = run->start_ns,
                   .duration_ns = run->duration_ns,
                   .period_ns = run->period_ns,
                   .total = NAN,
                   .top_self = NAN,
                   .outlier = ""}});
    VEC_EACH (label, profile->labels) {
        struct listed_run *run = &list->runs.at[label->run];
        VEC_PUSH(arena, run->labels,
                 {profile_get_text(profile, label->key), profile_get_text(profile, label->value)});
        run->record.label_count++;
    }
    if (request->flags & PK_WITH_RUN_COSTS)
        return add_run_costs(list, request);
    summary_init_without_metric(&result->summary, arena, profile);
    return nullptr;
}

static pk_module create_module(const struct info *info, const struct module_summary *summary)
{
    const struct profile *profile = info->profile;
    const struct module *module = summary->module;
    const struct module_state state = module_state(info, summary);
    return (pk_module){.name = profile_get_text(profile, module->name),
                       .path = profile_get_text(profile, module->path),
                       .build_id = profile_get_text(profile, module->build_id),
                       .file = profile_get_text(profile, module->file),
                       .machine = profile_get_text(profile, module->machine),
                       .self = summary->cost,
                       .unresolved = summary->nameless,
                       .has_symbols = strcmp(state.symbols, "yes") == 0,
                       .has_lines = strcmp(state.lines, "yes") == 0,
                       .has_source = strcmp(state.source, "yes") == 0,
                       .rejected = profile_get_text(profile, module->rejected),
                       .advice = state.advice};
}

pk_error *build_module_list(struct result *result, const struct result_request *request)
{
    pk_module_list *list = (pk_module_list *)result;
    INFO_QUERY(state);
    TRY(info_query_init(&state, request->handle, request->query));
    if (state.info.view)
        summary_init(&result->summary, &result->arena, state.info.view, 0);
    else
        summary_init_without_metric(&result->summary, &result->arena, state.info.profile);
    SCRATCH(scratch);
    const module_summary_table modules = select_info_modules(&state.info, &scratch);
    for (uint32_t i = 0; i < limit_to_top(request->query, modules.count); i++)
        VEC_PUSH(&result->arena, list->modules, create_module(&state.info, &modules.at[i]));
    return nullptr;
}
