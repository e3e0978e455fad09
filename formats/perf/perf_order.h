/* Putting perf records in time order. Each CPU has a buffer of its own, so in a file a sample may
 * come before the mapping that it needs. */
#pragma once

#include "perf_replay.h"
#include "sort.h"

struct perf_chunk {
    uint8_t *memory;
    size_t size;
    uint64_t latest_time; /* of the records in it */
};

/* Zero-initialize it, and set `replay`. */
struct perf_order {
    struct perf_replay *replay;
    struct file *file; /* whose pages are given back once they are replayed; may be nullptr */
    keyed_vec times;   /* of each of `records` */
    VEC(struct bytes) records, spare;
    VEC(struct perf_chunk) chunks;
    size_t held_size; /* of the chunks */
    uint64_t latest_time, round_time;
    uint32_t held_back;  /* by the last round */
    bool needs_sorting;  /* among samples alone, each CPU's own order is enough */
    bool ignores_rounds; /* records of any time may follow, in another file or at the end */
    bool has_mappings, has_samples;
};

/* `record` is one of the kernel's, with its header, and must last until it is replayed. */
void perf_order_add(struct perf_order *order, struct bytes record);

/* Says how far the file has been read, so that one without rounds is not all held in memory. */
void perf_order_scanned(const struct perf_order *order, struct bytes record);

/* Takes over memory from the replay's arena_resize() that holds records already added. */
void perf_order_adopt(struct perf_order *order, uint8_t *memory, size_t size);

/* The recorder has emptied every buffer once more: replays what can have nothing before it. */
void perf_order_end_round(struct perf_order *order);

/* Replays all that is left. */
void perf_order_flush(struct perf_order *order);
