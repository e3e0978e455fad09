/* Adding runs to a profile builder. Every function here applies to the current run, which is the
 * one between builder_begin_run() and builder_end_run(). */
#pragma once

#include "builder.h"

void builder_begin_run(struct profile_builder *builder, const char *path, const char *format);

/* Classifies the run by the values that it has (or retains a preset INCLUSIVE_STACKS), and applies
 * the plan's time range to it. */
void builder_end_run(struct profile_builder *builder);

static inline struct run *builder_get_run(struct profile_builder *builder)
{
    return VEC_MUTABLE(builder->profile.runs) + builder->profile.runs.count - 1;
}

void builder_add_label(struct profile_builder *builder, const char *key, const char *value);

/* Adds an item that `info` shows. */
PRINTF_LIKE(3)
void builder_add_metadata(struct profile_builder *builder, const char *key, const char *format,
                          ...);

PRINTF_LIKE(3)
void builder_add_diagnostic(struct profile_builder *builder, enum severity severity,
                            const char *format, ...);

/* Records that the capture is truncated or corrupt where `error` says, and destroys `error`, which
 * may be nullptr. */
void builder_add_corruption(struct profile_builder *builder, pk_error *error);

/* Whether a profiler lost enough samples to warrant a warning in every report. */
static inline bool is_loss_significant(double lost_count, double recorded_count)
{
    return lost_count > 0.001 * recorded_count;
}

/* The metrics of a run that samples on a timer. */
struct timer_metrics {
    uint32_t samples, cpu; /* `cpu` is NONE if the period is unknown */
    int64_t period_ns;
};

/* Interns them, and sets the run's period and default metric. `period_ns` may be 0. */
struct timer_metrics builder_add_timer_metrics(struct profile_builder *builder, int64_t period_ns);

/* The part of builder_add_value() for plans with a time range or with per-run entries. */
void builder_add_detailed_value(struct profile_builder *builder, struct column_builder *column,
                                enum dimension entry_dimension, struct entry entry,
                                int64_t time_ns);

static inline void builder_add_value(struct profile_builder *builder, struct column_builder *column,
                                     enum dimension entry_dimension, uint32_t row, int64_t value,
                                     int64_t time_ns)
{
    struct profile *profile = &builder->profile;
    if (profile->plan.has_time_range || builder_retains(builder, entry_dimension))
        builder_add_detailed_value(builder, column, entry_dimension,
                                   (struct entry){value, profile->runs.count - 1, row}, time_ns);
    else
        column_builder_add(column, &profile->arena, row, value);
}

/* Adds `value`, even if it is 0. `time_ns` is relative to the run's start, or NO_TIME. */
static inline void builder_record_sample_value(struct profile_builder *builder, uint32_t metric,
                                               uint32_t sample, int64_t value, int64_t time_ns)
{
    builder_add_value(builder, &builder->metrics.at[metric].samples, DIMENSION_RUN_SAMPLES, sample,
                      value, time_ns);
}

/* The same, but a `value` of 0 is ignored. */
static inline void builder_add_sample_value(struct profile_builder *builder, uint32_t metric,
                                            uint32_t sample, int64_t value, int64_t time_ns)
{
    if (value)
        builder_record_sample_value(builder, metric, sample, value, time_ns);
}

/* Adds `count` samples, and the time that they represent. */
static inline void builder_add_timer_samples(struct profile_builder *builder,
                                             const struct timer_metrics *timer, uint32_t sample,
                                             int64_t count, int64_t time_ns)
{
    builder_add_sample_value(builder, timer->samples, sample, count, time_ns);
    if (timer->cpu != NONE)
        builder_add_sample_value(builder, timer->cpu, sample,
                                 multiply_saturating(count, timer->period_ns), time_ns);
}

static inline void builder_add_callee_cost(struct profile_builder *builder, uint32_t metric,
                                           uint32_t sample, int64_t value)
{
    column_builder_add(&builder->metrics.at[metric].callee_costs, &builder->profile.arena, sample,
                       value);
}

static inline void builder_add_arc_value(struct profile_builder *builder, uint32_t metric,
                                         uint32_t arc, int64_t value)
{
    builder_add_value(builder, &builder->metrics.at[metric].arcs, DIMENSION_RUN_ARCS, arc, value,
                      NO_TIME);
}

static inline void builder_add_calls(struct profile_builder *builder, uint32_t arc, int64_t count)
{
    builder_add_value(builder, &builder->calls, DIMENSION_RUN_ARCS, arc, count, NO_TIME);
}

/* Whether the run has added a sample value to `metric`. */
static inline bool builder_has_sample_values(const struct profile_builder *builder, uint32_t metric)
{
    return column_builder_get_run_row_count(&builder->metrics.at[metric].samples) > 0;
}

/* Applies the plan's sampling period to all runs. Call it once, after the last run. */
void builder_apply_period(struct profile_builder *builder);
