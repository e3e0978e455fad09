/* The metrics of time off the CPU: METRIC_OFF_CPU, METRIC_BLOCKED, METRIC_PREEMPTED, METRIC_WALL.
 */
#pragma once

#include "sample_queue.h"

enum thread_state {
    THREAD_RUNNING,
    THREAD_BLOCKED,
    THREAD_PREEMPTED,
    THREAD_OFF_CPU, /* blocked or preempted: the capture does not record which */
    THREAD_STATE_COUNT,
    THREAD_UNKNOWN = THREAD_STATE_COUNT, /* before its first record, or after its exit */
};

/* A time range that a thread spent in one state. */
struct thread_interval {
    enum thread_state state;
    uint32_t context;
    int64_t start_ns; /* NO_TIME for a sum of intervals */
    int64_t length_ns;
    const index_vec *stack; /* innermost first; nullptr or empty if it was not recorded */
    /* Unless it is 0, the callers of `stack` follow in a record that has this cookie. */
    uint64_t cookie;
    int32_t tid; /* for `defer` */
};

struct metric_pair {
    uint32_t count, amount;
};

/* Zero-initialize it, and set `queue`. */
struct wait_metrics {
    struct sample_queue *queue;
    /* Receives the samples of an interval that has a cookie, in place of the queue. */
    void (*defer)(void *context, const struct thread_interval *interval,
                  struct queued_sample sample);
    void *defer_context;
    unsigned declared_states;                       /* a bit for each */
    struct metric_pair metrics[THREAD_STATE_COUNT]; /* THREAD_RUNNING has METRIC_WALL */
    uint32_t placeholders[THREAD_STATE_COUNT];      /* the location for no stack, plus 1 */
};

/* Interns the metrics of `state`, unless they exist. */
void wait_metrics_declare(struct wait_metrics *waits, enum thread_state state);

/* Adds `interval` to the metric of its state. */
void wait_metrics_add(struct wait_metrics *waits, const struct thread_interval *interval);

static inline bool wait_metrics_has_waits(const struct wait_metrics *waits)
{
    return waits->declared_states >> THREAD_OFF_CPU & 1;
}

/* The samples that measure CPU time: each unit of `metrics.amount` is `unit_ns`. */
struct cpu_time_source {
    struct metric_pair metrics;
    int64_t unit_ns; /* 0 if there are none */
};

/* Flushes the queue, and derives the sums METRIC_OFF_CPU and METRIC_WALL. The latter requires
 * either `cpu_time` or the metrics of THREAD_RUNNING. */
void wait_metrics_finish(struct wait_metrics *waits, struct cpu_time_source cpu_time);
