/* The container: a file with a header and features, a pipe, or a folder with a file per thread. */
#include "perf_data.h"

#include "host_process.h"
#include "perf_feature_ids.h"
#include "perf_features.h"
#include "perf_records.h"

enum { PIPE_HEADER_SIZE = 16, FILE_HEADER_SIZE = 104, SECTION_SIZE = 16 };

#define FOLDER_HEADER_FILE "data"

struct section {
    uint64_t offset, size;
};

struct header {
    uint64_t attr_size;
    struct section attrs, data;
    uint64_t features[FEATURE_COUNT / 64];
};

struct reader {
    struct perf_replay replay;
    struct perf_order order;
    const char *path;
    struct bytes data;
    struct file header_file; /* of a folder */
    VEC(struct file) parts;  /* likewise */
};

static bool perf_detect(struct bytes data)
{
    return bytes_start_with(data, "PERFILE2") || bytes_start_with(data, "2ELIFREP") ||
           bytes_start_with(data, "PERFFILE");
}

static bool perf_detect_folder(const char *path)
{
    SCRATCH(scratch);
    uint8_t head[8];
    struct stat status;
    return perf_detect(file_head(path_join(&scratch, path, FOLDER_HEADER_FILE), head, sizeof head,
                                 &status)) &&
           path_is_file(path_join(&scratch, path, FOLDER_HEADER_FILE ".0"));
}

static struct section take_section(struct cursor *in, const char *what)
{
    struct section section = {.offset = cursor_uint(in, 8, what)};
    section.size = cursor_uint(in, 8, what);
    return section;
}

static struct cursor cursor_at(const struct reader *reader, uint64_t offset)
{
    return (struct cursor){reader->data, (size_t)MIN(offset, reader->data.size),
                           reader->replay.events.big_endian};
}

static bool has_feature(const struct header *header, unsigned feature)
{
    return header->features[feature / 64] >> feature % 64 & 1;
}

static pk_error *read_header(struct cursor *in, uint64_t size, struct header *header)
{
    header->attr_size = cursor_uint(in, 8, "event size");
    header->attrs = take_section(in, "event section");
    header->data = take_section(in, "data section");
    take_section(in, "unused section");
    for (size_t i = 0; size >= FILE_HEADER_SIZE && i < ARRAY_SIZE(header->features); i++)
        header->features[i] = cursor_uint(in, 8, "features");
    /* A 32-bit writer's bitmap is in 32-bit words. perf always writes the host's name. */
    if (in->big_endian && !has_feature(header, FEATURE_HOST))
        for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
            header->features[i] = header->features[i] << 32 | header->features[i] >> 32;
    return cursor_error(in);
}

static pk_error *read_events(struct reader *reader, const struct header *header)
{
    struct perf_replay *replay = &reader->replay;
    if (header->attr_size < SECTION_SIZE || header->attrs.size < header->attr_size)
        return error_create(PK_ERROR_FORMAT, "offset 0x10: the header lists no events");
    struct cursor in = cursor_at(reader, header->attrs.offset);
    size_t room_for_ids = reader->data.size;
    for (uint64_t count = header->attrs.size / header->attr_size; count; count--) {
        struct bytes attr = cursor_bytes(&in, header->attr_size - SECTION_SIZE, "event");
        struct section section = take_section(&in, "event ids");
        TRY(cursor_error(&in));
        TRY(error_prefix(perf_add_event(&replay->arena, &replay->events, attr), "offset %#zx",
                         in.offset));
        struct cursor list = cursor_at(reader, section.offset);
        if (section.size > room_for_ids)
            cursor_fail(&list, "event ids", 0);
        struct bytes ids = cursor_array(&list, section.size / 8, 8, "event ids");
        TRY(cursor_error(&list));
        room_for_ids -= ids.size;
        for (size_t at = 0; at < ids.size; at += 8)
            perf_set_event_id(&replay->arena, &replay->events,
                              load_uint(ids.start + at, 8, in.big_endian),
                              replay->events.list.count - 1);
    }
    return nullptr;
}

/* Returns whether all were whole. */
static bool read_features(struct reader *reader, const struct header *header)
{
    struct cursor table = cursor_at(reader, header->data.offset);
    cursor_bytes(&table, header->data.size, "records");
    bool whole = true;
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
        if (!has_feature(header, feature))
            continue;
        struct section section = take_section(&table, "feature");
        struct bytes content = bytes_slice(reader->data, section.offset, section.size);
        if (table.failed || content.size < section.size) {
            whole = false;
        } else if (feature == FEATURE_SIMPLEPERF_MAPPINGS) {
            builder_add_corruption(reader->replay.builder,
                                   perf_read_records(&reader->order, content, 0));
            perf_order_flush(&reader->order);
        } else if (content.size) {
            whole &= perf_read_feature(&reader->replay, feature, content);
        }
    }
    return whole;
}

/* The oldest simpleperf has no feature of its own, but also lacks one that perf always writes. */
static bool is_simpleperf(const struct header *header)
{
    return header->features[2] || header->features[3] ||
           (has_feature(header, FEATURE_COMMAND) && !has_feature(header, FEATURE_HOST));
}

static void read_records(struct reader *reader, struct bytes data, uint64_t offset,
                         const char *part)
{
    pk_error *error = perf_read_records(&reader->order, data, (size_t)MIN(offset, data.size));
    builder_add_corruption(reader->replay.builder, part ? error_prefix(error, "%s", part) : error);
}

