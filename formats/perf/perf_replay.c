#include "perf_replay.h"

#include "perf_record_kinds.h"
#include "perf_running_kernel.h"

enum { MISC_SWITCH_OUT = 0x2000, MISC_PREEMPTED = 0x4000, MISC_FILTERED = 0x8000 };

/* The source of a switch that a SWITCH record reports. Those of samples follow it. */
enum { SOURCE_SWITCH_RECORD };

/* Retains `sample` until the record with `cookie` gives the rest of its stack. */
static void defer_sample(struct perf_replay *replay, int32_t tid, struct queued_sample sample,
                         const index_vec *locations, uint64_t cookie, bool is_in_user_code)
{
    uint32_t *slot = map_slot(&replay->arena, &replay->deferred, (uint32_t)tid);
    struct perf_waiting waiting = {sample, .earlier = *slot, cookie,
                                   is_in_user_code && locations->count};
    VEC_APPEND(&replay->arena, waiting.locations, locations->at, locations->count);
    *slot = replay->waiting.count;
    VEC_PUSH(&replay->arena, replay->waiting, waiting);
}

static void defer_wait(void *replay, const struct thread_interval *wait,
                       struct queued_sample sample)
{
    defer_sample(replay, wait->tid, sample, wait->stack, wait->cookie, false);
}

void perf_replay_init(struct perf_replay *replay, struct profile_builder *builder,
                      const struct read_options *options)
{
    *replay = (struct perf_replay){.queue = {builder, options->jobs},
                                   .builder = builder,
                                   .census = {&replay->arena},
                                   .merges_threads = !builder_retains(builder, DIMENSION_THREADS),
                                   .skips_stacks = !builder_retains(builder, DIMENSION_STACKS),
                                   .retains_labels = builder_retains(builder, DIMENSION_TAGS),
                                   .stream_cpu = -1};
    perf_tasks_init(&replay->tasks, &replay->arena, builder);
    replay->stacker = (struct perf_stacker){&replay->tasks, &replay->events, {options->unwinder}};
    perf_roles_init(&replay->roles, &replay->arena, &replay->events);
    replay->roles.separates_pmus = perf_metric_names_pmu(builder->profile.plan.query_metric);
    scheduler_init(&replay->scheduler, &replay->arena, &replay->queue);
    replay->scheduler.waits.defer = defer_wait;
    replay->scheduler.waits.defer_context = replay;
}

void perf_replay_deinit(struct perf_replay *replay)
{
    sample_queue_deinit(&replay->queue);
    perf_unwinding_deinit(&replay->stacker.unwinding);
    arena_deinit(&replay->arena);
}

void perf_replay_assign_roles(struct perf_replay *replay)
{
    perf_roles_assign(&replay->roles);
    replay->has_switches |= replay->roles.has_switch_samples || replay->events.has_switch_records;
    replay->scheduler.adds_waits &= !replay->roles.has_wait_samples;
}

/* `leader` is the event whose sample has a value of `event`. */
static inline struct perf_role *get_role(struct perf_replay *replay, uint32_t event,
                                         uint32_t leader)
{
    struct perf_roles *roles = &replay->roles;
    if (event >= roles->by_event.count || !roles->by_event.at[event].is_declared) {
        sample_queue_pause(&replay->queue);
        perf_replay_assign_roles(replay);
        perf_roles_declare(roles, replay->builder, event, leader);
        replay->scheduler.has_cpu_time = roles->cpu_time.unit_ns;
    }
    return &roles->by_event.at[event];
}

static inline uint32_t get_context(struct perf_replay *replay, int32_t pid, int32_t tid,
                                   int32_t cpu)
{
    return replay->merges_threads ? perf_tasks_context(&replay->tasks, pid, pid, -1)
                                  : perf_tasks_context(&replay->tasks, pid, tid, cpu);
}

