/* What a perf.data says of the recording as a whole. */
#include "perf_features.h"

#include "perf_feature_ids.h"
#include "simpleperf.h"

static struct bytes take_string(struct cursor *in)
{
    return bytes_until_nul(cursor_bytes(in, cursor_u32(in, "string length"), "string"));
}

void perf_read_build_id(struct perf_replay *replay, const struct perf_record *record)
{
    enum { ID_OFFSET = 4, ID_MAX = 20, PATH_OFFSET = 28, MISC_HAS_SIZE = 0x8000 };
    if (record->body.size <= PATH_OFFSET ||
        (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) > PERF_RECORD_MISC_USER)
        return;
    size_t size = record->misc & MISC_HAS_SIZE ? record->body.start[ID_OFFSET + ID_MAX] : ID_MAX;
    string_id id = builder_intern_hex(replay->builder,
                                      bytes_slice(record->body, ID_OFFSET, MIN(size, ID_MAX)));
    const char *hex = builder_get_text(replay->builder, id);
    if (hex[strspn(hex, "0")])
        perf_tasks_file(&replay->tasks, bytes_until_nul(bytes_from(record->body, PATH_OFFSET)))
            ->build_id = id;
}

static void read_build_ids(struct perf_replay *replay, struct cursor *in)
{
    while (cursor_left(in)) {
        struct cursor header = *in;
        cursor_bytes(&header, 6, "build id");
        uint64_t size = cursor_uint(&header, 2, "build id");
        struct bytes entry = cursor_bytes(in, MAX(size, PERF_HEADER_SIZE), "build id");
        if (entry.size) {
            struct perf_record record = perf_record_of(entry, in->big_endian);
            perf_read_build_id(replay, &record);
        }
    }
}

static void read_event_names(struct perf_replay *replay, struct cursor *in)
{
    uint32_t count = cursor_u32(in, "event count"), attr_size = cursor_u32(in, "event size");
    for (uint32_t i = 0; i < MIN(count, replay->events.list.count) && !in->failed; i++) {
        cursor_bytes(in, attr_size, "event");
        uint32_t id_count = cursor_u32(in, "id count");
        struct bytes name = take_string(in);
        cursor_array(in, id_count, 8, "ids");
        replay->events.list.at[i].name = arena_copy(&replay->arena, name.start, name.size);
    }
}

static void read_command(struct perf_replay *replay, struct cursor *in)
{
    struct profile_builder *builder = replay->builder;
    SCRATCH(scratch);
    byte_vec line = {};
    for (uint32_t count = cursor_u32(in, "word count"); count && !in->failed; count--) {
        struct bytes word = take_string(in);
        replay->has_late_mappings |= bytes_start_with(word, "--tail-s");
        VEC_APPEND(&scratch, line, word.start, word.size);
        VEC_PUSH(&scratch, line, count > 1 ? ' ' : 0);
    }
    if (line.count && !in->failed)
        builder_add_metadata(builder, "command", "%s", (const char *)line.at);
}

static struct bytes read_fact(struct profile_builder *builder, const char *key, struct cursor *in)
{
    struct bytes value = take_string(in);
    if (value.size)
        builder_add_metadata(builder, key, "%.*s", BYTES_PRINTF(value));
    return value;
}

/* One instant, as Unix time and in the clock of the records. */
static void read_clock_data(struct recording_origin *origin, struct cursor *in)
{
    cursor_bytes(in, 8, "version and clock id");
    uint64_t unix_time = cursor_uint(in, 8, "Unix time");
    origin->clock_offset_ns = (int64_t)(unix_time - cursor_uint(in, 8, "clock time"));
    origin->has_clock_offset = !in->failed;
}

bool perf_read_feature(struct perf_replay *replay, uint64_t feature, struct bytes content)
{
    struct profile_builder *builder = replay->builder;
    struct cursor in = {.data = content, .big_endian = replay->events.big_endian};
    struct bytes version;
    switch (feature) {
    case FEATURE_TRACING_DATA:
        tracepoint_formats_add(&replay->arena, &replay->roles.tracepoints, content);
        break;
    case FEATURE_BUILD_IDS:
        read_build_ids(replay, &in);
        break;
    case FEATURE_HOST:
        replay->tasks.jit.origin.host = read_fact(builder, "host", &in);
        break;
    case FEATURE_KERNEL:
        replay->tasks.jit.origin.kernel_release = read_fact(builder, "kernel", &in);
        replay->lacks_preemption =
            !perf_kernel_reports_preemption(replay->tasks.jit.origin.kernel_release);
        break;
    case FEATURE_VERSION:
        version = take_string(&in);
        if (version.size)
            builder_get_run(builder)->writer =
                builder_intern_printf(builder, "perf %.*s", BYTES_PRINTF(version));
        break;
    case FEATURE_MACHINE:
        perf_stacker_set_machine(&replay->stacker,
                                 perf_machine_named(read_fact(builder, "machine", &in)));
        break;
    case FEATURE_CPU:
        read_fact(builder, "processor", &in);
        break;
    case FEATURE_COMMAND:
        read_command(replay, &in);
        break;
    case FEATURE_CLOCK_DATA:
        read_clock_data(&replay->tasks.jit.origin, &in);
        break;
    case FEATURE_EVENT_NAMES:
        read_event_names(replay, &in);
        break;
    default:
        return simpleperf_read_feature(replay, feature, content);
    }
    return !in.failed;
}
