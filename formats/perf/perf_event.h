/* The kernel's perf events and records, as perf, simpleperf and gatord all store them. */
#pragma once

#include "hash.h"
#include <linux/perf_event.h>

enum {
    PERF_HEADER_SIZE = 8,
    PERF_RECORD_DEFERRED_CHAIN = 22, /* newer than some hosts' headers */
    PERF_RECORD_TOOL_FIRST = 64,     /* from here on, records are the recorder's own */
    PERF_EVENTS_MAX = 4096,
    PERF_BRANCH_ENTRY_SIZE = 24, /* source address, target address, flags */
};

/* `perf record --off-cpu` ends with sums of waits, whose timestamps count up from this one. */
static constexpr uint64_t PERF_SYNTHETIC_TIME = 0xffffffff00000000;

struct perf_event {
    uint32_t type;
    uint64_t config, sample_type, read_format, branch_sample_type, user_registers;
    uint64_t period;    /* of a sample that does not give its own; 0 if unknown */
    uint64_t frequency; /* of its samples, in Hz; 0 if it has a fixed period */
    uint32_t reading_size, reading_id_offset; /* of each running total in a sample */
    bool inherit, sample_id_all, precise;
    const char *name; /* nullptr unless the capture gives one */
};

/* Zero-initialize it, and set `big_endian`. */
struct perf_events {
    bool big_endian;
    bool has_monotonic_clock; /* the records' times are CLOCK_MONOTONIC */
    bool overwrites_buffers;  /* the kernel retained only the latest records */
    bool has_switch_records;  /* an event requests them */
    VEC(struct perf_event) list;
    number_map by_id;
    struct perf_id_slot {
        uint64_t id;
        uint32_t event_plus_one; /* 0 if the slot is free */
    } id_cache[256]; /* by the low bits of an id, since the kernel assigns consecutive ones */
};

/* `event` may be NONE. */
void perf_set_event_id(struct arena *arena, struct perf_events *events, uint64_t id,
                       uint32_t event);

/* Returns the event that has `id`, or NONE. */
static inline uint32_t perf_find_event(const struct perf_events *events, uint64_t id)
{
    const struct perf_id_slot *slot = &events->id_cache[id % ARRAY_SIZE(events->id_cache)];
    return slot->id == id ? slot->event_plus_one - 1 : map_get(&events->by_id, id);
}

struct perf_record {
    uint32_t type;
    uint16_t misc;
    struct bytes body; /* after the header */
};

/* A SAMPLE record. Numbers that it lacks are -1, or 0 if unsigned. */
struct perf_sample {
    uint32_t event;
    unsigned mode; /* PERF_RECORD_MISC_USER and the like */
    int32_t pid, tid, cpu;
    uint64_t id, ip, time, period;
    struct bytes readings; /* for perf_next_reading() */
    struct bytes chain, raw;
    struct bytes calls; /* the entries of a branch stack in call-stack mode, innermost first */
    uint64_t register_abi;
    struct bytes registers, stack;
};

/* Adds the event that a perf_event_attr of any length describes. */
PK_MUST_USE pk_error *perf_add_event(struct arena *arena, struct perf_events *events,
                                     struct bytes attr);

/* The capture's name for it, or else the one that perf would use. */
const char *perf_event_name(struct arena *arena, const struct perf_event *event);

static inline bool perf_event_is_software(const struct perf_event *event, uint64_t config)
{
    return event->type == PERF_TYPE_SOFTWARE && event->config == config;
}

/* Its `config`, without the PMU type that a generic hardware event has in the upper half. */
static inline uint64_t perf_event_get_code(const struct perf_event *event)
{
    return event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE
               ? (uint32_t)event->config
               : event->config;
}

/* Whether its periods are nanoseconds. */
static inline bool perf_event_is_clock(const struct perf_event *event)
{
    return perf_event_is_software(event, PERF_COUNT_SW_CPU_CLOCK) ||
           perf_event_is_software(event, PERF_COUNT_SW_TASK_CLOCK);
}

/* The record whose header, which must be whole, is at the start of `bytes`. */
static inline struct perf_record perf_record_of(struct bytes bytes, bool big_endian)
{
    return (struct perf_record){(uint32_t)load_uint(bytes.start, 4, big_endian),
                                (uint16_t)load_uint(bytes.start + 4, 2, big_endian),
                                bytes_from(bytes, PERF_HEADER_SIZE)};
}

/* When one of the kernel's records was made; 0 if it does not say. */
uint64_t perf_record_time(const struct perf_events *events, const struct perf_record *record);

/* Whether the recorder wrote this record to describe a process or mapping that already existed. */
bool perf_record_is_synthesized(const struct perf_events *events, const struct perf_record *record);

/* Where a record other than a sample came from. Numbers that it lacks are -1. */
struct perf_record_source {
    int32_t pid, tid, cpu;
    uint64_t time; /* 0 if it lacks one */
};

struct perf_record_source perf_get_record_source(const struct perf_events *events,
                                                 const struct perf_record *record);

/* False if it is of no known event, or shorter than its event says. */
bool perf_parse_sample(const struct perf_events *events, const struct perf_record *record,
                       struct perf_sample *sample);

/* The running total of an event, as a sample reports it. */
struct perf_reading {
    uint64_t id, total;
};

/* Takes the first of a sample's `readings`. False if there is none. */
static inline bool perf_next_reading(const struct perf_events *events, struct perf_sample *sample,
                                     struct perf_reading *reading)
{
    const struct perf_event *event = &events->list.at[sample->event];
    if (sample->readings.size < event->reading_size)
        return false;
    const uint8_t *start = sample->readings.start;
    reading->total = load_uint(start, 8, events->big_endian);
    reading->id = event->read_format & PERF_FORMAT_ID
                      ? load_uint(start + event->reading_id_offset, 8, events->big_endian)
                      : sample->id;
    sample->readings = bytes_from(sample->readings, event->reading_size);
    return true;
}

/* The user register that has this bit in the event's mask. False if it was not recorded. */
bool perf_sample_register(const struct perf_events *events, const struct perf_sample *sample,
                          unsigned bit, uint64_t *value);
