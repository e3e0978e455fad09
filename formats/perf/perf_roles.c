#include "perf_roles.h"

void perf_roles_init(struct perf_roles *roles, struct arena *arena,
                     const struct perf_events *events)
{
    *roles = (struct perf_roles){arena, events, event_table_create(arena)};
}

void perf_roles_list_event(struct perf_roles *roles, uint32_t event,
                           struct event_description description)
{
    uint32_t id = roles->by_event.at[event].logical_event =
        event_table_add(&roles->table, description);
    if (roles->table.primary == NONE &&
        !perf_event_is_software(&roles->events->list.at[event], PERF_COUNT_SW_DUMMY))
        roles->table.primary = id;
}

static enum perf_role_kind classify_event(const struct perf_roles *roles, uint32_t id,
                                          const char *name, const struct tracepoint_format *format)
{
    const struct perf_event *event = &roles->events->list.at[id];
    if (event->type == PERF_TYPE_SOFTWARE && strcmp(name, PERF_OFF_CPU_EVENT) == 0)
        return ROLE_WAIT;
    if (event->type == PERF_TYPE_TRACEPOINT)
        return perf_is_switch_event(name) || bytes_equal(format->name, "sched_switch") ||
                       (roles->traces_off_cpu && id && !event->name)
                   ? ROLE_SWITCH
                   : ROLE_EVENT;
    /* Without SWITCH records, a sample of only some switches says nothing about waits. */
    return perf_event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) &&
                   (event->period == 1 || roles->events->has_switch_records)
               ? ROLE_SWITCH
               : ROLE_EVENT;
}

void perf_roles_assign(struct perf_roles *roles)
{
    for (uint32_t id = roles->by_event.count; id < roles->events->list.count; id++) {
        const struct perf_event *event = &roles->events->list.at[id];
        struct event_description description = perf_describe_event(roles->arena, event);
        struct perf_role role = {NONE, {NONE, NONE}};
        if (event->type == PERF_TYPE_TRACEPOINT)
            role.format = tracepoint_formats_find(&roles->tracepoints, event->config);
        role.kind = classify_event(roles, id, description.name, &role.format);
        role.switch_layout = perf_find_switch_layout(&role.format);
        VEC_PUSH(roles->arena, roles->by_event, role);
        roles->has_switch_samples |= role.kind == ROLE_SWITCH;
        roles->has_wait_samples |= role.kind == ROLE_WAIT;
        description.flags |= role.kind == ROLE_SWITCH ? EVENT_IS_SWITCH : 0U;
        if (roles->separates_pmus)
            perf_separate_pmu(&description);
        if (!roles->is_listed_by_reader && role.kind != ROLE_WAIT)
            perf_roles_list_event(roles, id, description);
    }
}

/* Without a clock, each sample of cycles at a frequency stands for one period of that frequency. */
static int64_t get_cycle_sample_ns(const struct perf_roles *roles, const struct perf_event *event,
                                   const char *name)
{
    VEC_EACH (other, roles->table.events)
        if (other->description.flags & EVENT_IS_CLOCK)
            return 0;
    const bool is_cycles = strcmp(name, "cycles") == 0 || strcmp(name, "cpu-cycles") == 0 ||
                           strcmp(name, "cpu_cycles") == 0;
    return is_cycles && event->frequency ? (int64_t)(1'000'000'000 / event->frequency) : 0;
}

static void declare_event(struct perf_roles *roles, struct profile_builder *builder, uint32_t event,
                          uint32_t leader)
{
    struct perf_role *role = &roles->by_event.at[event];
    const struct perf_event *attr = &roles->events->list.at[event];
    const uint32_t id = role->logical_event;
    role->is_declared = true;
    if (id == NONE)
        return;
    const struct logical_event *logical = &roles->table.events.at[id];
    if (logical->amount_metric == NONE) {
        if (leader == event)
            event_table_declare_count(&roles->table, builder, id);
        event_table_declare_amount(&roles->table, builder, id,
                                   leader == event ? logical->count_metric
                                                   : roles->by_event.at[leader].metrics.count);
    }
    role->metrics = (struct metric_pair){logical->count_metric, logical->amount_metric};
    const bool is_clock = id == roles->table.clock_event;
    if (is_clock && id == roles->table.primary && !builder_get_run(builder)->period_ns)
        builder_get_run(builder)->period_ns = (int64_t)MIN(attr->period, INT64_MAX);
    role->sample_ns = get_cycle_sample_ns(roles, attr, logical->description.name);
    if (!roles->cpu_time.unit_ns && is_clock)
        roles->cpu_time = (struct cpu_time_source){role->metrics, 1};
    else if (!roles->cpu_time.unit_ns && role->metrics.count != NONE)
        roles->cpu_time =
            (struct cpu_time_source){{role->metrics.count, role->metrics.count}, role->sample_ns};
    if (roles->cpu_time.unit_ns && roles->cpu_time.metrics.count == role->metrics.count)
        role->kind = ROLE_CPU_TIME;
}

static void declare_primary_event(struct perf_roles *roles, struct profile_builder *builder)
{
    struct event_table *table = &roles->table;
    if (table->primary == NONE && table->events.count)
        table->primary = 0;
    if (table->primary == NONE || table->events.at[table->primary].amount_metric != NONE)
        return;
    uint32_t event = 0;
    while (roles->by_event.at[event].logical_event != table->primary)
        event++;
    declare_event(roles, builder, event, event);
}

void perf_roles_declare(struct perf_roles *roles, struct profile_builder *builder, uint32_t event,
                        uint32_t leader)
{
    declare_primary_event(roles, builder);
    declare_event(roles, builder, event, leader);
}

/* For a hardware event, the period of a sample is the count that elapsed. A software event reports
 * the kernel's prediction of the count that will give the frequency. */
static bool has_estimated_periods(const struct perf_event *event)
{
    return event->frequency && event->type == PERF_TYPE_SOFTWARE && !perf_event_is_clock(event);
}

uint32_t perf_roles_finish(struct perf_roles *roles, struct profile_builder *builder)
{
    struct event_table *table = &roles->table;
    declare_primary_event(roles, builder);
    for (uint32_t event = 0; event < roles->by_event.count; event++) {
        const struct perf_role *role = &roles->by_event.at[event];
        if (role->logical_event == NONE)
            continue;
        table->events.at[role->logical_event].sample_count += role->sample_count;
        if (role->sample_count && has_estimated_periods(&roles->events->list.at[event]))
            builder_add_diagnostic(builder, SEVERITY_HEADER,
                                   "totals of %s are estimates by the kernel, which sampled the "
                                   "event at a frequency. For counts, record with -c PERIOD",
                                   event_table_get_name(table, role->logical_event));
    }
    const uint32_t default_event = event_table_finish(table, builder);
    if (default_event == NONE)
        builder_add_timer_metrics(builder, 0);
    return default_event;
}
