/* The identity of recorded events. A recorder opens one logical event on each PMU or cluster, and
 * those are one metric. Two events on one PMU are never added, even if their names are equal. */
#pragma once

#include "run_builder.h"

enum event_flags {
    EVENT_IS_CLOCK = 1 << 0,     /* its amounts are nanoseconds of CPU time */
    EVENT_IS_AUXILIARY = 1 << 1, /* it never replaces another event with samples as the default */
    EVENT_IS_SWITCH = 1 << 2,    /* a context switch, which is auxiliary too */
};

/* An event as a capture lists it. The strings must outlive the table; nullptr is "". */
struct event_description {
    const char *name;           /* without PMU and modifiers */
    const char *selector;       /* what else determines what is counted, such as the event code */
    const char *pmu;            /* or the cluster */
    const char *qualified_name; /* replaces `name` if another logical event has that name */
    const char *alias;          /* that --metric accepts, unless the event is on several PMUs */
    unsigned flags;             /* enum event_flags */
};

struct logical_event {
    struct event_description description; /* of its first member */
    string_vec pmus;
    uint32_t number;                      /* of its first member among all events, from 1 */
    uint32_t count_metric, amount_metric; /* NONE until they are declared */
    uint64_t sample_count;                /* which the reader increments */
};

/* Initialize it with event_table_create(). */
struct event_table {
    struct arena *arena;
    VEC(struct logical_event) events;
    uint32_t member_count;
    uint32_t primary;     /* the event that METRIC_SAMPLES counts; NONE until the reader sets it */
    uint32_t clock_event; /* the event that is METRIC_CPU, or NONE */
};

static inline struct event_table event_table_create(struct arena *arena)
{
    return (struct event_table){arena, .primary = NONE, .clock_event = NONE};
}

/* Returns the logical event of `description`: the first one with the same name and selector that
 * has no member on its PMU, or else a new one. */
uint32_t event_table_add(struct event_table *table, struct event_description description);

/* A name that no other event of the table has: `name`, `qualified_name`, or that and "#number". */
const char *event_table_get_name(const struct event_table *table, uint32_t event);

/* Interns the metric that counts the samples of `event`. */
void event_table_declare_count(struct event_table *table, struct profile_builder *builder,
                               uint32_t event);

/* Interns the metric with the amounts of `event`. `count_metric`, which may be NONE, counts the
 * samples that have them. */
void event_table_declare_amount(struct event_table *table, struct profile_builder *builder,
                                uint32_t event, uint32_t count_metric);

/* After the last sample: sets the aliases and the run's default metric. Returns the default event,
 * which is the primary one unless another has clearly more samples; NONE for an empty table. */
uint32_t event_table_finish(const struct event_table *table, struct profile_builder *builder);

/* Interns "NAME-samples", the metric that counts the samples of metric `name`. */
uint32_t intern_count_metric(struct profile_builder *builder, const char *name);
