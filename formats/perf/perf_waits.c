#include "perf_waits.h"

#include "scan.h"

struct switch_layout perf_find_switch_layout(const struct tracepoint_format *format)
{
    return (struct switch_layout){tracepoint_find_field(format, "prev_pid"),
                                  tracepoint_find_field(format, "prev_state"),
                                  tracepoint_find_field(format, "next_pid")};
}

/* For a capture without the format: the mainline layout, which depends on the size of `long`. */
static struct switch_layout infer_layout(size_t raw_size)
{
    const uint32_t long_size = raw_size == 60 ? 4 : raw_size == 68 ? 8 : 0;
    if (!long_size)
        return (struct switch_layout){};
    return (struct switch_layout){
        {.offset = 24, 4}, {.offset = 32, long_size}, {.offset = 48 + long_size, 4}};
}

struct switch_fields perf_decode_switch(struct switch_layout layout, bool big_endian,
                                        struct perf_sample *sample)
{
    /* The bit that marks preemption varies by kernel, but is always above these. */
    enum { STATE_MASK = 0xff, STATE_EXITED = 0x30 };
    if (!layout.previous_state.size)
        layout = infer_layout(sample->raw.size);
    uint64_t tid, state, next_tid;
    if (!tracepoint_read_number(layout.previous_tid, sample->raw, big_endian, &tid) ||
        !tracepoint_read_number(layout.previous_state, sample->raw, big_endian, &state) ||
        !tracepoint_read_number(layout.next_tid, sample->raw, big_endian, &next_tid))
        return (struct switch_fields){THREAD_OFF_CPU, -1};
    if (sample->tid < 0)
        sample->tid = (int32_t)tid;
    /* In a container, the fields have the ids of another pid namespace. */
    return (struct switch_fields){state & STATE_EXITED ? THREAD_UNKNOWN
                                  : state & STATE_MASK ? THREAD_BLOCKED
                                                       : THREAD_PREEMPTED,
                                  sample->tid == (int32_t)tid ? (int32_t)next_tid : -1};
}

void perf_select_wait_metric(const struct scheduler *scheduler, const struct event_table *table,
                             uint32_t default_event, bool has_wait_samples)
{
    const struct wait_metrics *waits = &scheduler->waits;
    if (!wait_metrics_has_waits(waits))
        return;
    struct profile_builder *builder = waits->queue->builder;
    const uint32_t off_cpu = waits->metrics[THREAD_OFF_CPU].amount;
    if (has_wait_samples)
        builder_set_metric_alias(builder, off_cpu,
                                 builder_intern_string(builder, PERF_OFF_CPU_EVENT));
    const struct logical_event *event =
        default_event == NONE ? nullptr : &table->events.at[default_event];
    if ((!event || !event->sample_count || (event->description.flags & EVENT_IS_SWITCH)) &&
        (has_wait_samples || scheduler_has_exact_waits(scheduler)))
        builder_get_run(builder)->default_metric = off_cpu;
}

bool perf_kernel_reports_preemption(struct bytes release)
{
    uint64_t major, minor;
    return !scan_decimal(&release, &major) || !scan_literal(&release, ".") ||
           !scan_decimal(&release, &minor) || major > 4 || (major == 4 && minor >= 17);
}

bool perf_unpack_off_cpu_sample(struct perf_sample *sample, bool big_endian)
{
    if (!sample->raw.size)
        return true;
    struct cursor in = {.data = sample->raw, .big_endian = big_endian};
    sample->pid = (int32_t)cursor_u32(&in, "pid");
    sample->tid = (int32_t)cursor_u32(&in, "tid");
    sample->period = cursor_uint(&in, 8, "period");
    sample->chain = cursor_array(&in, cursor_uint(&in, 8, "depth"), 8, "chain");
    sample->mode = PERF_RECORD_MISC_USER;
    sample->ip = sample->chain.size >= 16 ? load_uint(sample->chain.start + 8, 8, big_endian) : 0;
    sample->registers = sample->stack = sample->calls = (struct bytes){};
    return !in.failed;
}