/* Returns `context` with the fields of a tracepoint as its labels. */
static uint32_t add_field_labels(struct perf_replay *replay, const struct perf_role *role,
                                 struct bytes raw, uint32_t context)
{
    struct profile_builder *builder = replay->builder;
    byte_vec *labels = &replay->labels;
    tracepoint_format_labels(&role->format, raw, replay->events.big_endian, &replay->arena, labels);
    if (!labels->count)
        return context;
    struct context labelled = builder->profile.contexts.at[context];
    labelled.labels = builder_intern_bytes(builder, (struct bytes){labels->at, labels->count});
    return builder_intern_context(builder, labelled);
}

static inline struct queued_sample create_queued_sample(const struct perf_role *role,
                                                        uint32_t context, uint64_t amount,
                                                        int64_t time_ns)
{
    return (struct queued_sample){context, role->metrics.count, role->metrics.amount,
                                  (int64_t)MIN(amount, INT64_MAX), time_ns};
}

/* Adds `values` at the stack that the stacker has for `sample`. */
static inline void add_sample(struct perf_replay *replay, const struct perf_sample *sample,
                              struct queued_sample values)
{
    const struct perf_stacker *stacker = &replay->stacker;
    if (stacker->deferred)
        defer_sample(replay, sample->tid, values, &stacker->locations, stacker->deferred,
                     sample->mode == PERF_RECORD_MISC_USER);
    else
        sample_queue_add(&replay->queue, &values, &stacker->locations);
}

/* `callers` are frames that came after the sample. */
static void add_waiting(struct perf_replay *replay, struct perf_waiting *waiting,
                        const index_vec *callers)
{
    uint32_t first = waiting->is_in_user_code;
    if (callers && callers->count > first)
        VEC_APPEND(&replay->arena, waiting->locations, callers->at + first, callers->count - first);
    sample_queue_add(&replay->queue, &waiting->sample, &waiting->locations);
    arena_resize(&replay->arena, waiting->locations.at, 0);
}

/* The user part of the stacks that were sampled during one visit to the kernel. */
static bool apply_deferred_chain(struct perf_replay *replay, const struct perf_record *record)
{
    struct cursor in = {.data = record->body, .big_endian = replay->events.big_endian};
    uint64_t cookie = cursor_uint(&in, 8, "cookie");
    struct bytes chain = cursor_array(&in, cursor_uint(&in, 8, "depth"), 8, "chain");
    const struct perf_record_source source = perf_get_record_source(&replay->events, record);
    const int32_t tid = source.tid;
    /* The thread has resumed, so its wait ends and receives this chain too. */
    if (replay->has_switches)
        scheduler_observe_thread(&replay->scheduler, tid, source.cpu,
                                 perf_replay_time(replay, source.time), true);
    uint32_t *latest = map_slot(&replay->arena, &replay->deferred, (uint32_t)tid), id = *latest;
    *latest = NONE;
    if (id == NONE)
        return !in.failed;
    uint32_t context = replay->waiting.at[id].sample.context;
    perf_stack_of_chain(&replay->stacker, replay->builder->profile.contexts.at[context].pid, chain);
    for (; id != NONE; id = replay->waiting.at[id].earlier) {
        struct perf_waiting *waiting = &replay->waiting.at[id];
        add_waiting(replay, waiting,
                    waiting->cookie == cookie ? &replay->stacker.locations : nullptr);
    }
    return !in.failed;
}

uint64_t perf_replay_growth(struct perf_replay *replay, perf_total_table *totals,
                            const struct perf_sample *sample, struct perf_reading reading)
{
    /* The threads that inherit an event share its id, but each counts for itself. */
    struct perf_total key = {reading.id,
                             replay->events.list.at[sample->event].inherit ? sample->tid : 0};
    uint32_t id = TABLE_INTERN(&replay->arena, *totals, &key, sizeof key.id + sizeof key.tid);
    uint64_t before = totals->at[id].total;
    totals->at[id].total = reading.total;
    /* A total that falls is that of a new thread with an old one's number. */
    return reading.total - (before <= reading.total ? before : 0);
}

