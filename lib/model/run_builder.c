#include "run_builder.h"

#include "counter_series.h"

void builder_begin_run(struct profile_builder *builder, const char *path, const char *format)
{
    VEC_PUSH(&builder->profile.arena, builder->profile.runs,
             {.path = builder_intern_string(builder, path),
              .format = builder_intern_string(builder, format),
              .store_id = -1,
              .from_ns = INT64_MIN,
              .to_ns = INT64_MAX,
              .default_metric = NONE});
    builder->run_has_timed_values = builder->run_has_untimed_values = false;
}

static struct run_attribute create_attribute(struct profile_builder *builder, const char *key,
                                             const char *value)
{
    string_id key_id = builder_intern_string(builder, key);
    return (struct run_attribute){builder->profile.runs.count - 1, key_id,
                                  builder_intern_string(builder, value)};
}

void builder_add_label(struct profile_builder *builder, const char *key, const char *value)
{
    VEC_PUSH(&builder->profile.arena, builder->profile.labels,
             create_attribute(builder, key, value));
}

void builder_add_metadata(struct profile_builder *builder, const char *key, const char *format, ...)
{
    SCRATCH(scratch);
    const char *value = FORMAT_ARGUMENTS(&scratch, format);
    VEC_PUSH(&builder->profile.arena, builder->profile.metadata,
             create_attribute(builder, key, value));
}

void builder_add_diagnostic(struct profile_builder *builder, enum severity severity,
                            const char *format, ...)
{
    SCRATCH(scratch);
    string_id text = builder_intern_string(builder, FORMAT_ARGUMENTS(&scratch, format));
    VEC_PUSH(&builder->profile.arena, builder->profile.diagnostics,
             {text, severity, builder->profile.runs.count - 1, NONE});
}

void builder_add_corruption(struct profile_builder *builder, pk_error *error)
{
    SCOPED_ERROR(owned_error) = error;
    if (owned_error)
        builder_add_diagnostic(builder, SEVERITY_CORRUPTION, "%s", pk_error_message(owned_error));
}

struct timer_metrics builder_add_timer_metrics(struct profile_builder *builder, int64_t period_ns)
{
    struct timer_metrics timer = {
        builder_intern_metric(builder, METRIC_SAMPLES, UNIT_COUNT, METRIC_SAMPLES), NONE,
        period_ns};
    if (period_ns > 0)
        timer.cpu = builder_intern_metric(builder, METRIC_CPU, UNIT_NANOSECONDS, METRIC_SAMPLES);
    struct run *run = builder_get_run(builder);
    run->period_ns = MAX(period_ns, 0);
    run->default_metric = period_ns > 0 ? timer.cpu : timer.samples;
    return timer;
}

void builder_add_detailed_value(struct profile_builder *builder, struct column_builder *column,
                                enum dimension entry_dimension, struct entry entry, int64_t time_ns)
{
    const struct load_plan *plan = &builder->profile.plan;
    if (plan->has_time_range) {
        *(time_ns == NO_TIME ? &builder->run_has_untimed_values : &builder->run_has_timed_values) =
            true;
        if (time_ns == NO_TIME || time_ns < plan->from_ns || time_ns >= plan->to_ns)
            return;
    }
    column_builder_add(column, &builder->profile.arena, entry.row, entry.value);
    if (builder_retains(builder, DIMENSION_SAMPLE_LOGS) && entry_dimension == DIMENSION_RUN_SAMPLES)
        column_builder_log_entry(column, &builder->profile.arena, entry, time_ns);
    else if (builder_retains(builder, entry_dimension))
        column_builder_add_entry(column, &builder->profile.arena, entry,
                                 builder_retains(builder, DIMENSION_TIMESTAMPS) ? time_ns
                                                                                : NO_TIME);
}

typedef bool row_predicate(const struct profile *profile, uint32_t row);

static inline bool run_has_row(const struct profile_builder *builder,
                               const struct column_builder *column, row_predicate *predicate)
{
    for (uint32_t i = 0; i < column_builder_get_run_row_count(column); i++) {
        uint32_t row = column_builder_get_run_row(column, i);
        if (row != NONE && (!predicate || predicate(&builder->profile, row)))
            return true;
    }
    return false;
}

static bool sample_has_caller(const struct profile *profile, uint32_t row)
{
    return profile->stacks.at[profile->samples.at[row].stack].parent != NONE;
}

static bool sample_has_thread(const struct profile *profile, uint32_t row)
{
    return context_identifies_thread(&profile->contexts.at[profile->samples.at[row].context]);
}

static bool sample_has_cpu(const struct profile *profile, uint32_t row)
{
    return profile->contexts.at[profile->samples.at[row].context].cpu >= 0;
}

static bool arc_has_caller(const struct profile *profile, uint32_t row)
{
    return profile->arcs.at[row].caller != NONE;
}

