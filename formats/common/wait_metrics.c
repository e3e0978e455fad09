#include "wait_metrics.h"

#include "event_table.h"
#include "metric_sum.h"
#include "named_frames.h"

/* A long interval is split at multiples of a power of 10, so that a timeline shows its extent and a
 * time range selects its part. */
enum { SPLIT_STEP_MIN_NS = 10'000'000, SPLIT_COUNT_MAX = 100 };

static bool is_declared(const struct wait_metrics *waits, enum thread_state state)
{
    return waits->declared_states >> state & 1;
}

void wait_metrics_declare(struct wait_metrics *waits, enum thread_state state)
{
    static const char *const names[] = {[THREAD_RUNNING] = METRIC_WALL,
                                        [THREAD_BLOCKED] = METRIC_BLOCKED,
                                        [THREAD_PREEMPTED] = METRIC_PREEMPTED,
                                        [THREAD_OFF_CPU] = METRIC_OFF_CPU};
    if (is_declared(waits, state))
        return;
    struct profile_builder *builder = waits->queue->builder;
    sample_queue_pause(waits->queue);
    const uint32_t count = intern_count_metric(builder, names[state]);
    const char *counted_by = builder_get_text(builder, builder->profile.metrics.at[count].name);
    waits->metrics[state] = (struct metric_pair){
        count, builder_intern_metric(builder, names[state], UNIT_NANOSECONDS, counted_by)};
    waits->declared_states |= 1U << state;
}

static uint32_t get_placeholder_location(struct wait_metrics *waits, enum thread_state state)
{
    static const char *const names[] = {[THREAD_RUNNING] = "[running]",
                                        [THREAD_BLOCKED] = "[blocked]",
                                        [THREAD_PREEMPTED] = "[preempted]",
                                        [THREAD_OFF_CPU] = "[off-cpu]"};
    if (!waits->placeholders[state])
        waits->placeholders[state] =
            1 + named_frame_location(waits->queue->builder, bytes_of("[scheduler]"),
                                     bytes_of(names[state]), NONE);
    return waits->placeholders[state] - 1;
}

/* The length of the part of `interval` that starts at `time_ns`, before clipping to its end. */
static int64_t get_part_length(const struct load_plan *plan, const struct thread_interval *interval,
                               int64_t time_ns)
{
    if (time_ns == NO_TIME ||
        !(plan->has_time_range || load_plan_retains(plan, DIMENSION_TIMESTAMPS)))
        return INT64_MAX;
    int64_t step_ns = SPLIT_STEP_MIN_NS;
    while (interval->length_ns / step_ns > SPLIT_COUNT_MAX)
        step_ns *= 10;
    int64_t length_ns = step_ns - time_ns % step_ns;
    const int64_t boundary_ns = time_ns < plan->from_ns ? plan->from_ns : plan->to_ns;
    return plan->has_time_range && boundary_ns > time_ns ? MIN(length_ns, boundary_ns - time_ns)
                                                         : length_ns;
}

void wait_metrics_add(struct wait_metrics *waits, const struct thread_interval *interval)
{
    wait_metrics_declare(waits,
                         interval->state == THREAD_RUNNING ? THREAD_RUNNING : THREAD_OFF_CPU);
    if (interval->state == THREAD_BLOCKED || interval->state == THREAD_PREEMPTED) {
        wait_metrics_declare(waits, THREAD_BLOCKED);
        wait_metrics_declare(waits, THREAD_PREEMPTED);
    }
    const bool has_stack = interval->stack && interval->stack->count;
    uint32_t placeholder = has_stack ? NONE : get_placeholder_location(waits, interval->state);
    const index_vec *stack = has_stack ? interval->stack : &(index_vec){&placeholder, 1};
    const struct load_plan *plan = &waits->queue->builder->profile.plan;
    const struct metric_pair metrics = waits->metrics[interval->state];
    struct queued_sample part = {interval->context, metrics.count, metrics.amount,
                                 .time_ns = interval->start_ns};
    for (int64_t rest_ns = interval->length_ns; rest_ns > 0; rest_ns -= part.amount) {
        part.amount = MIN(get_part_length(plan, interval, part.time_ns), rest_ns);
        if (interval->cookie)
            waits->defer(waits->defer_context, interval, part);
        else
            sample_queue_add(waits->queue, &part, stack);
        /* The first part that the plan retains counts the interval. */
        if (!plan->has_time_range || part.time_ns >= plan->from_ns)
            part.count_metric = NONE;
        part.time_ns = add_saturating(part.time_ns, part.amount);
    }
}

static void add_term(struct wait_metrics *waits, enum thread_state sum, struct metric_pair term,
                     int64_t factor)
{
    wait_metrics_declare(waits, sum);
    struct profile_builder *builder = waits->queue->builder;
    builder_add_metric_values(builder, waits->metrics[sum].count, term.count, 1);
    builder_add_metric_values(builder, waits->metrics[sum].amount, term.amount, factor);
}

void wait_metrics_finish(struct wait_metrics *waits, struct cpu_time_source cpu_time)
{
    sample_queue_flush(waits->queue);
    if (!wait_metrics_has_waits(waits))
        return;
    if (is_declared(waits, THREAD_BLOCKED)) {
        add_term(waits, THREAD_OFF_CPU, waits->metrics[THREAD_BLOCKED], 1);
        add_term(waits, THREAD_OFF_CPU, waits->metrics[THREAD_PREEMPTED], 1);
    }
    if (cpu_time.unit_ns)
        add_term(waits, THREAD_RUNNING, cpu_time.metrics, cpu_time.unit_ns);
    if (is_declared(waits, THREAD_RUNNING))
        add_term(waits, THREAD_RUNNING, waits->metrics[THREAD_OFF_CPU], 1);
}