/* What the other events of the group counted since the last sample is charged to this one. */
static void add_group(struct perf_replay *replay, struct perf_sample sample, uint32_t context,
                      int64_t time_ns)
{
    for (struct perf_reading reading; perf_next_reading(&replay->events, &sample, &reading);) {
        uint32_t event = perf_find_event(&replay->events, reading.id);
        if (event == NONE || event == sample.event)
            continue;
        const struct queued_sample values = create_queued_sample(
            get_role(replay, event, sample.event), context,
            perf_replay_growth(replay, &replay->totals, &sample, reading), time_ns);
        if (values.count_metric == NONE && values.amount_metric != NONE && values.amount)
            add_sample(replay, &sample, values);
    }
}

/* Adds a sample of a listed event. Returns its context, and leaves its stack in the stacker. */
static inline uint32_t add_event_sample(struct perf_replay *replay, const struct perf_role *role,
                                        const struct perf_sample *sample, int64_t time_ns)
{
    perf_stack_of_sample(&replay->stacker, sample);
    uint32_t context = get_context(replay, sample->pid, sample->tid, sample->cpu);
    if (sample->raw.size && replay->retains_labels)
        context = add_field_labels(replay, role, sample->raw, context);
    add_sample(replay, sample, create_queued_sample(role, context, sample->period, time_ns));
    if (sample->readings.size)
        add_group(replay, *sample, context, time_ns);
    return context;
}

static void add_switch_sample(struct perf_replay *replay, struct perf_role role,
                              struct perf_sample sample)
{
    const struct switch_fields fields =
        perf_decode_switch(role.switch_layout, replay->events.big_endian, &sample);
    struct switch_out change = {sample.tid,
                                sample.cpu,
                                perf_replay_time(replay, sample.time),
                                fields.state,
                                SOURCE_SWITCH_RECORD + 1 + sample.event % 63,
                                NONE};
    if (!replay->skips_stacks && (role.logical_event != NONE || sample.tid > 0)) {
        if (role.logical_event != NONE) {
            change.context = add_event_sample(replay, &role, &sample, change.time_ns);
        } else {
            perf_stack_of_sample(&replay->stacker, &sample);
            change.context = get_context(replay, sample.pid, sample.tid, sample.cpu);
        }
        change.stack = &replay->stacker.locations;
        change.cookie = replay->stacker.deferred;
    }
    scheduler_switch_out(&replay->scheduler, &change);
    scheduler_switch_in(&replay->scheduler, fields.next_tid, sample.cpu, change.time_ns, false);
}

/* perf's BPF program records only blocked threads, each when it resumes. */
static void add_wait_sample(struct perf_replay *replay, struct perf_sample sample)
{
    if (!perf_unpack_off_cpu_sample(&sample, replay->events.big_endian)) {
        replay->malformed++;
        return;
    }
    struct thread_interval wait = {THREAD_BLOCKED, .start_ns = NO_TIME,
                                   .length_ns = (int64_t)MIN(sample.period, INT64_MAX)};
    if (sample.time >= PERF_SYNTHETIC_TIME) {
        sample.time = replay->last_time;
        sample.cpu = -1;
    } else if (sample.time) {
        wait.start_ns = MAX(perf_replay_time(replay, sample.time) - wait.length_ns, 0);
    }
    if (replay->skips_stacks)
        return;
    if (sample.ip) {
        perf_stack_of_sample(&replay->stacker, &sample);
        wait.stack = &replay->stacker.locations;
    }
    wait.context = get_context(replay, sample.pid, sample.tid, sample.cpu);
    wait_metrics_add(&replay->scheduler.waits, &wait);
}

static inline bool is_idle_sample(const struct perf_replay *replay,
                                  const struct perf_sample *sample)
{
    return !sample->tid && sample->mode == PERF_RECORD_MISC_KERNEL &&
           perf_event_is_clock(&replay->events.list.at[sample->event]);
}

