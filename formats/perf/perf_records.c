/* A stream of records: the kernel's, the recorder's own among them, and compressed runs of both. */
#include "perf_records.h"

#include "compress.h"
#include "perf_features.h"
#include "perf_record_kinds.h"
#include <zstd.h>
#include <zstd_errors.h>

enum {
    RECORD_ATTR = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE = 71,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_2 = 83,
    RECORD_SIMPLEPERF_FIRST = 32768,
    RECORD_KALLSYMS = 32769,
    RECORD_SPLIT = 32772,
    RECORD_SPLIT_END = 32773,
    RECORD_EVENT_IDS = 32774,
    RECORD_SIMPLEPERF_TRACING_DATA = 32777,
};

struct stream {
    struct perf_order *order;
    struct perf_replay *replay;
    ZSTD_DStream *zstd;
    byte_vec inflated;   /* a record may begin in one compressed record and end in the next */
    size_t inflate_left; /* of what the file may expand to */
    size_t held_max;     /* of that, how much may wait for its turn */
    byte_vec joined;     /* the pieces of a record that was too large for one */
    bool is_inside;      /* another record */
};

static pk_error *read_records(struct stream *stream, struct cursor *in);

/* A copy that lasts as long as the replay. */
static struct bytes lasting(struct stream *stream, struct bytes bytes)
{
    return (struct bytes){(uint8_t *)arena_copy(&stream->replay->arena, bytes.start, bytes.size),
                          bytes.size};
}

static pk_error *read_attr(struct perf_replay *replay, struct cursor *body)
{
    struct cursor sizes = *body;
    cursor_u32(&sizes, "event type");
    struct bytes attr = cursor_bytes(body, cursor_u32(&sizes, "event size"), "event");
    TRY(perf_add_event(&replay->arena, &replay->events, attr));
    while (cursor_left(body) >= 8)
        perf_set_event_id(&replay->arena, &replay->events, cursor_uint(body, 8, "id"),
                          replay->events.list.count - 1);
    return nullptr;
}

static void read_event_ids(struct perf_replay *replay, struct cursor *body)
{
    for (uint64_t count = cursor_uint(body, 8, "id count"); count && !body->failed; count--) {
        uint64_t event = cursor_uint(body, 8, "event"), id = cursor_uint(body, 8, "id");
        if (!body->failed && event < replay->events.list.count)
            perf_set_event_id(&replay->arena, &replay->events, id, (uint32_t)event);
    }
}

/* Reads the whole records in `buffer`, and leaves the rest there. */
static pk_error *read_buffer(struct stream *stream, byte_vec *buffer)
{
    struct cursor in = {.data = {buffer->at, buffer->count},
                        .big_endian = stream->replay->events.big_endian};
    stream->is_inside = true;
    SCOPED_ERROR(error) = read_records(stream, &in);
    stream->is_inside = false;
    if (in.offset) {
        byte_vec rest = {};
        VEC_APPEND(&stream->replay->arena, rest, buffer->at + in.offset, buffer->count - in.offset);
        perf_order_adopt(stream->order, buffer->at, buffer->capacity);
        *buffer = rest;
    }
    return error || in.bytes_wanted ? error_take(&error) : cursor_error(&in);
}

/* All the compressed records of a file are one zstd stream, which is never closed. */
static pk_error *read_compressed(struct stream *stream, struct bytes payload)
{
    enum { STEP = 16 << 10 };
    if (!stream->zstd && !(stream->zstd = ZSTD_createDStream()))
        memory_exhausted();
    byte_vec *inflated = &stream->inflated;
    ZSTD_inBuffer in = {payload.start, payload.size, 0};
    for (bool is_full = true; is_full || in.pos < in.size;) {
        VEC_RESERVE(&stream->replay->arena, *inflated, (size_t)inflated->count + STEP);
        ZSTD_outBuffer out = {inflated->at + inflated->count, STEP, 0};
        size_t result = ZSTD_decompressStream(stream->zstd, &out, &in);
        if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
            memory_exhausted();
        if (ZSTD_isError(result))
            return error_create(PK_ERROR_FORMAT, "compressed records: %s",
                                ZSTD_getErrorName(result));
        if (out.pos > stream->inflate_left ||
            stream->order->held_size + inflated->count > stream->held_max)
            return error_create(PK_ERROR_FORMAT,
                                "compressed records expand more than real ones do");
        stream->inflate_left -= out.pos;
        inflated->count += (uint32_t)out.pos;
        is_full = out.pos == out.size;
    }
    return read_buffer(stream, inflated);
}

/* A record that holds others. They never nest. */
static pk_error *read_container(struct stream *stream, uint32_t type, struct cursor *body)
{
    if (stream->is_inside)
        return nullptr;
    if (type == RECORD_COMPRESSED)
        return read_compressed(stream, body->data);
    if (type == RECORD_COMPRESSED_2)
        return read_compressed(stream, cursor_bytes(body, cursor_uint(body, 8, "size"), "payload"));
    if (type == RECORD_SPLIT_END)
        return read_buffer(stream, &stream->joined);
    VEC_APPEND(&stream->replay->arena, stream->joined, body->data.start, body->data.size);
    return nullptr;
}

