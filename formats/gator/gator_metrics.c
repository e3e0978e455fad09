#include "gator_metrics.h"

/* INST_RETIRED of the Arm architecture. */
enum { CODE_INSTRUCTIONS = 0x08 };

/* Returns nullptr unless the key of `term` is that of a metric. */
static const struct gator_counter *find_metric(const struct gator *gator,
                                               const struct gator_metric_term *term)
{
    uint32_t id = map_get(&gator->counter_by_key, term->metric_key);
    return id == NONE ? nullptr : &gator->counters.at[id];
}

static struct event_description describe_term(struct gator *gator,
                                              const struct gator_metric_term *term)
{
    const struct gator_counter *metric = find_metric(gator, term);
    const char *infix = metric ? strstr(metric->type, GATOR_METRIC_INFIX) : nullptr;
    const char *cluster =
        infix ? arena_copy(gator->arena, metric->type, (size_t)(infix - metric->type)) : "";
    const char *counter_set = JOIN(gator->arena, cluster, "_cnt");
    const char *code = arena_printf(gator->arena, "0x%" PRIx64, term->code), *title = nullptr;
    VEC_EACH (entry, gator->event_names)
        if (!title && entry->code == term->code && strcmp(entry->counter_set, counter_set) == 0)
            title = entry->name;
    const char *name = term->is_cycles                   ? "cycles"
                       : term->code == CODE_INSTRUCTIONS ? "instructions"
                       : title                           ? title
                                                         : JOIN(gator->arena, "event-", code);
    return (struct event_description){name, code, JOIN(gator->arena, cluster, "_"), .alias = title,
                                      EVENT_IS_AUXILIARY};
}

void gator_metrics_add_counters(struct gator_perf *perf)
{
    struct gator *gator = perf->gator;
    VEC_EACH (term, perf->metric_terms) {
        const uint32_t id = map_get(&perf->event_by_key, term->event_key);
        if (id == NONE || perf->events.at[id].counter != NONE)
            continue;
        const struct event_description identity = describe_term(gator, term);
        perf->events.at[id].counter = gator->counters.count;
        perf->events.at[id].is_metric_term = true;
        VEC_PUSH(gator->arena, gator->counters,
                 {.type = "",
                  .name = identity.name,
                  .scale = 1,
                  .kind = COUNTER_DELTA,
                  .per_cpu = true,
                  .identity = identity});
    }
}

/* The totals of one metric's events. */
struct metric_totals {
    double cycles, instructions, other;
    uint32_t other_count;
    const char *names;
};

static struct metric_totals sum_terms(const struct gator_perf *perf, uint32_t counter)
{
    struct gator *gator = perf->gator;
    const struct perf_roles *roles = &gator->replay.roles;
    struct metric_totals totals = {.names = ""};
    unsigned term_count = 0;
    VEC_EACH (term, perf->metric_terms) {
        enum { TERM_COUNT_MAX = 32 };
        const uint32_t id = map_get(&perf->event_by_key, term->event_key);
        if (find_metric(gator, term) != &gator->counters.at[counter] || id == NONE ||
            (term->is_auxiliary && term->code != CODE_INSTRUCTIONS) ||
            ++term_count > TERM_COUNT_MAX)
            continue;
        const bool is_instructions = term->code == CODE_INSTRUCTIONS;
        *(term->is_cycles   ? &totals.cycles
          : is_instructions ? &totals.instructions
                            : &totals.other) += perf->events.at[id].total;
        totals.other_count += !term->is_cycles && !is_instructions;
        const uint32_t event = roles->by_event.at[id].logical_event;
        if (event != NONE)
            totals.names = JOIN(gator->arena, totals.names, *totals.names ? ", " : "",
                                event_table_get_name(&roles->table, event));
    }
    return totals;
}

/* Returns 0 if the formula is unknown. */
static double evaluate_metric(const char *type, const struct metric_totals *totals)
{
    if (!(totals->instructions > 0 && totals->cycles > 0))
        return 0;
    if (path_has_suffix(type, GATOR_METRIC_INFIX "ipc"))
        return totals->instructions / totals->cycles;
    if (path_has_suffix(type, GATOR_METRIC_INFIX "cpi"))
        return totals->cycles / totals->instructions;
    return path_has_suffix(type, "_mpki") && totals->other_count == 1
               ? 1000 * totals->other / totals->instructions
               : 0;
}

/* Each group of events has a cycle counter of its own, and the groups of a cluster take turns. */
static void mark_multiplexed_events(struct gator_perf *perf)
{
    struct gator *gator = perf->gator;
    uint32_t cycle_event_count = 0;
    VEC_EACH (event, gator->replay.roles.table.events)
        cycle_event_count += (event->description.flags & EVENT_IS_AUXILIARY) &&
                             strcmp(event->description.name, "cycles") == 0;
    if (cycle_event_count < 2)
        return;
    VEC_EACH (event, perf->events)
        if (event->is_metric_term)
            gator->counters.at[event->counter].is_estimate = true;
    builder_add_diagnostic(gator->builder, SEVERITY_HEADER,
                           "the events of the metrics took turns in %" PRIu32
                           " groups, so their totals are partial. Divide only events that "
                           "'profkit info' lists for one metric",
                           cycle_event_count);
}

void gator_metrics_finish(struct gator_perf *perf)
{
    struct gator *gator = perf->gator;
    for (uint32_t id = 0; perf->metric_terms.count && id < gator->counters.count; id++) {
        struct gator_counter *metric = &gator->counters.at[id];
        const struct metric_totals totals = sum_terms(perf, id);
        if (!*totals.names)
            continue;
        builder_add_metadata(gator->builder, "metric", "%s, from %s", metric->name, totals.names);
        const double value = evaluate_metric(metric->type, &totals);
        if (value <= 0)
            continue;
        *metric =
            (struct gator_counter){metric->type, metric->name, .scale = 1,
                                   .kind = COUNTER_INTERVAL_MEAN, .identity = metric->identity};
        gator_add_value(gator, id, -1, -1,
                        perf_replay_time(&gator->replay, gator->replay.last_time), value);
    }
    mark_multiplexed_events(perf);
}
