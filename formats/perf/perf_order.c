#include "perf_order.h"

void perf_order_add(struct perf_order *order, struct bytes record)
{
    struct perf_replay *replay = order->replay;
    struct perf_record parts = perf_record_of(record, replay->events.big_endian);
    uint64_t time = perf_record_time(&replay->events, &parts);
    /* A record with no time stays after the one before it, unless it has the initial state. A
     * sum of waits follows all records so far. */
    if (!time || time >= PERF_SYNTHETIC_TIME) {
        if (time && time != UINT64_MAX)
            time = order->latest_time;
        else if (time || !perf_record_is_synthesized(&replay->events, &parts))
            time = order->times.count ? order->times.at[order->times.count - 1].key : 0;
    }
    if (parts.type == PERF_RECORD_SAMPLE) {
        order->has_samples = true;
    } else {
        order->needs_sorting = true;
        order->has_mappings |= parts.type == PERF_RECORD_MMAP || parts.type == PERF_RECORD_MMAP2;
    }
    order->latest_time = MAX(order->latest_time, time);
    VEC_PUSH(&replay->arena, order->times, {time, order->records.count});
    VEC_PUSH(&replay->arena, order->records, record);
}

void perf_order_adopt(struct perf_order *order, uint8_t *memory, size_t size)
{
    VEC_PUSH(&order->replay->arena, order->chunks, {memory, size, order->latest_time});
    order->held_size += size;
}

static void free_chunks(struct perf_order *order, uint64_t until)
{
    uint32_t kept = 0;
    VEC_EACH (chunk, order->chunks) {
        if (chunk->latest_time > until) {
            order->chunks.at[kept++] = *chunk;
            continue;
        }
        arena_resize(&order->replay->arena, chunk->memory, 0);
        order->held_size -= chunk->size;
    }
    order->chunks.count = kept;
}

void perf_order_scanned(const struct perf_order *order, struct bytes record)
{
    /* The other CPUs' records of about this time lie within a few buffers of this one. */
    enum { REACH = 8 << 20 };
    if (!order->file)
        return;
    size_t offset = (uintptr_t)record.start - (uintptr_t)order->file->data.start;
    if (offset < order->file->data.size && offset > order->file->released + REACH)
        file_release(order->file, offset - REACH);
}

__attribute__((always_inline)) static inline void prefetch_record(struct bytes record)
{
    for (size_t at = 0; at < MIN(record.size, 256); at += 64)
        __builtin_prefetch(record.start + at);
}

/* A sample mostly starts with its address, and is of the same process as the one in hand. */
__attribute__((always_inline)) static inline void
prefetch_location(const struct perf_replay *replay, struct bytes record)
{
    if (record.size >= PERF_HEADER_SIZE + 8)
        __builtin_prefetch(
            locator_slot(&replay->tasks.locator,
                         load_uint(record.start + PERF_HEADER_SIZE, 8, replay->events.big_endian),
                         replay->stacker.last_tag));
}

static void replay_until(struct perf_order *order, uint64_t until)
{
    enum { LOOK_AHEAD = 16 };
    struct perf_replay *replay = order->replay;
    struct keyed *times = order->times.at;
    uint32_t count = order->times.count;
    if (order->needs_sorting || replay->has_switches || replay->tasks.jit.has_timed_dumps ||
        !replay->has_origin)
        sort_keyed(times, count);
    if (order->file && !order->round_time)
        file_release(order->file, 0); /* the replay starts over at the top */
    order->needs_sorting = false;
    replay->tasks.jit.origin.has_monotonic_clock = replay->events.has_monotonic_clock;
    order->spare.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count && times[i + LOOK_AHEAD].key <= until)
            prefetch_record(order->records.at[times[i + LOOK_AHEAD].id]);
        if (i + LOOK_AHEAD / 2 < count && times[i + LOOK_AHEAD / 2].key <= until)
            prefetch_location(replay, order->records.at[times[i + LOOK_AHEAD / 2].id]);
        struct bytes bytes = order->records.at[times[i].id];
        struct perf_record record = perf_record_of(bytes, replay->events.big_endian);
        if (times[i].key <= until) {
            perf_replay_record(replay, &record);
            perf_order_scanned(order, bytes);
        } else {
            order->needs_sorting |= record.type != PERF_RECORD_SAMPLE;
            times[order->spare.count] = (struct keyed){times[i].key, order->spare.count};
            VEC_PUSH(&replay->arena, order->spare, bytes);
        }
    }
    typeof(order->records) emptied = order->records;
    order->records = order->spare;
    order->spare = emptied;
    order->held_back = order->times.count = order->records.count;
    free_chunks(order, until);
}

void perf_order_end_round(struct perf_order *order)
{
    /* With --overwrite or --tail-synthesize, the initial mappings follow the last sample. */
    const struct perf_replay *replay = order->replay;
    order->ignores_rounds |= replay->has_late_mappings || replay->events.overwrites_buffers ||
                             (order->has_samples && !order->has_mappings);
    /* Sorting only once enough is new keeps the time linear, whatever the records' times. */
    if (!order->ignores_rounds && order->times.count > order->held_back + order->held_back / 2)
        replay_until(order, order->round_time);
    order->round_time = order->latest_time;
}

void perf_order_flush(struct perf_order *order)
{
    replay_until(order, UINT64_MAX);
}
