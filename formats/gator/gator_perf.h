/* The captures of user-space gatord, which wrap the kernel's perf records. */
#pragma once

#include "gator.h"

/* What gator makes of one perf event. */
struct gator_event {
    uint32_t counter; /* or NONE */
    bool is_replayed; /* its samples are part of the profile, or show how threads were scheduled */
    bool is_metric_term; /* a metric is computed from it */
    bool is_job_slot_event;
    /* For a tracepoint: the fields with the counter's value and the core. A size may be 0. */
    struct tracepoint_field value, core;
    double total; /* of its counter's amounts */
    double scale;
};

/* Attribute message 13: `event_key` is one of the events that a metric is computed from. */
struct gator_metric_term {
    uint32_t metric_key, event_key;
    uint64_t code;
    bool is_cycles, is_auxiliary; /* the second counts returns, to validate a sample */
};

/* A GPU's job slots are for fragment, vertex and compute jobs. */
enum { JOB_SLOT_COUNT = 3 };

/* The records of one core, which are in time order. */
struct core_stream {
    int32_t core;
    /* Not part of the key. */
    VEC(struct bytes) blocks;
    uint32_t next_block;
    struct cursor in;
    byte_vec words; /* the record in hand, unpacked */
    struct perf_record record;
    uint64_t time;
};

/* Zero-initialize it, and set `gator`. */
struct gator_perf {
    struct gator *gator;
    VEC(struct gator_event) events; /* as the replay numbers them */
    number_map event_by_key, key_by_id;
    VEC(struct gator_metric_term) metric_terms;
    perf_total_table totals;
    struct {
        uint32_t counter; /* or NONE */
        uint32_t job_count;
    } job_slots[JOB_SLOT_COUNT];
    TABLE(struct core_stream) streams;
};

void gator_perf_read_attrs(struct gator_perf *perf, struct cursor *in);

/* Only notes where the records are. `core` is the frame's, if it has one. */
void gator_perf_add_data(struct gator_perf *perf, struct cursor *in, int32_t core);

/* After all frames: ties ids to events, and decides what each event is for. */
void gator_perf_prepare(struct gator_perf *perf);

/* Then replays the records of all cores. */
void gator_perf_replay(struct gator_perf *perf);
