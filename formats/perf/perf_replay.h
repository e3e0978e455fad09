/* From perf records, taken in time order, to the samples of a profile. */
#pragma once

#include "format.h"
#include "perf_roles.h"
#include "perf_stack.h"
#include "record_census.h"
#include "scheduler.h"

/* A sample whose user stack is in a later record of its thread. */
struct perf_waiting {
    struct queued_sample sample;
    index_vec locations;
    uint32_t earlier; /* of the same thread, or NONE */
    uint64_t cookie;
    bool is_in_user_code; /* so its deferred chain starts with its own address */
};

struct perf_total {
    uint64_t id;
    int32_t tid;
    /* Not part of the key. */
    uint64_t total;
};

typedef TABLE(struct perf_total) perf_total_table;

/* It must not be moved, and is used under a memory_guard() of its own, as its queue is. */
struct perf_replay {
    struct sample_queue queue;
    struct arena arena;
    struct profile_builder *builder;
    struct perf_events events;
    struct perf_tasks tasks;
    struct perf_stacker stacker;
    struct perf_roles roles;
    struct scheduler scheduler;
    struct record_census census;
    bool merges_threads, skips_stacks, retains_labels;
    bool has_switches;      /* so each sample also shows that its thread runs */
    bool lacks_preemption;  /* the kernel's SWITCH records have no flag for it */
    int32_t stream_cpu;     /* of the next record, if the container records it; else -1 */
    bool has_late_mappings; /* the command line has --tail-synthesize */
    bool has_origin;
    uint64_t origin,
        last_time; /* the run starts at its first sample or switch, unless it is told when */

    VEC(struct perf_waiting) waiting;
    number_map deferred; /* from a tid to its latest in `waiting` */
    perf_total_table totals;
    byte_vec labels;
    uint64_t record_counts[PERF_RECORD_TOOL_FIRST]; /* by type */
    uint64_t lost_records, lost_samples, filtered_samples, malformed;
    uint64_t sample_count; /* set by perf_replay_finish() */
};

void perf_replay_init(struct perf_replay *replay, struct profile_builder *builder,
                      const struct read_options *options);
void perf_replay_deinit(struct perf_replay *replay);

/* Assigns roles to the events that have none, as the first sample of such an event does. */
void perf_replay_assign_roles(struct perf_replay *replay);

/* Any of the kernel's records. */
void perf_replay_record(struct perf_replay *replay, const struct perf_record *record);

/* For a reader that parses and chooses the samples itself. A sample of an event that is not listed
 * adds only what it shows about scheduling. */
void perf_replay_sample(struct perf_replay *replay, const struct perf_sample *sample);

/* How much a running total has grown since its last reading in `totals`. */
uint64_t perf_replay_growth(struct perf_replay *replay, perf_total_table *totals,
                            const struct perf_sample *sample, struct perf_reading reading);

/* A record's time in nanoseconds from the start of the run. */
static inline int64_t perf_replay_time(struct perf_replay *replay, uint64_t time)
{
    if (!time)
        return NO_TIME;
    if (!replay->has_origin) {
        replay->origin = time;
        replay->has_origin = true;
    }
    replay->last_time = MAX(replay->last_time, time);
    return time < replay->origin ? 0 : (int64_t)MIN(time - replay->origin, INT64_MAX);
}

/* After the last record: sets the run's duration and default metric, and says what was lost. */
void perf_replay_finish(struct perf_replay *replay);
