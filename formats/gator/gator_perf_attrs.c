/* The frames that describe events, and the processes that were there before the first record. */
#include "gator_metrics.h"
#include "maps.h"

enum {
    ATTRS_EVENT = 1,
    ATTRS_IDS,
    ATTRS_FORMAT,
    ATTRS_MAPS,
    ATTRS_THREAD,
    ATTRS_OLD_IDS,
    ATTRS_ONLINE,
    ATTRS_OFFLINE,
    ATTRS_KALLSYMS,
    ATTRS_FIRST_VALUES,
    ATTRS_PAGE_HEADER,
    ATTRS_EVENT_HEADER,
    ATTRS_METRIC,
    ATTRS_KERNEL_BUILD_ID,
    ATTRS_MODULE_BUILD_ID,
};

static void read_event(struct gator_perf *perf, struct cursor *in)
{
    struct gator *gator = perf->gator;
    struct cursor sizes = *in;
    cursor_u32(&sizes, "event type");
    struct bytes attr = cursor_bytes(in, cursor_u32(&sizes, "event size"), "event");
    uint32_t key = (uint32_t)gator_int(in, "key");
    if (in->failed || map_get(&perf->event_by_key, key) != NONE)
        return;
    pk_error *error = perf_add_event(gator->arena, &gator->replay.events, attr);
    if (error) {
        cursor_fail(in, "event", 0);
        pk_error_destroy(error);
        return;
    }
    *map_slot(gator->arena, &perf->event_by_key, key) = perf->events.count;
    VEC_PUSH(gator->arena, perf->events,
             {.counter = map_get(&gator->counter_by_key, key), .scale = 1});
}

static void read_ids(struct gator_perf *perf, struct cursor *in)
{
    for (int64_t count = gator_int(in, "id count"); count > 0 && !in->failed; count--) {
        uint64_t id = (uint64_t)gator_int(in, "id");
        uint32_t key = (uint32_t)gator_int(in, "key");
        if (!in->failed)
            *map_slot(perf->gator->arena, &perf->key_by_id, id) = key;
    }
}

/* Before Linux 3.12, gatord could learn the ids only by reading the events. */
static void read_old_ids(struct gator_perf *perf, struct cursor *in)
{
    struct gator *gator = perf->gator;
    int64_t key_count = gator_int(in, "key count");
    struct cursor keys = *in, first = *in;
    gator_skip(in, key_count, "key");
    uint32_t leader = map_get(&perf->event_by_key, (uint32_t)gator_int(&first, "key"));
    if (leader == NONE) {
        cursor_fail(in, "key", 0);
        return;
    }
    bool is_group = gator->replay.events.list.at[leader].read_format & PERF_FORMAT_GROUP;
    for (uint64_t count = is_group ? cursor_uint(in, 8, "id count") : 1; count && !in->failed;
         count--) {
        cursor_uint(in, 8, "value");
        uint64_t id = cursor_uint(in, 8, "id");
        if (!in->failed && key_count-- > 0)
            *map_slot(gator->arena, &perf->key_by_id, id) = (uint32_t)gator_int(&keys, "key");
    }
}

static void read_task(struct perf_tasks *tasks, struct cursor *in, int64_t code)
{
    int32_t pid = (int32_t)gator_int(in, "pid"), tid = (int32_t)gator_int(in, "tid");
    struct bytes text = cursor_string(in, code == ATTRS_MAPS ? "maps" : "executable");
    if (code == ATTRS_MAPS) {
        maps_add(&tasks->locator, &perf_tasks_thread(tasks, pid)->space, text);
        return;
    }
    string_id name = builder_intern_bytes(tasks->builder, cursor_string(in, "thread name"));
    perf_tasks_thread(tasks, tid)->name = name;
}

static void read_first_values(struct gator *gator, struct cursor *in)
{
    int64_t time_ns = gator_int(in, "time");
    for (int32_t core; (core = (int32_t)gator_int(in, "core")) != -1 && !in->failed;) {
        uint32_t counter = map_get(&gator->counter_by_key, (uint64_t)gator_int(in, "key"));
        int64_t value = gator_int(in, "value");
        if (!in->failed)
            gator_add_value(gator, counter, core, -1, time_ns, (double)value);
    }
}

