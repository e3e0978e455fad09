/* From context switches, taken in time order, to off-CPU time, the run state of each thread and the
 * activity of each core. Times count from the start of the run, and thread 0 is the idle task. */
#pragma once

#include "core_activity.h"
#include "wait_metrics.h"

/* A thread leaves a CPU. One switch may be reported by several sources, which are then combined. */
struct switch_out {
    int32_t tid, cpu;
    int64_t time_ns;
    enum thread_state state; /* THREAD_UNKNOWN if the thread has exited */
    uint32_t source;         /* any number; a source reports each switch once */
    /* As in struct thread_interval. */
    uint32_t context;
    const index_vec *stack;
    uint64_t cookie;
};

struct state_change {
    int64_t time_ns;
    enum thread_state state;
};

struct scheduled_thread {
    int32_t tid;
    /* Not part of the key. */
    int32_t cpu;
    enum thread_state state;
    bool has_exited;
    int64_t since_ns, running_ns;
    VEC(struct state_change) history;
    /* Of its last switch. */
    uint32_t context;
    uint64_t sources; /* a bit for each, modulo 64 */
    uint64_t cookie;
    index_vec stack;
};

/* The thread that was last switched to on a core. */
struct scheduled_core {
    int32_t tid; /* negative if there is none */
    bool has_idled;
    int64_t since_ns;
};

/* Initialize it with scheduler_init(). */
struct scheduler {
    struct arena *arena;
    struct wait_metrics waits;
    struct core_activity activity;
    bool retains_counters;
    bool adds_waits;   /* false if the capture has its own records of waits */
    bool has_cpu_time; /* the reader has samples that measure it */
    TABLE(struct scheduled_thread) threads;
    VEC(struct scheduled_core) cores;           /* by CPU */
    int32_t running_tids[256];                  /* a cache, by the low bits of a tid */
    uint32_t recent_threads[256];               /* likewise: indexes of `threads` */
    int64_t recorded_wait_ns, inferred_wait_ns; /* by how the end of each wait is known */
};

void scheduler_init(struct scheduler *scheduler, struct arena *arena, struct sample_queue *queue);

void scheduler_switch_out(struct scheduler *scheduler, const struct switch_out *change);

/* Thread `tid` enters `cpu`, which may be -1. Unless `is_traced`, the capture may lack the other
 * records of that thread. */
void scheduler_switch_in(struct scheduler *scheduler, int32_t tid, int32_t cpu, int64_t time_ns,
                         bool is_traced);

/* The thread that last entered `cpu` and has not left it; negative if there is none. */
int32_t scheduler_get_current_thread(const struct scheduler *scheduler, int32_t cpu);

/* The part of scheduler_observe_thread() for a thread that may not be known to run. */
void scheduler_resume_thread(struct scheduler *scheduler, int32_t tid, int32_t cpu, int64_t time_ns,
                             bool is_timer);

/* A sample shows that thread `tid` runs. `is_timer` is whether a clock event took it. */
static inline void scheduler_observe_thread(struct scheduler *scheduler, int32_t tid, int32_t cpu,
                                            int64_t time_ns, bool is_timer)
{
    if (scheduler->running_tids[(uint32_t)tid % ARRAY_SIZE(scheduler->running_tids)] != tid)
        scheduler_resume_thread(scheduler, tid, cpu, time_ns, is_timer);
}

/* Later records of `tid` are ignored, until scheduler_reuse_tid(). */
void scheduler_exit_thread(struct scheduler *scheduler, int32_t tid, int64_t time_ns);
void scheduler_reuse_tid(struct scheduler *scheduler, int32_t tid);

/* Whether most off-CPU time is from waits whose end the capture records. */
static inline bool scheduler_has_exact_waits(const struct scheduler *scheduler)
{
    return scheduler->inferred_wait_ns <= scheduler->recorded_wait_ns / 20;
}

/* After the last sample, once the run has its duration: flushes the queue, and adds the metrics,
 * counters and diagnostics. */
void scheduler_finish(struct scheduler *scheduler, struct cpu_time_source cpu_time);
