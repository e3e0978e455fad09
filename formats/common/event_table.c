#include "event_table.h"

static bool is_same_text(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") == 0;
}

static bool has_pmu(const struct logical_event *event, const char *pmu)
{
    VEC_EACH (other, event->pmus)
        if (is_same_text(*other, pmu))
            return true;
    return false;
}

uint32_t event_table_add(struct event_table *table, struct event_description description)
{
    table->member_count++;
    uint32_t id = 0;
    for (; id < table->events.count; id++) {
        const struct logical_event *event = &table->events.at[id];
        if (is_same_text(event->description.name, description.name) &&
            is_same_text(event->description.selector, description.selector) &&
            !has_pmu(event, description.pmu))
            break;
    }
    if (!description.qualified_name)
        description.qualified_name = description.name;
    if (id == table->events.count)
        VEC_PUSH(table->arena, table->events,
                 {description, .number = table->member_count, NONE, NONE});
    VEC_PUSH(table->arena, table->events.at[id].pmus, description.pmu);
    return id;
}

static bool is_reserved_name(const char *name)
{
    static const char *const names[] = {METRIC_SAMPLES, METRIC_CPU,     METRIC_CALLS,
                                        METRIC_WALL,    METRIC_OFF_CPU, METRIC_PREEMPTED,
                                        METRIC_BLOCKED};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

const char *event_table_get_name(const struct event_table *table, uint32_t event)
{
    const struct logical_event *own = &table->events.at[event];
    bool is_shared = false, is_qualified_name_taken = false;
    VEC_EACH (other, table->events) {
        is_shared |= other != own && is_same_text(other->description.name, own->description.name);
        is_qualified_name_taken |= other < own && is_same_text(other->description.qualified_name,
                                                               own->description.qualified_name);
    }
    const char *name = is_shared ? own->description.qualified_name : own->description.name;
    return is_qualified_name_taken || is_reserved_name(name)
               ? arena_printf(table->arena, "%s#%" PRIu32, name, own->number)
               : name;
}

uint32_t intern_count_metric(struct profile_builder *builder, const char *name)
{
    SCRATCH(scratch);
    const char *count_name = JOIN(&scratch, name, "-" METRIC_SAMPLES);
    return builder_intern_metric(builder, count_name, UNIT_COUNT, count_name);
}

static const char *get_metric_name(const struct event_table *table, uint32_t event)
{
    return event == table->clock_event ? METRIC_CPU : event_table_get_name(table, event);
}

void event_table_declare_count(struct event_table *table, struct profile_builder *builder,
                               uint32_t event)
{
    if (table->clock_event == NONE && (table->events.at[event].description.flags & EVENT_IS_CLOCK))
        table->clock_event = event;
    table->events.at[event].count_metric =
        event == table->primary
            ? builder_intern_metric(builder, METRIC_SAMPLES, UNIT_COUNT, METRIC_SAMPLES)
            : intern_count_metric(builder, get_metric_name(table, event));
}

void event_table_declare_amount(struct event_table *table, struct profile_builder *builder,
                                uint32_t event, uint32_t count_metric)
{
    struct logical_event *own = &table->events.at[event];
    const char *counted_by =
        count_metric == NONE
            ? METRIC_SAMPLES
            : builder_get_text(builder, builder->profile.metrics.at[count_metric].name);
    own->amount_metric = builder_intern_metric(
        builder, get_metric_name(table, event),
        own->description.flags & EVENT_IS_CLOCK ? UNIT_NANOSECONDS : UNIT_COUNT, counted_by);
}

/* Events that are sampled at one frequency have nearly equal counts. The margin gives repeated
 * recordings of them the same default. */
static bool outranks(const struct logical_event *event, const struct logical_event *best)
{
    return event->description.flags & (EVENT_IS_AUXILIARY | EVENT_IS_SWITCH)
               ? event->sample_count && !best->sample_count
               : event->sample_count > best->sample_count + best->sample_count / 10;
}

uint32_t event_table_finish(const struct event_table *table, struct profile_builder *builder)
{
    if (table->primary == NONE)
        return NONE;
    const struct logical_event *best = &table->events.at[table->primary];
    VEC_EACH (event, table->events) {
        if (event->count_metric != NONE && outranks(event, best))
            best = event;
        if (event->amount_metric == NONE)
            continue;
        const struct event_description *description = &event->description;
        string_id alias = builder_intern_string(
            builder, event->pmus.count > 1 ? description->qualified_name : description->alias);
        if (alias && alias != builder->profile.metrics.at[event->amount_metric].name)
            builder_set_metric_alias(builder, event->amount_metric, alias);
    }
    builder_get_run(builder)->default_metric =
        best->amount_metric != NONE ? best->amount_metric : best->count_metric;
    return (uint32_t)(best - table->events.at);
}