static inline void add_activity(struct perf_replay *replay, const struct perf_role *role,
                                const struct perf_sample *sample, int64_t time_ns)
{
    const bool is_user =
        sample->mode == PERF_RECORD_MISC_USER || sample->mode == PERF_RECORD_MISC_GUEST_USER;
    core_activity_add_sample(
        &replay->scheduler.activity, sample->cpu,
        is_user                          ? ACTIVITY_USER
        : is_idle_sample(replay, sample) ? ACTIVITY_SAMPLED_IDLE
                                         : ACTIVITY_SYSTEM,
        time_ns, role->sample_ns ? role->sample_ns : (int64_t)MIN(sample->period, INT64_MAX));
}

void perf_replay_sample(struct perf_replay *replay, const struct perf_sample *sample)
{
    struct perf_role *role = get_role(replay, sample->event, sample->event);
    role->sample_count++;
    if (role->kind >= ROLE_SWITCH) {
        if (role->kind == ROLE_SWITCH)
            add_switch_sample(replay, *role, *sample);
        else
            add_wait_sample(replay, *sample);
        return;
    }
    const int64_t time_ns = perf_replay_time(replay, sample->time);
    if (replay->has_switches)
        scheduler_observe_thread(&replay->scheduler, sample->tid, sample->cpu, time_ns,
                                 role->kind == ROLE_CPU_TIME && !role->sample_ns);
    if (replay->scheduler.retains_counters && role->kind == ROLE_CPU_TIME)
        add_activity(replay, role, sample, time_ns);
    if (replay->skips_stacks || role->logical_event == NONE)
        return;
    if (is_idle_sample(replay, sample))
        sample_queue_add_idle(
            &replay->queue, create_queued_sample(role, NONE, sample->period, time_ns), sample->cpu);
    else
        add_event_sample(replay, role, sample, time_ns);
}

static void apply_switch(struct perf_replay *replay, const struct perf_record *record)
{
    if (replay->roles.by_event.count < replay->events.list.count)
        perf_replay_assign_roles(replay);
    replay->has_switches = true;
    const struct perf_record_source source = perf_get_record_source(&replay->events, record);
    const int32_t cpu = source.cpu < 0 ? replay->stream_cpu : source.cpu;
    const int64_t time_ns = perf_replay_time(replay, source.time);
    if (!(record->misc & MISC_SWITCH_OUT)) {
        scheduler_switch_in(&replay->scheduler, source.tid, cpu, time_ns, true);
        return;
    }
    const enum thread_state state = record->misc & MISC_PREEMPTED ? THREAD_PREEMPTED
                                    : replay->lacks_preemption    ? THREAD_OFF_CPU
                                                                  : THREAD_BLOCKED;
    const uint32_t context = replay->skips_stacks || source.tid <= 0
                                 ? NONE
                                 : get_context(replay, source.pid, source.tid, cpu);
    scheduler_switch_out(&replay->scheduler, &(struct switch_out){source.tid, cpu, time_ns, state,
                                                                  SOURCE_SWITCH_RECORD, context});
}

/* A FORK or EXIT record. */
static void apply_thread_lifetime(struct perf_replay *replay, const struct perf_record *record)
{
    enum { TID_OFFSET = 8 };
    struct cursor in = {bytes_from(record->body, TID_OFFSET), 0, replay->events.big_endian};
    const int32_t tid = (int32_t)cursor_u32(&in, "tid");
    if (record->type == PERF_RECORD_FORK) {
        scheduler_reuse_tid(&replay->scheduler, tid);
    } else if (replay->scheduler.threads.count) {
        const int64_t time_ns = perf_replay_time(replay, perf_record_time(&replay->events, record));
        /* A thread writes its own EXIT, so it has resumed. */
        scheduler_observe_thread(&replay->scheduler, tid, replay->stream_cpu, time_ns, true);
        scheduler_exit_thread(&replay->scheduler, tid, time_ns);
    }
}

static bool count_lost(struct perf_replay *replay, const struct perf_record *record)
{
    struct cursor in = {.data = record->body, .big_endian = replay->events.big_endian};
    uint64_t *count = record->type == PERF_RECORD_LOST ? &replay->lost_records
                      : record->misc & MISC_FILTERED   ? &replay->filtered_samples
                                                       : &replay->lost_samples;
    cursor_bytes(&in, record->type == PERF_RECORD_LOST ? 8 : 0, "event id");
    uint64_t lost = cursor_uint(&in, 8, "lost count");
    *count += MIN(lost, UINT32_MAX);
    return !in.failed;
}

