#include "perf_event.h"

/* The fields that may end any record, in their order there. */
#define TRAILER_FIELDS \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
     PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define BEFORE_ID (BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define READ_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* Newer than some hosts' headers. */
enum { READ_LOST = 1 << 4, BRANCH_HW_INDEX = 1 << 17, BRANCH_COUNTERS = 1 << 19 };

enum {
    FLAG_INHERIT = 1,
    FLAG_FREQ = 10,
    FLAG_PRECISE = 15,
    FLAG_SAMPLE_ID_ALL = 18,
    FLAG_USE_CLOCKID = 25,
    FLAG_CONTEXT_SWITCH = 26,
    FLAG_WRITE_BACKWARD = 27
};

/* The size of the 8-byte fields that `mask` has. Masks are sparse, and without an instruction
 * for it the compiler's own count is a call. */
static inline size_t size_of_fields(uint64_t mask)
{
    size_t size = 0;
    for (; mask; mask &= mask - 1)
        size += 8;
    return size;
}

/* 0 if it lies outside. */
static inline uint64_t word_at(struct bytes data, size_t offset, bool big_endian)
{
    return data.size >= 8 && offset <= data.size - 8 ? load_uint(data.start + offset, 8, big_endian)
                                                     : 0;
}

/* The flags are C bit-fields, which a big-endian compiler allots from the top of each byte. */
static bool has_flag(const uint8_t *attr, unsigned flag, bool big_endian)
{
    return attr[40 + flag / 8] & (big_endian ? 0x80 >> flag % 8 : 1 << flag % 8);
}

pk_error *perf_add_event(struct arena *arena, struct perf_events *events, struct bytes attr)
{
    if (attr.size < PERF_ATTR_SIZE_VER0)
        return error_create(PK_ERROR_FORMAT,
                            "an event is described in %zu bytes, and the least is %d", attr.size,
                            PERF_ATTR_SIZE_VER0);
    if (events->list.count == PERF_EVENTS_MAX)
        return error_create(PK_ERROR_FORMAT, "more than %d events", PERF_EVENTS_MAX);
    bool big = events->big_endian;
    VEC_PUSH(arena, events->list,
             {.type = (uint32_t)load_uint(attr.start, 4, big),
              .config = word_at(attr, 8, big),
              .period = has_flag(attr.start, FLAG_FREQ, big) ? 0 : word_at(attr, 16, big),
              .frequency = has_flag(attr.start, FLAG_FREQ, big) ? word_at(attr, 16, big) : 0,
              .sample_type = word_at(attr, 24, big),
              .read_format = word_at(attr, 32, big),
              .branch_sample_type = word_at(attr, 72, big),
              .user_registers = word_at(attr, 80, big),
              .inherit = has_flag(attr.start, FLAG_INHERIT, big),
              .sample_id_all = has_flag(attr.start, FLAG_SAMPLE_ID_ALL, big),
              .precise = has_flag(attr.start, FLAG_PRECISE, big) ||
                         has_flag(attr.start, FLAG_PRECISE + 1, big)});
    enum { CLOCK_ID_OFFSET = 92, LINUX_CLOCK_MONOTONIC = 1 };
    struct cursor clock_id = {attr, CLOCK_ID_OFFSET, big};
    events->has_monotonic_clock |= has_flag(attr.start, FLAG_USE_CLOCKID, big) &&
                                   cursor_u32(&clock_id, "clock id") == LINUX_CLOCK_MONOTONIC;
    events->overwrites_buffers |= has_flag(attr.start, FLAG_WRITE_BACKWARD, big);
    events->has_switch_records |= has_flag(attr.start, FLAG_CONTEXT_SWITCH, big);
    /* The kernel turns a clock's frequency into a fixed period. */
    struct perf_event *event = &events->list.at[events->list.count - 1];
    if (perf_event_is_clock(event) && event->frequency)
        event->period = 1000000000 / event->frequency;
    const uint64_t times =
        event->read_format & (event->read_format & PERF_FORMAT_GROUP ? 0 : READ_TIMES);
    event->reading_id_offset = 8 + (uint32_t)size_of_fields(times);
    event->reading_size =
        event->reading_id_offset +
        (uint32_t)size_of_fields(event->read_format & (PERF_FORMAT_ID | READ_LOST));
    return nullptr;
}

void perf_set_event_id(struct arena *arena, struct perf_events *events, uint64_t id, uint32_t event)
{
    *map_slot(arena, &events->by_id, id) = event;
    events->id_cache[id % ARRAY_SIZE(events->id_cache)] = (struct perf_id_slot){id, event + 1};
}

const char *perf_event_name(struct arena *arena, const struct perf_event *event)
{
    static const char *const hardware[] = {"cycles",
                                           "instructions",
                                           "cache-references",
                                           "cache-misses",
                                           "branches",
                                           "branch-misses",
                                           "bus-cycles",
                                           "stalled-cycles-frontend",
                                           "stalled-cycles-backend",
                                           "ref-cycles"};
    static const char *const software[] = {
        "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
        "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"};
    if (event->name && *event->name)
        return event->name;
    if (event->type == PERF_TYPE_HARDWARE && perf_event_get_code(event) < ARRAY_SIZE(hardware))
        return hardware[perf_event_get_code(event)];
    if (event->type == PERF_TYPE_SOFTWARE && event->config < ARRAY_SIZE(software))
        return software[event->config];
    return arena_printf(arena, "event-%" PRIu32 "-%#" PRIx64, event->type,
                        perf_event_get_code(event));
}

/* All events agree on where the id is, or records could not be told apart. */
static inline uint32_t event_of_sample(const struct perf_events *events, struct bytes body)
{
    if (events->list.count <= 1)
        return events->list.count - 1;
    uint64_t fields = events->list.at[0].sample_type;
    if (!(fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
        return 0;
    size_t offset = fields & PERF_SAMPLE_IDENTIFIER ? 0 : size_of_fields(fields & BEFORE_ID);
    return perf_find_event(events, word_at(body, offset, events->big_endian));
}

/* The sample_type bits of the fields that end a record that is not a sample. */
static inline uint64_t get_trailer_fields(const struct perf_events *events, struct bytes body)
{
    if (!events->list.count)
        return 0;
    const struct perf_event *event = &events->list.at[0];
    if (event->sample_type & PERF_SAMPLE_IDENTIFIER) {
        uint32_t own = perf_find_event(events, word_at(body, body.size - 8, events->big_endian));
        event = own == NONE ? event : &events->list.at[own];
    }
    return event->sample_id_all ? event->sample_type & TRAILER_FIELDS : 0;
}

/* Returns `field`, one of the trailer's `fields`, or nullptr if it is absent. */
static inline const uint8_t *find_trailer_field(struct bytes body, uint64_t fields, uint64_t field)
{
    /* STREAM_ID precedes CPU, though its bit is higher. */
    const size_t size = size_of_fields(
        fields & (field == PERF_SAMPLE_CPU ? field | PERF_SAMPLE_IDENTIFIER : -field));
    return (fields & field) && size <= body.size ? body.start + body.size - size : nullptr;
}

static inline const uint8_t *find_trailer_time(const struct perf_events *events, struct bytes body)
{
    return find_trailer_field(body, get_trailer_fields(events, body), PERF_SAMPLE_TIME);
}

uint64_t perf_record_time(const struct perf_events *events, const struct perf_record *record)
{
    if (record->type != PERF_RECORD_SAMPLE) {
        const uint8_t *time = find_trailer_time(events, record->body);
        return time ? load_uint(time, 8, events->big_endian) : 0;
    }
    uint32_t event = event_of_sample(events, record->body);
    uint64_t fields = event == NONE ? 0 : events->list.at[event].sample_type;
    return fields & PERF_SAMPLE_TIME
               ? word_at(record->body, size_of_fields(fields & BEFORE_TIME), events->big_endian)
               : 0;
}

bool perf_record_is_synthesized(const struct perf_events *events, const struct perf_record *record)
{
    if (record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2 &&
        record->type != PERF_RECORD_COMM && record->type != PERF_RECORD_FORK &&
        record->type != PERF_RECORD_KSYMBOL)
        return false;
    const uint8_t *time = find_trailer_time(events, record->body);
    return time && !load_uint(time, 8, events->big_endian);
}

struct perf_record_source perf_get_record_source(const struct perf_events *events,
                                                 const struct perf_record *record)
{
    const bool big_endian = events->big_endian;
    const uint64_t fields = get_trailer_fields(events, record->body);
    const uint8_t *ids = find_trailer_field(record->body, fields, PERF_SAMPLE_TID),
                  *cpu = find_trailer_field(record->body, fields, PERF_SAMPLE_CPU),
                  *time = find_trailer_field(record->body, fields, PERF_SAMPLE_TIME);
    return (struct perf_record_source){ids ? (int32_t)load_uint(ids, 4, big_endian) : -1,
                                       ids ? (int32_t)load_uint(ids + 4, 4, big_endian) : -1,
                                       cpu ? (int32_t)load_uint(cpu, 4, big_endian) : -1,
                                       time ? load_uint(time, 8, big_endian) : 0};
}

static inline uint64_t word_if(struct cursor *in, uint64_t present)
{
    return present ? cursor_uint(in, 8, "sample") : 0;
}

static struct bytes take_readings(struct cursor *in, const struct perf_event *event)
{
    const uint64_t format = event->read_format;
    uint64_t count = 1;
    if (format & PERF_FORMAT_GROUP) {
        count = cursor_uint(in, 8, "group size");
        cursor_bytes(in, size_of_fields(format & READ_TIMES), "group times");
    }
    return cursor_array(in, count, event->reading_size, "readings");
}

static void take_user_state(struct cursor *in, const struct perf_event *event,
                            struct perf_sample *sample)
{
    if (event->sample_type & PERF_SAMPLE_BRANCH_STACK) {
        uint64_t count = cursor_uint(in, 8, "branch count");
        word_if(in, event->branch_sample_type & BRANCH_HW_INDEX);
        struct bytes branches = cursor_array(in, count, PERF_BRANCH_ENTRY_SIZE, "branches");
        cursor_array(in, count, event->branch_sample_type & BRANCH_COUNTERS ? 8 : 0, "counters");
        if (event->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
            sample->calls = branches;
    }
    sample->register_abi = word_if(in, event->sample_type & PERF_SAMPLE_REGS_USER);
    if (sample->register_abi)
        sample->registers = cursor_bytes(in, size_of_fields(event->user_registers), "registers");
    uint64_t size = word_if(in, event->sample_type & PERF_SAMPLE_STACK_USER);
    struct bytes stack = cursor_bytes(in, size, "stack");
    sample->stack = bytes_slice(stack, 0, word_if(in, size));
}

bool perf_parse_sample(const struct perf_events *events, const struct perf_record *record,
                       struct perf_sample *sample)
{
    sample->event = event_of_sample(events, record->body);
    if (sample->event == NONE)
        return false;
    const struct perf_event *event = &events->list.at[sample->event];
    const uint64_t fields = event->sample_type;
    const struct bytes nothing = {};
    struct cursor in = {.data = record->body, .big_endian = events->big_endian};
    sample->mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    sample->id = word_if(&in, fields & PERF_SAMPLE_IDENTIFIER);
    sample->ip = word_if(&in, fields & PERF_SAMPLE_IP);
    sample->pid = fields & PERF_SAMPLE_TID ? (int32_t)cursor_u32(&in, "pid") : -1;
    sample->tid = fields & PERF_SAMPLE_TID ? (int32_t)cursor_u32(&in, "tid") : -1;
    sample->time = word_if(&in, fields & PERF_SAMPLE_TIME);
    word_if(&in, fields & PERF_SAMPLE_ADDR);
    sample->id |= word_if(&in, fields & PERF_SAMPLE_ID);
    word_if(&in, fields & PERF_SAMPLE_STREAM_ID);
    sample->cpu = -1;
    if (fields & PERF_SAMPLE_CPU) {
        sample->cpu = (int32_t)cursor_u32(&in, "cpu");
        cursor_u32(&in, "cpu");
    }
    sample->period = fields & PERF_SAMPLE_PERIOD ? word_if(&in, true) : MAX(event->period, 1);
    sample->readings = fields & PERF_SAMPLE_READ ? take_readings(&in, event) : nothing;
    sample->chain = cursor_array(&in, word_if(&in, fields & PERF_SAMPLE_CALLCHAIN), 8, "chain");
    sample->raw =
        fields & PERF_SAMPLE_RAW ? cursor_bytes(&in, cursor_u32(&in, "raw"), "raw") : nothing;
    sample->registers = nothing;
    sample->stack = nothing;
    sample->calls = nothing;
    if (fields & (PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER))
        take_user_state(&in, event, sample);
    return !in.failed;
}

bool perf_sample_register(const struct perf_events *events, const struct perf_sample *sample,
                          unsigned bit, uint64_t *value)
{
    uint64_t mask = events->list.at[sample->event].user_registers, wanted = (uint64_t)1 << bit;
    *value = word_at(sample->registers, size_of_fields(mask & (wanted - 1)), events->big_endian);
    return sample->registers.size && (mask & wanted);
}