static void classify_run(const struct profile_builder *builder, struct run *run)
{
    const struct profile *profile = &builder->profile;
    /* These tests spare a flat profile a pass over its samples. */
    bool may_have_stacks = builder->stacks.node_index.count > 0;
    bool may_have_threads =
        profile->contexts.count > 1 ||
        (profile->contexts.count && context_identifies_thread(profile->contexts.at));
    bool may_have_cpus = builder_retains(builder, DIMENSION_THREADS) && profile->contexts.count &&
                         (profile->contexts.count > 1 || profile->contexts.at->cpu >= 0);
    bool has_cpus = false, has_samples = false,
         has_stacks = run->inclusive_method == INCLUSIVE_STACKS, has_threads = false,
         has_arc_costs = false;
    VEC_EACH (metric, builder->metrics) {
        const struct column_builder *samples = &metric->samples;
        has_samples = has_samples || run_has_row(builder, samples, nullptr);
        has_stacks =
            has_stacks || (may_have_stacks && run_has_row(builder, samples, sample_has_caller));
        has_threads =
            has_threads || (may_have_threads && run_has_row(builder, samples, sample_has_thread));
        has_cpus = has_cpus || (may_have_cpus && run_has_row(builder, samples, sample_has_cpu));
        has_arc_costs = has_arc_costs || run_has_row(builder, &metric->arcs, nullptr);
    }
    bool counts_calls = run_has_row(builder, &builder->calls, nullptr);
    run->inclusive_method = has_stacks      ? INCLUSIVE_STACKS
                            : has_arc_costs ? INCLUSIVE_ARC_COSTS
                            : run_has_row(builder, &builder->calls, arc_has_caller)
                                ? INCLUSIVE_ESTIMATE
                                : INCLUSIVE_NONE;
    run->flags |= (has_samples || has_arc_costs || counts_calls ? RUN_HAS_VALUES : 0U) |
                  (counts_calls ? RUN_COUNTS_CALLS : 0U) | (has_threads ? RUN_HAS_THREADS : 0U) |
                  (has_cpus ? RUN_HAS_CPUS : 0U);
}

static void apply_time_range(struct profile_builder *builder, struct run *run)
{
    struct profile *profile = &builder->profile;
    const struct load_plan *plan = &profile->plan;
    const uint32_t run_id = profile->runs.count - 1;
    if (builder->run_has_untimed_values && !builder->run_has_timed_values)
        run->flags |= RUN_LACKS_TIMESTAMPS;
    run->from_ns = MAX(run->from_ns, plan->from_ns);
    run->to_ns = MIN(run->to_ns, plan->to_ns);
    struct counter *counters = VEC_MUTABLE(profile->counters);
    for (uint32_t end = profile->counters.count; end && counters[end - 1].run == run_id; end--)
        counter_clip(&counters[end - 1], plan->from_ns, plan->to_ns, run->duration_ns);
    run->duration_ns = MIN(run->duration_ns, MAX(plan->to_ns, 0));

    struct marker *markers = VEC_MUTABLE(profile->markers);
    uint32_t retained_count = profile->markers.count;
    while (retained_count && markers[retained_count - 1].run == run_id)
        retained_count--;
    for (uint32_t id = retained_count; id < profile->markers.count; id++)
        if (markers[id].time_ns < plan->to_ns &&
            add_saturating(markers[id].time_ns, markers[id].duration_ns) >= plan->from_ns)
            markers[retained_count++] = markers[id];
    profile->markers.count = retained_count;
}

void builder_end_run(struct profile_builder *builder)
{
    struct arena *arena = &builder->profile.arena;
    struct run *run = builder_get_run(builder);
    classify_run(builder, run);
    unsigned run_class = run_get_class(run);
    if (run->flags & RUN_HAS_VALUES)
        builder->profile.run_classes |= 1U << run_class;
    VEC_EACH (metric, builder->metrics) {
        column_builder_end_run(&metric->samples, arena, run_class);
        column_builder_end_run(&metric->arcs, arena, run_class);
        column_builder_end_run(&metric->callee_costs, arena, run_class);
    }
    column_builder_end_run(&builder->calls, arena, run_class);
    if (builder->profile.plan.has_time_range)
        apply_time_range(builder, run);
}

void builder_apply_period(struct profile_builder *builder)
{
    struct profile *profile = &builder->profile;
    const int64_t period_ns = profile->plan.period_ns;
    uint32_t samples = profile_find_metric(profile, METRIC_SAMPLES);
    if (!period_ns || samples == NONE)
        return;
    uint32_t cpu = builder_intern_metric(builder, METRIC_CPU, UNIT_NANOSECONDS, METRIC_SAMPLES);
    struct metric_builder *times = &builder->metrics.at[cpu];
    const struct metric_builder *counts = &builder->metrics.at[samples];
    column_builder_assign_scaled(&times->samples, &profile->arena, &counts->samples, period_ns);
    column_builder_assign_scaled(&times->callee_costs, &profile->arena, &counts->callee_costs,
                                 period_ns);
    column_builder_assign_scaled(&times->arcs, &profile->arena, &counts->arcs, period_ns);
    for (uint32_t id = 0; id < profile->runs.count; id++) {
        struct run *run = VEC_MUTABLE(profile->runs) + id;
        if (run->default_metric == NONE || profile->metrics.at[run->default_metric].counted_by !=
                                               profile->metrics.at[samples].name)
            continue;
        run->period_ns = period_ns;
        run->default_metric = cpu;
    }
}
