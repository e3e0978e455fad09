/* What the samples of each perf event mean, and the metrics that receive them. */
#pragma once

#include "perf_event_identity.h"
#include "perf_waits.h"

enum perf_role_kind {
    ROLE_EVENT,    /* each stands for an amount of its event */
    ROLE_CPU_TIME, /* and also for time on the CPU */
    ROLE_SWITCH,   /* each has the stack at which a thread left the CPU */
    ROLE_WAIT,     /* each has the length of one or more waits */
};

struct perf_role {
    uint32_t logical_event; /* NONE unless the event is listed in the table */
    struct metric_pair metrics;
    enum perf_role_kind kind;
    bool is_declared;
    int64_t sample_ns; /* for ROLE_CPU_TIME; 0 if it is each sample's period */
    uint64_t sample_count;
    struct tracepoint_format format;
    struct switch_layout switch_layout;
};

/* Initialize it with perf_roles_init(). */
struct perf_roles {
    struct arena *arena;
    const struct perf_events *events;
    struct event_table table;
    VEC(struct perf_role) by_event;
    tracepoint_format_table tracepoints;
    bool traces_off_cpu;      /* simpleperf's option */
    bool is_listed_by_reader; /* else every event is listed under its perf name */
    bool separates_pmus;      /* see perf_metric_names_pmu() */
    bool has_switch_samples, has_wait_samples;
    struct cpu_time_source cpu_time;
};

void perf_roles_init(struct perf_roles *roles, struct arena *arena,
                     const struct perf_events *events);

/* Assigns a role to each event that has none. Call it once the names and formats are known. */
void perf_roles_assign(struct perf_roles *roles);

/* Adds `event` to the table, so that it can have metrics. The first event that is listed, other
 * than a dummy, is the primary one. */
void perf_roles_list_event(struct perf_roles *roles, uint32_t event,
                           struct event_description description);

/* Interns the metrics of `event`, after those of the primary event. `leader` is the event whose
 * samples have its values: itself, or the leader of its group, which must be declared. */
void perf_roles_declare(struct perf_roles *roles, struct profile_builder *builder, uint32_t event,
                        uint32_t leader);

/* After the last sample: sets the run's default metric, and adds a diagnostic for estimated totals.
 * Returns the default logical event, or NONE. */
uint32_t perf_roles_finish(struct perf_roles *roles, struct profile_builder *builder);
