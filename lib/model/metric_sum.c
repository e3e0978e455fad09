#include "metric_sum.h"

#include "run_range.h"

static bool is_idle_sample(const struct profile *profile, uint32_t sample)
{
    uint32_t location = profile->stacks.at[profile->samples.at[sample].stack].location;
    return profile->modules.at[profile->locations.at[location].module].kind == MODULE_IDLE;
}

/* The source values have passed the plan's time range, which is therefore not applied again. */
static void add_value(struct profile_builder *builder, struct column_builder *target,
                      struct logged_sample sample, int64_t factor)
{
    struct profile *profile = &builder->profile;
    if (is_idle_sample(profile, sample.row))
        return;
    const struct entry entry = {multiply_saturating(sample.value, factor), profile->runs.count - 1,
                                sample.row};
    column_builder_add(target, &profile->arena, entry.row, entry.value);
    if (builder_retains(builder, DIMENSION_SAMPLE_LOGS))
        column_builder_log_entry(target, &profile->arena, entry, sample.time_ns);
    else if (builder_retains(builder, DIMENSION_RUN_SAMPLES))
        column_builder_add_entry(target, &profile->arena, entry, sample.time_ns);
}

void builder_add_metric_values(struct profile_builder *builder, uint32_t target, uint32_t source,
                               int64_t factor)
{
    struct column_builder *sum = &builder->metrics.at[target].samples;
    const struct column_builder *term = &builder->metrics.at[source].samples;
    const struct column *column = &term->column;
    if (term->is_logging) {
        const struct sample_log *log = &column->logs.at[column->logs.count - 1];
        struct sample_log_reader reader = sample_log_create_reader(log);
        for (uint32_t i = 0; i < log->count; i++)
            add_value(builder, sum, sample_log_read_next(&reader), factor);
    } else if (builder_retains(builder, DIMENSION_RUN_SAMPLES)) {
        VEC_EACH_OF_RUN (entry, column->entries, builder->profile.runs.count - 1) {
            int64_t time_ns = column_get_time(column, (uint32_t)(entry - column->entries.at));
            add_value(builder, sum, (struct logged_sample){entry->value, time_ns, entry->row},
                      factor);
        }
    } else {
        for (uint32_t i = 0; i < column_builder_get_run_row_count(term); i++) {
            uint32_t row = column_builder_get_run_row(term, i);
            if (row != NONE)
                add_value(builder, sum,
                          (struct logged_sample){term->run_values.at[row], NO_TIME, row}, factor);
        }
    }
}
