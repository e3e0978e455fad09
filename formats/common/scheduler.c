#include "scheduler.h"

#include "counter_series.h"
#include "sort.h"

/* A switch is reported before it is complete, so a non-maskable interrupt or a tracepoint can still
 * sample the old thread for this long. A timer cannot, since interrupts are disabled. */
enum { SWITCH_DURATION_MAX_NS = 100'000 };

/* The `tid` of a core before its first switch. */
enum { CORE_UNSEEN = -2 };

void scheduler_init(struct scheduler *scheduler, struct arena *arena, struct sample_queue *queue)
{
    *scheduler =
        (struct scheduler){arena,
                           {queue},
                           {arena},
                           .retains_counters = builder_retains(queue->builder, DIMENSION_COUNTERS),
                           .adds_waits = builder_retains(queue->builder, DIMENSION_STACKS)};
}

static inline struct scheduled_thread *find_thread(struct scheduler *scheduler, int32_t tid)
{
    uint32_t *id =
        &scheduler->recent_threads[(uint32_t)tid % ARRAY_SIZE(scheduler->recent_threads)];
    if (*id >= scheduler->threads.count || scheduler->threads.at[*id].tid != tid)
        *id = TABLE_FIND(scheduler->threads, &tid, sizeof tid);
    return *id == NONE ? nullptr : &scheduler->threads.at[*id];
}

static struct scheduled_thread *intern_thread(struct scheduler *scheduler, int32_t tid)
{
    struct scheduled_thread *known = find_thread(scheduler, tid);
    if (known)
        return known;
    struct scheduled_thread thread = {tid, -1, THREAD_UNKNOWN, .context = NONE};
    uint32_t id = TABLE_INTERN(scheduler->arena, scheduler->threads, &thread, sizeof tid);
    return &scheduler->threads.at[id];
}

/* Returns nullptr for an unknown CPU. */
static struct scheduled_core *find_core(struct scheduler *scheduler, int32_t cpu)
{
    if ((uint32_t)cpu >= CPU_COUNT_MAX)
        return nullptr;
    while (scheduler->cores.count <= (uint32_t)cpu)
        VEC_PUSH(scheduler->arena, scheduler->cores, {CORE_UNSEEN});
    return &scheduler->cores.at[cpu];
}

static bool is_waiting(const struct scheduled_thread *thread)
{
    return thread->state != THREAD_RUNNING && thread->state != THREAD_UNKNOWN;
}

static bool retains_history(const struct scheduler *scheduler)
{
    return scheduler->retains_counters || !scheduler->has_cpu_time;
}

static void set_state(struct scheduler *scheduler, struct scheduled_thread *thread,
                      enum thread_state state, int64_t time_ns)
{
    time_ns = MAX(time_ns, thread->since_ns);
    if (thread->state == THREAD_RUNNING) {
        thread->running_ns += time_ns - thread->since_ns;
        if (scheduler->retains_counters && !scheduler->has_cpu_time)
            core_activity_add_range(&scheduler->activity, thread->cpu, ACTIVITY_BUSY,
                                    thread->since_ns, time_ns);
    }
    if (retains_history(scheduler)) {
        thread->history.count -= thread->history.count && time_ns == thread->since_ns;
        VEC_PUSH(scheduler->arena, thread->history, {time_ns, state});
    }
    thread->state = state;
    thread->since_ns = time_ns;
    scheduler->running_tids[(uint32_t)thread->tid % ARRAY_SIZE(scheduler->running_tids)] =
        state == THREAD_RUNNING ? thread->tid : 0;
}

/* `total_ns` receives the length of the wait that this ends. */
static void start_running(struct scheduler *scheduler, struct scheduled_thread *thread, int32_t cpu,
                          int64_t time_ns, int64_t *total_ns)
{
    if (thread->has_exited)
        return;
    if (is_waiting(thread) && time_ns > thread->since_ns) {
        const struct thread_interval wait = {
            thread->state,  thread->context, thread->since_ns, time_ns - thread->since_ns,
            &thread->stack, thread->cookie,  thread->tid};
        *total_ns = add_saturating(*total_ns, wait.length_ns);
        if (scheduler->adds_waits)
            wait_metrics_add(&scheduler->waits, &wait);
    }
    set_state(scheduler, thread, THREAD_RUNNING, time_ns);
    thread->cpu = cpu;
}

static void leave_core(struct scheduler *scheduler, struct scheduled_core *core,
                       const struct switch_out *change)
{
    if (change->tid == 0 && (core->tid == 0 || core->tid == CORE_UNSEEN)) {
        core->has_idled = true;
        if (scheduler->retains_counters)
            core_activity_add_range(&scheduler->activity, change->cpu, ACTIVITY_IDLE,
                                    core->since_ns, change->time_ns);
    } else if (core->tid == change->tid) {
        struct scheduled_thread *thread = intern_thread(scheduler, change->tid);
        if (thread->state == THREAD_UNKNOWN)
            start_running(scheduler, thread, change->cpu, core->since_ns,
                          &scheduler->recorded_wait_ns);
    }
    core->tid = -1;
}

void scheduler_switch_out(struct scheduler *scheduler, const struct switch_out *change)
{
    if (change->time_ns < 0 || change->tid < 0)
        return;
    struct scheduled_thread *thread = change->tid ? intern_thread(scheduler, change->tid) : nullptr;
    const uint64_t source = (uint64_t)1 << change->source % 64;
    const bool is_repeated = thread && is_waiting(thread) && !(thread->sources & source);
    struct scheduled_core *core = find_core(scheduler, change->cpu);
    if (core && !is_repeated)
        leave_core(scheduler, core, change);
    if (!thread || thread->has_exited)
        return;
    if (!is_repeated) {
        if (is_waiting(thread))
            start_running(scheduler, thread, change->cpu, change->time_ns,
                          &scheduler->inferred_wait_ns);
        set_state(scheduler, thread, change->state, change->time_ns);
        thread->sources = thread->cookie = thread->stack.count = 0;
    } else if (thread->state == THREAD_OFF_CPU) {
        set_state(scheduler, thread, change->state, thread->since_ns);
    }
    thread->sources |= source;
    const uint32_t depth = change->stack ? change->stack->count : 0;
    if (!is_repeated || depth > thread->stack.count) {
        thread->context = change->context;
        thread->cookie = change->cookie;
        thread->stack.count = 0;
        if (depth)
            VEC_APPEND(scheduler->arena, thread->stack, change->stack->at, depth);
    }
}

void scheduler_switch_in(struct scheduler *scheduler, int32_t tid, int32_t cpu, int64_t time_ns,
                         bool is_traced)
{
    if (time_ns < 0 || tid < 0)
        return;
    struct scheduled_core *core = find_core(scheduler, cpu);
    if (core)
        *core = (struct scheduled_core){tid, core->has_idled, time_ns};
    struct scheduled_thread *thread = !tid        ? nullptr
                                      : is_traced ? intern_thread(scheduler, tid)
                                                  : find_thread(scheduler, tid);
    if (thread && thread->state != THREAD_RUNNING)
        start_running(scheduler, thread, cpu, time_ns, &scheduler->recorded_wait_ns);
}

int32_t scheduler_get_current_thread(const struct scheduler *scheduler, int32_t cpu)
{
    return (uint32_t)cpu < scheduler->cores.count ? scheduler->cores.at[cpu].tid : -1;
}

void scheduler_resume_thread(struct scheduler *scheduler, int32_t tid, int32_t cpu, int64_t time_ns,
                             bool is_timer)
{
    if (time_ns < 0 || tid <= 0)
        return;
    struct scheduled_thread *thread = intern_thread(scheduler, tid);
    if (thread->state == THREAD_RUNNING)
        scheduler->running_tids[(uint32_t)tid % ARRAY_SIZE(scheduler->running_tids)] = tid;
    else if (is_timer || !is_waiting(thread) || time_ns - thread->since_ns > SWITCH_DURATION_MAX_NS)
        start_running(scheduler, thread, cpu, time_ns, &scheduler->inferred_wait_ns);
}

void scheduler_exit_thread(struct scheduler *scheduler, int32_t tid, int64_t time_ns)
{
    struct scheduled_thread *thread = find_thread(scheduler, tid);
    if (!thread)
        return;
    set_state(scheduler, thread, THREAD_UNKNOWN, time_ns);
    thread->has_exited = true;
}

void scheduler_reuse_tid(struct scheduler *scheduler, int32_t tid)
{
    struct scheduled_thread *thread = find_thread(scheduler, tid);
    if (thread)
        thread->has_exited = false;
}

/* Without samples, the time on the CPU has no stacks. */
static void add_running_intervals(struct scheduler *scheduler,
                                  const struct scheduled_thread *thread)
{
    const struct state_change *changes = thread->history.at;
    for (uint32_t i = 0; thread->context != NONE && i + 1 < thread->history.count; i++)
        if (changes[i].state == THREAD_RUNNING)
            wait_metrics_add(
                &scheduler->waits,
                &(struct thread_interval){THREAD_RUNNING, thread->context, changes[i].time_ns,
                                          changes[i + 1].time_ns - changes[i].time_ns});
}

static void add_state_counters(struct profile_builder *builder,
                               const struct scheduled_thread *thread)
{
    static const char *const names[] = {[THREAD_RUNNING] = "Thread State: Running",
                                        [THREAD_BLOCKED] = "Thread State: Blocked",
                                        [THREAD_PREEMPTED] = "Thread State: Preempted",
                                        [THREAD_OFF_CPU] = "Thread State: Off-CPU"};
    unsigned states = 0;
    VEC_EACH (change, thread->history)
        states |= 1U << change->state;
    for (enum thread_state state = 0; state < THREAD_STATE_COUNT; state++) {
        if (!(states >> state & 1))
            continue;
        struct counter *counter = builder_add_counter(builder, names[state], UNIT_TIME_SHARE,
                                                      COUNTER_LEVEL, -1, thread->tid);
        VEC_EACH (change, thread->history) {
            const double level = change->state == state;
            if (!counter->points.count ||
                counter->points.at[counter->points.count - 1].value != level)
                VEC_PUSH(&builder->profile.arena, counter->points, {change->time_ns, level});
        }
    }
}

/* The threads that ran longest come first, since reports limit the number of counters. */
static void add_thread_counters(const struct scheduler *scheduler, struct profile_builder *builder)
{
    SCRATCH(scratch);
    keyed_vec order = {};
    for (uint32_t id = 0; id < scheduler->threads.count; id++)
        if (scheduler->threads.at[id].sources)
            VEC_PUSH(&scratch, order, {~(uint64_t)scheduler->threads.at[id].running_ns, id});
    sort_keyed(order.at, order.count);
    VEC_EACH (item, order)
        add_state_counters(builder, &scheduler->threads.at[item->id]);
}

static void add_diagnostics(const struct scheduler *scheduler, struct profile_builder *builder,
                            uint32_t unfinished_count)
{
    if (!scheduler->adds_waits)
        return;
    if (!scheduler_has_exact_waits(scheduler))
        builder_add_diagnostic(
            builder, scheduler->has_cpu_time ? SEVERITY_DETAIL : SEVERITY_HEADER,
            "off-cpu is an upper bound: the capture does not record when a thread resumes, so a "
            "wait lasts until the thread's next sample. With perf, add --switch-events");
    if (unfinished_count)
        builder_add_metadata(builder, "unfinished waits",
                             "%" PRIu32 ", which off-cpu and wall omit", unfinished_count);
}

void scheduler_finish(struct scheduler *scheduler, struct cpu_time_source cpu_time)
{
    struct profile_builder *builder = scheduler->waits.queue->builder;
    const int64_t end_ns = builder_get_run(builder)->duration_ns;
    const bool lacks_cpu_samples = !scheduler->has_cpu_time && scheduler->adds_waits &&
                                   wait_metrics_has_waits(&scheduler->waits);
    if (lacks_cpu_samples)
        wait_metrics_declare(&scheduler->waits, THREAD_RUNNING);
    uint32_t unfinished_count = 0;
    VEC_EACH (thread, scheduler->threads) {
        unfinished_count += is_waiting(thread);
        if (thread->state == THREAD_RUNNING)
            set_state(scheduler, thread, THREAD_UNKNOWN, end_ns);
        if (lacks_cpu_samples)
            add_running_intervals(scheduler, thread);
    }
    wait_metrics_finish(&scheduler->waits, cpu_time);
    add_diagnostics(scheduler, builder, unfinished_count);
    if (!scheduler->retains_counters)
        return;
    for (int32_t cpu = 0; (uint32_t)cpu < scheduler->cores.count; cpu++) {
        const struct scheduled_core *core = &scheduler->cores.at[cpu];
        if (core->has_idled && core->tid == 0)
            core_activity_add_range(&scheduler->activity, cpu, ACTIVITY_IDLE, core->since_ns,
                                    end_ns);
    }
    if (!scheduler->has_cpu_time && !scheduler_has_exact_waits(scheduler))
        return;
    core_activity_finish(&scheduler->activity, builder, end_ns);
    add_thread_counters(scheduler, builder);
}