static bool apply_record(struct perf_replay *replay, const struct perf_record *record)
{
    struct perf_sample sample;
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        if (!perf_parse_sample(&replay->events, record, &sample))
            return false;
        perf_replay_sample(replay, &sample);
        return true;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        return count_lost(replay, record);
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        apply_switch(replay, record);
        return true;
    case PERF_RECORD_DEFERRED_CHAIN:
        return apply_deferred_chain(replay, record);
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        apply_thread_lifetime(replay, record);
        [[fallthrough]];
    default:
        return perf_tasks_apply(&replay->tasks, &replay->events, record);
    }
}

void perf_replay_record(struct perf_replay *replay, const struct perf_record *record)
{
    if (record->type < PERF_RECORD_TOOL_FIRST)
        replay->record_counts[record->type]++;
    else
        record_census_add_unknown(&replay->census, "record", record->type, 1);
    replay->malformed += !apply_record(replay, record);
}

static void diagnose(const struct perf_replay *replay)
{
    struct profile_builder *builder = replay->builder;
    /* Newer recorders report each loss in both ways. */
    uint64_t lost = MAX(replay->lost_records, replay->lost_samples);
    if (lost)
        builder_add_diagnostic(
            builder,
            is_loss_significant((double)lost, (double)replay->sample_count) ? SEVERITY_WARNING
                                                                            : SEVERITY_DETAIL,
            "%" PRIu64 " sample%s lost while recording, and %" PRIu64 " kept, so busy "
            "moments count for too little. Record at a lower rate or with larger buffers",
            lost, lost == 1 ? " was" : "s were", replay->sample_count);
    if (replay->filtered_samples)
        builder_add_metadata(builder, "samples discarded by --filter", "%" PRIu64,
                             replay->filtered_samples);
    const uint64_t throttles = replay->record_counts[PERF_RECORD_THROTTLE];
    if (throttles)
        builder_add_diagnostic(builder, SEVERITY_DETAIL,
                               "the kernel paused sampling %" PRIu64
                               " time%s because the rate was too "
                               "high, so totals are too low. Record at a lower rate",
                               throttles, plural(throttles));
    if (replay->malformed)
        builder_add_diagnostic(builder, SEVERITY_CORRUPTION,
                               "%" PRIu64
                               " record%s left out, being too short or of no known event",
                               replay->malformed, replay->malformed == 1 ? " is" : "s are");
    perf_unwinding_diagnose(&replay->stacker.unwinding, builder);
}

void perf_replay_finish(struct perf_replay *replay)
{
    VEC_EACH (thread, replay->deferred)
        for (uint32_t id = thread->value; id != NONE; id = replay->waiting.at[id].earlier)
            add_waiting(replay, &replay->waiting.at[id], nullptr);
    sample_queue_flush(&replay->queue);
    struct profile_builder *builder = replay->builder;
    struct run *run = builder_get_run(builder);
    if (replay->last_time)
        run->duration_ns = MAX(run->duration_ns, perf_replay_time(replay, replay->last_time));
    perf_replay_assign_roles(replay);
    const uint32_t default_event = perf_roles_finish(&replay->roles, builder);
    VEC_EACH (role, replay->roles.by_event)
        if (role->logical_event != NONE || role->kind == ROLE_WAIT)
            replay->sample_count += role->sample_count;
    scheduler_finish(&replay->scheduler, replay->roles.cpu_time);
    perf_select_wait_metric(&replay->scheduler, &replay->roles.table, default_event,
                            replay->roles.has_wait_samples);
    perf_identify_running_kernel(&replay->tasks);
    perf_tasks_finish(&replay->tasks);
    for (uint32_t type = 0; type < ARRAY_SIZE(replay->record_counts); type++)
        perf_count_records(&replay->census, type, replay->record_counts[type]);
    diagnose(replay);
}