/* Each thread of `perf record --threads` writes a file of records, with no rounds across them. */
static pk_error *read_parts(struct reader *reader, const char *folder)
{
    struct arena *arena = &reader->replay.arena;
    for (uint32_t number = 0;; number++) {
        const char *name = arena_printf(arena, FOLDER_HEADER_FILE ".%" PRIu32, number);
        const char *path = path_join(arena, folder, name);
        if (!path_is_file(path))
            return number ? nullptr
                          : error_create(PK_ERROR_FORMAT,
                                         "its samples are in files beside it, from %s on, "
                                         "which are missing. Copy the whole folder",
                                         name);
        VEC_EXTEND(arena, reader->parts, (size_t)number + 1);
        TRY(file_map(&reader->parts.at[number], path));
        read_records(reader, reader->parts.at[number].data, 0, name);
    }
}

static pk_error *read_file(struct reader *reader, struct cursor *in, uint64_t header_size,
                           const char *folder)
{
    struct perf_replay *replay = &reader->replay;
    struct profile_builder *builder = replay->builder;
    struct header header = {};
    TRY(read_header(in, header_size, &header));
    TRY(read_events(reader, &header));
    if (is_simpleperf(&header)) {
        replay->stacker.callers_point_into_calls = true;
        builder_get_run(builder)->writer = builder_intern_string(builder, "simpleperf");
    }
    uint64_t size = header.data.size, there = bytes_from(reader->data, header.data.offset).size;
    if (!size)
        builder_add_diagnostic(
            builder, SEVERITY_CORRUPTION,
            "the recorder was killed, or is still running: the last samples and the "
            "build ids are missing. Stop it with Ctrl-C or SIGINT");
    else if (!read_features(reader, &header) || size > there)
        builder_add_diagnostic(builder, SEVERITY_CORRUPTION,
                               "the file is cut off or damaged: %s are missing. Copy it again",
                               size > there ? "its last samples, build ids and symbols"
                                            : "build ids or symbols at its end");
    size_t end = reader->data.size - (size && size < there ? there - size : 0);
    reader->order.ignores_rounds = has_feature(&header, FEATURE_FOLDER);
    read_records(reader, bytes_slice(reader->data, 0, end), header.data.offset, nullptr);
    return has_feature(&header, FEATURE_FOLDER) ? read_parts(reader, folder) : nullptr;
}

static pk_error *read_container(struct reader *reader, const char *folder)
{
    if (bytes_start_with(reader->data, "PERFFILE"))
        return error_create(PK_ERROR_FORMAT,
                            "offset 0: this is the layout of perf before Linux 3.4, "
                            "which is not supported. Record with a newer perf");
    reader->replay.events.big_endian = bytes_start_with(reader->data, "2ELIFREP");
    struct cursor in = cursor_at(reader, 8);
    uint64_t header_size = cursor_uint(&in, 8, "header size");
    TRY(cursor_error(&in));
    if (header_size != PIPE_HEADER_SIZE)
        return read_file(reader, &in, header_size, folder);
    read_records(reader, reader->data, PIPE_HEADER_SIZE, nullptr);
    return reader->replay.events.list.count
               ? nullptr
               : error_create(PK_ERROR_TRUNCATED,
                              "offset 0x10: the stream ends before it describes "
                              "any event. Check that perf record started");
}

static void reader_deinit(struct reader *reader)
{
    VEC_EACH (part, reader->parts)
        file_close(part);
    file_close(&reader->header_file);
    perf_replay_deinit(&reader->replay);
}

static pk_error *read_capture(struct reader *reader)
{
    struct perf_replay *replay = &reader->replay;
    struct recording_origin *origin = &replay->tasks.jit.origin;
    const char *folder = origin->directory = path_directory(&replay->arena, reader->path);
    if (!reader->data.size) {
        folder = reader->path;
        TRY(file_open(&reader->header_file, path_join(&replay->arena, folder, FOLDER_HEADER_FILE)));
        reader->data = reader->header_file.data;
    }
    const struct stat *status =
        &(reader->order.file ? reader->order.file : &reader->header_file)->status;
    origin->mtime_ns = S_ISREG(status->st_mode) ? file_mtime_ns(status) : host_get_time_ns();
    origin->size = reader->data.size;
    builder_get_run(replay->builder)->writer = builder_intern_string(replay->builder, "perf");
    TRY(read_container(reader, folder));
    perf_order_flush(&reader->order);
    origin->last_time = reader->order.latest_time;
    perf_replay_finish(replay);
    record_census_report(&replay->census, replay->builder);
    if (!replay->sample_count)
        builder_add_diagnostic(
            replay->builder, SEVERITY_IF_EMPTY,
            "the capture has no samples. Record for longer or at a higher rate; in a "
            "virtual machine, try -e cpu-clock");
    return nullptr;
}

static pk_error *perf_read(const struct capture *capture, struct profile_builder *builder)
{
    CLEANUP(reader_deinit) struct reader reader = {.path = capture->path, .data = capture->data};
    perf_replay_init(&reader.replay, builder, capture->options);
    reader.order =
        (struct perf_order){&reader.replay, capture->data.size ? capture->file : nullptr};
    pk_error *error = file_check_read(&reader.header_file, read_capture(&reader));
    VEC_EACH (part, reader.parts)
        error = file_check_read(part, error);
    return error;
}

const struct format format_perf = {.name = "perf",
                                   .detect = perf_detect,
                                   .detect_directory = perf_detect_folder,
                                   .read = perf_read};
