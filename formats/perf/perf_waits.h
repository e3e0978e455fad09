/* Decoding the samples and records that describe context switches and waits. */
#pragma once

#include "perf_event_identity.h"
#include "scheduler.h"
#include "tracepoint_format.h"

/* The fields of the tracepoint sched_switch. */
struct switch_layout {
    struct tracepoint_field previous_tid, previous_state, next_tid;
};

struct switch_layout perf_find_switch_layout(const struct tracepoint_format *format);

/* What a sample of a context switch says. */
struct switch_fields {
    enum thread_state state; /* of the thread that leaves the CPU */
    int32_t next_tid;        /* -1 if it is unknown */
};

/* Sets the thread of `sample` if it has none. */
struct switch_fields perf_decode_switch(struct switch_layout layout, bool big_endian,
                                        struct perf_sample *sample);

/* After scheduler_finish(): makes METRIC_OFF_CPU the run's default metric if it is reliable, and
 * `default_event` has no samples or only those of context switches. */
void perf_select_wait_metric(const struct scheduler *scheduler, const struct event_table *table,
                             uint32_t default_event, bool has_wait_samples);

/* Whether a SWITCH record of kernel `release`, such as "4.14.2", distinguishes preemption. */
bool perf_kernel_reports_preemption(struct bytes release);

/* A sample of `perf record --off-cpu` has its thread, period and stack in its raw data in the newer
 * layout. Moves them to their fields. Returns false if the data is truncated. */
bool perf_unpack_off_cpu_sample(struct perf_sample *sample, bool big_endian);