/* Some are followed by data that their size leaves out, which is taken from `in`. */
static pk_error *read_tool_record(struct stream *stream, const struct perf_record *record,
                                  struct cursor *in)
{
    struct perf_replay *replay = stream->replay;
    struct cursor body = {.data = record->body, .big_endian = in->big_endian};
    perf_count_records(&replay->census, record->type, 1);
    switch (record->type) {
    case RECORD_ATTR:
        return read_attr(replay, &body);
    case RECORD_TRACING_DATA:
    case RECORD_SIMPLEPERF_TRACING_DATA: {
        struct bytes data = record->body; /* simpleperf's records contain it */
        if (record->type == RECORD_TRACING_DATA && data.size <= 8)
            data = cursor_bytes(in, (cursor_uint(&body, 4, "size") + 7) / 8 * 8, "tracing data");
        tracepoint_formats_add(&replay->arena, &replay->roles.tracepoints, lasting(stream, data));
        break;
    }
    case RECORD_AUXTRACE:
        cursor_bytes(in, cursor_uint(&body, 8, "size"), "hardware trace");
        builder_add_diagnostic(
            replay->builder, SEVERITY_WARNING,
            "the capture has a hardware trace (such as Intel PT or Arm SPE), which is "
            "left out. 'perf inject --itrace' turns it into samples");
        break;
    case RECORD_BUILD_ID:
        perf_read_build_id(replay, record);
        break;
    case RECORD_FINISHED_ROUND:
        perf_order_end_round(stream->order);
        break;
    case RECORD_FEATURE: {
        uint64_t feature = cursor_uint(&body, 8, "feature");
        replay->malformed +=
            !perf_read_feature(replay, feature, lasting(stream, bytes_from(body.data, 8)));
        break;
    }
    case RECORD_KALLSYMS:
        symbol_list_add_kallsyms(
            &replay->arena, &replay->tasks.kallsyms,
            lasting(stream, cursor_bytes(&body, cursor_u32(&body, "size"), "symbols")));
        break;
    case RECORD_EVENT_IDS:
        read_event_ids(replay, &body);
        break;
    case RECORD_COMPRESSED:
    case RECORD_COMPRESSED_2:
    case RECORD_SPLIT:
    case RECORD_SPLIT_END:
        TRY(read_container(stream, record->type, &body));
        break;
    default:
        break;
    }
    replay->malformed += body.failed != nullptr;
    return nullptr;
}

/* Nothing, and the cursor fails at its start, if the next record is not whole. */
static inline struct bytes take_record(struct cursor *in)
{
    struct cursor header = *in;
    uint32_t type = cursor_u32(&header, "record header");
    uint64_t misc = cursor_uint(&header, 2, "record header"),
             size = cursor_uint(&header, 2, "record header");
    if (type >= RECORD_SIMPLEPERF_FIRST)
        size |= misc << 16;
    if (header.failed)
        size = PERF_HEADER_SIZE;
    else if (size < PERF_HEADER_SIZE)
        cursor_fail(in, "record size", 0);
    return cursor_bytes(in, size, "record");
}

/* An error is of a whole record that makes no sense. A cut is left in the cursor. */
static pk_error *read_records(struct stream *stream, struct cursor *in)
{
    struct perf_order *order = stream->order;
    while (cursor_left(in)) {
        size_t start = in->offset;
        struct bytes bytes = take_record(in);
        if (!bytes.size)
            break;
        struct perf_record record = perf_record_of(bytes, in->big_endian);
        if (record.type < PERF_RECORD_TOOL_FIRST)
            perf_order_add(order, bytes);
        else
            TRY(error_prefix(read_tool_record(stream, &record, in), "offset %#zx", start));
        if (!stream->is_inside)
            perf_order_scanned(order, bytes);
    }
    return nullptr;
}

static void stream_deinit(struct stream *stream)
{
    ZSTD_freeDStream(stream->zstd);
}

pk_error *perf_read_records(struct perf_order *order, struct bytes data, size_t offset)
{
    /* Stack copies hardly change from one sample to the next, and shrink far more than the rest. */
    enum { STACK_COPY_FACTOR = 8 };
    size_t limit = inflated_size_limit(data.size);
    CLEANUP(stream_deinit)
    struct stream stream = {.order = order,
                            .replay = order->replay,
                            .held_max = limit,
                            .inflate_left =
                                MIN(limit, SIZE_MAX / STACK_COPY_FACTOR) * STACK_COPY_FACTOR};
    struct cursor in = {data, offset, order->replay->events.big_endian};
    TRY(read_records(&stream, &in));
    TRY(cursor_error(&in));
    if (stream.inflated.count || stream.joined.count)
        return error_create(PK_ERROR_TRUNCATED, "offset %#zx: the last record is not whole",
                            in.offset);
    return nullptr;
}