static void read_metric_term(struct gator_perf *perf, struct cursor *in)
{
    enum { TYPE_CYCLES = 1, TYPE_RETURNS = 2 };
    struct gator_metric_term term = {(uint32_t)gator_int(in, "metric key")};
    term.code = (uint64_t)gator_int(in, "event code");
    term.event_key = (uint32_t)gator_int(in, "event key");
    const int64_t type = gator_int(in, "event type");
    term.is_cycles = type == TYPE_CYCLES;
    term.is_auxiliary = type == TYPE_RETURNS;
    if (!in->failed && perf->metric_terms.count < PERF_EVENTS_MAX)
        VEC_PUSH(perf->gator->arena, perf->metric_terms, term);
}

static void read_message(struct gator_perf *perf, struct cursor *in, int64_t code)
{
    struct gator *gator = perf->gator;
    struct perf_tasks *tasks = &gator->replay.tasks;
    switch (code) {
    case ATTRS_EVENT:
        read_event(perf, in);
        break;
    case ATTRS_IDS:
        read_ids(perf, in);
        break;
    case ATTRS_OLD_IDS:
        read_old_ids(perf, in);
        break;
    case ATTRS_FORMAT:
        tracepoint_formats_add(gator->arena, &gator->replay.roles.tracepoints,
                               cursor_string(in, "format"));
        break;
    case ATTRS_MAPS:
    case ATTRS_THREAD:
        read_task(tasks, in, code);
        break;
    case ATTRS_ONLINE:
    case ATTRS_OFFLINE:
        gator_skip(in, 2, "message");
        record_census_add(&gator->replay.census,
                          (struct record_kind){"CPU online or offline", RECORD_IRRELEVANT}, 1);
        break;
    case ATTRS_METRIC:
        read_metric_term(perf, in);
        break;
    case ATTRS_KALLSYMS:
        symbol_list_add_kallsyms(gator->arena, &tasks->kallsyms, cursor_string(in, "symbols"));
        break;
    case ATTRS_FIRST_VALUES:
        read_first_values(gator, in);
        break;
    case ATTRS_PAGE_HEADER:
    case ATTRS_EVENT_HEADER:
        cursor_string(in, "trace header");
        break;
    case ATTRS_KERNEL_BUILD_ID:
        perf_tasks_file(tasks, bytes_of(PERF_KERNEL_PATH))->build_id =
            builder_intern_hex(gator->builder, gator_string(in, "build id"));
        break;
    case ATTRS_MODULE_BUILD_ID:
        gator_string(in, "module name");
        gator_string(in, "build id");
        record_census_add(&gator->replay.census,
                          (struct record_kind){"kernel module build id", RECORD_UNREAD}, 1);
        break;
    default:
        cursor_fail(in, "kind of message", 0);
    }
}

void gator_perf_read_attrs(struct gator_perf *perf, struct cursor *in)
{
    while (cursor_left(in))
        read_message(perf, in, gator_int(in, "message"));
}

static void find_job_slots(struct gator_perf *perf)
{
    static const char *const suffixes[JOB_SLOT_COUNT] = {"_fragment", "_vertex", "_opencl"};
    const struct gator *gator = perf->gator;
    for (size_t slot = 0; slot < JOB_SLOT_COUNT; slot++) {
        perf->job_slots[slot].counter = NONE;
        VEC_EACH (counter, gator->counters)
            if (counter->is_activity && path_has_suffix(counter->type, suffixes[slot]))
                perf->job_slots[slot].counter = (uint32_t)(counter - gator->counters.at);
    }
}

