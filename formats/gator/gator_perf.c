/* The perf records of all cores, unpacked and merged in time order. */
#include "gator_perf.h"

#include "scan.h"

static void add_block(struct gator_perf *perf, int32_t core, struct bytes block)
{
    struct arena *arena = perf->gator->arena;
    struct core_stream key = {.core = core};
    uint32_t id = TABLE_INTERN(arena, perf->streams, &key, sizeof key.core);
    if (block.size)
        VEC_PUSH(arena, perf->streams.at[id].blocks, block);
}

void gator_perf_add_data(struct gator_perf *perf, struct cursor *in, int32_t core)
{
    if (perf->gator->protocol <= 20) {
        add_block(perf, core, cursor_bytes(in, cursor_left(in), "records"));
        return;
    }
    while (cursor_left(in)) {
        core = (int32_t)gator_int(in, "core");
        uint32_t size = cursor_u32(in, "block size");
        /* The last frame of a capture that was cut off still has whole records. */
        add_block(perf, core, cursor_bytes(in, MIN(size, cursor_left(in)), "records"));
    }
}

static inline void store_word(uint8_t *word, uint64_t value)
{
    value = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(value) : value;
    memcpy(word, &value, sizeof value);
}

/* From protocol 20 on, each 8-byte word of a record is one packed number. */
static struct bytes take_record(struct gator *gator, struct core_stream *stream)
{
    struct cursor in = stream->in;
    bool is_packed = gator->protocol >= 20;
    uint64_t header =
        is_packed ? (uint64_t)gator_int(&in, "record") : cursor_uint(&in, 8, "record");
    size_t size = header >> 48;
    if (size < PERF_HEADER_SIZE || size % 8)
        cursor_fail(&in, "record size", 0);
    VEC_RESERVE(gator->arena, stream->words, MIN(size, 8 * cursor_left(&in)) + 16);
    uint8_t *words = stream->words.at;
    store_word(words, header);
    for (size_t at = 8; at < size && !in.failed; at += 8)
        store_word(words + at,
                   is_packed ? (uint64_t)gator_int(&in, "record") : cursor_uint(&in, 8, "record"));
    stream->in = in;
    return (struct bytes){words, in.failed ? 0 : size};
}

/* Takes the next record in hand. False at the end. */
static bool advance(struct gator *gator, struct core_stream *stream)
{
    enum { MAPPED_AROUND = 2 << 20 }; /* the most that touching one byte brings in */
    for (;;) {
        if (cursor_left(&stream->in)) {
            struct bytes bytes = take_record(gator, stream);
            if (!bytes.size)
                continue;
            stream->record = perf_record_of(bytes, false);
            uint64_t time = perf_record_time(&gator->replay.events, &stream->record);
            stream->time = time ? time : stream->time;
            return true;
        }
        gator_check_frame(gator, &stream->in);
        if (stream->next_block == stream->blocks.count)
            return false;
        struct bytes block = stream->blocks.at[stream->next_block++];
        size_t offset = (size_t)(block.start - gator->frames.start);
        size_t skipped = stream->in.offset ? offset - stream->in.offset : 0;
        gator_note_read(gator, block.size + MIN(skipped, MAPPED_AROUND));
        stream->in = (struct cursor){{gator->frames.start, offset + block.size}, offset};
    }
}

/* Where perf cannot use gator's clock, gatord names a thread after the microseconds since the
 * start, so that one record has both times. It does so first of all. */
static void find_start(struct gator_perf *perf)
{
    enum { RECORDS_SEARCHED = 1 << 14 };
    struct gator *gator = perf->gator;
    struct perf_replay *replay = &gator->replay;
    uint64_t damaged_frames = gator->damaged_frames;
    VEC_EACH (original, perf->streams) {
        struct core_stream stream = *original;
        for (uint32_t i = 0; i < RECORDS_SEARCHED && !replay->has_origin && advance(gator, &stream);
             i++) {
            struct bytes name = bytes_from(stream.record.body, 8);
            uint64_t microseconds;
            if (stream.record.type == PERF_RECORD_COMM && scan_literal(&name, "gds-") &&
                scan_decimal(&name, &microseconds) && microseconds <= stream.time / 1000) {
                replay->origin = stream.time - microseconds * 1000;
                replay->has_origin = true;
            }
        }
        original->words = stream.words;
    }
    gator->damaged_frames = damaged_frames; /* they will be met again */
}

/* Mali's tracepoint serves all job slots. Its first field has the slot and what happened there. */
static void apply_job_slot_event(struct gator_perf *perf, struct bytes raw, int64_t time_ns)
{
    enum { JOB_STARTED = 1 };
    uint64_t id;
    if (!tracepoint_read_number((struct tracepoint_field){.offset = 8, 4}, raw, false, &id) ||
        (id >> 16 & 0xff) >= JOB_SLOT_COUNT)
        return;
    typeof(*perf->job_slots) *slot = &perf->job_slots[id >> 16 & 0xff];
    if ((id >> 24 & 0xf) == JOB_STARTED)
        slot->job_count++;
    else if (slot->job_count)
        slot->job_count--;
    gator_add_value(perf->gator, slot->counter, 0, -1, time_ns, slot->job_count > 0);
}