/* Decides how the samples of event `id` give the values of its counter. */
static void find_value_source(struct gator_perf *perf, uint32_t id)
{
    struct gator *gator = perf->gator;
    struct gator_event *event = &perf->events.at[id];
    if (event->counter == NONE)
        return;
    const struct gator_counter *counter = &gator->counters.at[event->counter];
    const struct tracepoint_format *format = &gator->replay.roles.by_event.at[id].format;
    if (counter->is_activity) {
        /* The event only borrows the counter's key. */
        event->is_job_slot_event = gator->replay.events.list.at[id].type == PERF_TYPE_TRACEPOINT &&
                                   bytes_start_with(bytes_of(counter->type), "ARM_Mali");
        event->counter = NONE;
    } else if (bytes_equal(format->name, "cpu_frequency")) {
        event->value = tracepoint_find_field(format, "state");
        event->core = tracepoint_find_field(format, "cpu_id");
        event->scale = 1000; /* from kHz */
    } else if (counter->field) {
        event->value = tracepoint_find_field(format, counter->field);
    }
}

static void list_event(struct gator_perf *perf, uint32_t id, struct event_description description)
{
    perf->events.at[id].is_replayed = true;
    perf_roles_list_event(&perf->gator->replay.roles, id, description);
}

/* The profile is the timer, of which each cluster has one, the counters with a count, and the
 * events of metrics. */
static void list_profile_events(struct gator_perf *perf)
{
    struct gator *gator = perf->gator;
    const struct perf_event *attrs = gator->replay.events.list.at;
    for (uint32_t id = 0; id < perf->events.count; id++) {
        if (perf->events.at[id].counter != NONE || !(attrs[id].sample_type & PERF_SAMPLE_IP) ||
            !perf_event_is_software(&attrs[id], PERF_COUNT_SW_CPU_CLOCK))
            continue;
        struct event_description timer = perf_describe_event(gator->arena, &attrs[id]);
        timer.pmu = arena_printf(gator->arena, "%" PRIu32, id);
        list_event(perf, id, timer);
    }
    for (uint32_t id = 0; id < perf->events.count; id++) {
        const struct gator_event *event = &perf->events.at[id];
        if (event->counter == NONE || !(attrs[id].sample_type & PERF_SAMPLE_IP))
            continue;
        const struct gator_counter *counter = &gator->counters.at[event->counter];
        struct event_description description = counter->identity;
        if (attrs[id].type <= PERF_TYPE_SOFTWARE && !event->is_metric_term) {
            description = perf_describe_event(gator->arena, &attrs[id]);
            description.pmu = counter->identity.pmu;
        }
        if (counter->sample_period || event->is_metric_term)
            list_event(perf, id, description);
    }
}

/* Without SWITCH records, gatord adds a fast task clock to show when a thread resumes. */
static void select_scheduling_events(struct gator_perf *perf)
{
    const struct perf_replay *replay = &perf->gator->replay;
    for (uint32_t id = 0; id < perf->events.count; id++)
        perf->events.at[id].is_replayed |=
            replay->roles.by_event.at[id].kind == ROLE_SWITCH ||
            (replay->has_switches && !replay->events.has_switch_records &&
             perf_event_is_software(&replay->events.list.at[id], PERF_COUNT_SW_TASK_CLOCK));
}

/* The kernel has no mapping here, but its symbols tell where it was put. */
static void map_kernel(struct perf_tasks *tasks)
{
    VEC_EACH (symbol, tasks->kallsyms.symbols) {
        if (bytes_equal(symbol->name, "_text") || bytes_equal(symbol->name, "_stext")) {
            perf_tasks_map_kernel(tasks, 0, UINT64_MAX, symbol->name, symbol->address);
            return;
        }
    }
}

void gator_perf_prepare(struct gator_perf *perf)
{
    struct gator *gator = perf->gator;
    VEC_EACH (id, perf->key_by_id)
        perf_set_event_id(gator->arena, &gator->replay.events, id->key,
                          map_get(&perf->event_by_key, id->value));
    perf_stacker_set_machine(&gator->replay.stacker, gator->machine);
    gator->replay.roles.is_listed_by_reader = true;
    perf_replay_assign_roles(&gator->replay);
    find_job_slots(perf);
    for (uint32_t id = 0; id < perf->events.count; id++)
        find_value_source(perf, id);
    gator_metrics_add_counters(perf);
    list_profile_events(perf);
    select_scheduling_events(perf);
    map_kernel(&gator->replay.tasks);
}