static inline void add_amount(struct gator *gator, struct gator_event *event, int32_t cpu,
                              int64_t time_ns, uint64_t amount)
{
    event->total += (double)amount;
    gator_add_value(gator, event->counter, cpu, -1, time_ns, (double)amount);
}

/* A sample has the running totals of its group, or itself stands for an amount. */
static void add_counter_values(struct gator_perf *perf, struct perf_sample *sample, int64_t time_ns)
{
    struct gator *gator = perf->gator;
    struct perf_replay *replay = &gator->replay;
    struct gator_event *own = &perf->events.at[sample->event];
    if (own->is_job_slot_event)
        apply_job_slot_event(perf, sample->raw, time_ns);
    uint64_t value, core = (uint64_t)sample->cpu;
    bool is_done =
        own->value.size && tracepoint_read_number(own->value, sample->raw, false, &value);
    if (is_done) {
        tracepoint_read_number(own->core, sample->raw, false, &core);
        gator_add_value(gator, own->counter, (int32_t)core, -1, time_ns,
                        (double)value * own->scale);
    }
    const struct bytes readings = sample->readings;
    for (struct perf_reading reading; perf_next_reading(&replay->events, sample, &reading);) {
        uint32_t event = perf_find_event(&replay->events, reading.id);
        if (event == NONE || perf->events.at[event].counter == NONE ||
            perf->events.at[event].value.size)
            continue;
        is_done |= event == sample->event;
        add_amount(gator, &perf->events.at[event], sample->cpu, time_ns,
                   perf_replay_growth(replay, &perf->totals, sample, reading));
    }
    sample->readings = readings;
    if (is_done || own->counter == NONE || gator->counters.at[own->counter].kind != COUNTER_DELTA)
        return;
    const struct perf_event *attr = &replay->events.list.at[sample->event];
    gator->counters.at[own->counter].is_estimate |= attr->frequency && !perf_event_is_clock(attr);
    add_amount(gator, own, sample->cpu, time_ns, sample->period);
}

/* A strobed group's leader alternates between two periods, so only its total gives its amount. */
static void read_strobed_period(struct perf_replay *replay, struct perf_sample *sample)
{
    struct perf_sample rest = *sample;
    for (struct perf_reading reading; perf_next_reading(&replay->events, &rest, &reading);)
        if (perf_find_event(&replay->events, reading.id) == sample->event)
            sample->period = perf_replay_growth(replay, &replay->totals, sample, reading);
}

static void replay_record(struct gator_perf *perf, const struct core_stream *stream)
{
    struct perf_replay *replay = &perf->gator->replay;
    if (stream->record.type != PERF_RECORD_SAMPLE) {
        replay->stream_cpu = stream->core;
        perf_replay_record(replay, &stream->record);
        return;
    }
    replay->record_counts[PERF_RECORD_SAMPLE]++;
    struct perf_sample sample;
    if (!perf_parse_sample(&replay->events, &stream->record, &sample)) {
        replay->malformed++;
        return;
    }
    const struct gator_event *event = &perf->events.at[sample.event];
    sample.cpu = stream->core;
    if (builder_retains(replay->builder, DIMENSION_COUNTERS) &&
        (sample.readings.size || event->counter != NONE || event->is_job_slot_event))
        add_counter_values(perf, &sample, perf_replay_time(replay, stream->time));
    if (!event->is_replayed) {
        perf_replay_time(replay, stream->time);
        return;
    }
    if (event->is_metric_term &&
        !(replay->events.list.at[sample.event].sample_type & PERF_SAMPLE_PERIOD))
        read_strobed_period(replay, &sample);
    else
        sample.readings.size = 0; /* they are counters here, and not costs */
    perf_replay_sample(replay, &sample);
}

/* Restores a heap of streams, the earliest first, in which the one at `at` may be too late. */
static void sift_down(struct core_stream **heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1]->time < heap[child]->time;
        if (heap[at]->time <= heap[child]->time)
            return;
        struct core_stream *later = heap[at];
        heap[at] = heap[child];
        heap[child] = later;
    }
}

void gator_perf_replay(struct gator_perf *perf)
{
    struct gator *gator = perf->gator;
    gator->replay.has_origin = gator->shares_clock;
    gator->replay.origin = gator->start;
    if (!gator->shares_clock)
        find_start(perf);
    struct core_stream **heap = NEW(gator->arena, struct core_stream *, perf->streams.count);
    size_t count = 0;
    VEC_EACH (stream, perf->streams)
        if (advance(gator, stream))
            heap[count++] = stream;
    for (size_t at = count / 2; at--;)
        sift_down(heap, count, at);
    while (count) {
        replay_record(perf, heap[0]);
        if (!advance(gator, heap[0]))
            heap[0] = heap[--count];
        sift_down(heap, count, 0);
    }
}
