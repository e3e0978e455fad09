/* The features that simpleperf adds: symbols of the functions that were hit, and its settings. */
#include "simpleperf.h"

#include "perf_feature_ids.h"
#include "protobuf.h"
#include "scan.h"

enum file_type { FILE_KERNEL, FILE_KERNEL_MODULE, FILE_ELF, FILE_DEX, FILE_SYMBOL_MAP };

static constexpr uint64_t NO_BASE = UINT64_MAX;

struct file_entry {
    struct bytes path;
    uint64_t type;
    uint64_t lowest_address; /* of its code, as linked */
    uint64_t base;           /* where that lies in the file, or in a kernel module's mapping */
    struct symbol_list symbols;
};

static void add_symbol(struct arena *arena, struct file_entry *entry, struct listed_symbol symbol)
{
    /* The dynamic linker's symbols have this prefix, which would keep them from being demangled. */
    if (bytes_start_with(symbol.name, "__dl_"))
        symbol.name = bytes_from(symbol.name, strlen("__dl_"));
    if (symbol.size)
        VEC_PUSH(arena, entry->symbols.symbols, symbol);
}

static void parse_plain_entry(struct arena *arena, struct cursor *in, struct file_entry *entry)
{
    entry->path = cursor_string(in, "path");
    entry->type = cursor_u32(in, "file type");
    entry->lowest_address = cursor_uint(in, 8, "lowest address");
    for (uint32_t count = cursor_u32(in, "symbol count"); count && !in->failed; count--) {
        struct listed_symbol symbol = {.address = cursor_uint(in, 8, "address")};
        symbol.size = cursor_u32(in, "size");
        symbol.name = cursor_string(in, "name");
        add_symbol(arena, entry, symbol);
    }
    if ((entry->type == FILE_ELF || entry->type == FILE_KERNEL_MODULE) && cursor_left(in))
        entry->base = cursor_uint(in, 8, "base");
}

/* A symbol; or what is particular to a type of file, whose only field is also a number. */
static struct listed_symbol parse_inner_message(struct cursor *in, const struct field *message)
{
    struct listed_symbol symbol = {};
    struct cursor inner = protobuf_enter(in, message);
    for (struct field field; protobuf_next(&inner, &field);) {
        if (field.number == 1)
            symbol.address = field.value;
        else if (field.number == 2)
            symbol.size = field.value;
        else if (field.number == 3)
            symbol.name = field.bytes;
    }
    protobuf_leave(in, &inner);
    return symbol;
}

static void parse_protobuf_entry(struct arena *arena, struct cursor *in, struct file_entry *entry)
{
    for (struct field field; protobuf_next(in, &field);) {
        if (field.number == 1)
            entry->path = field.bytes;
        else if (field.number == 2)
            entry->type = field.value;
        else if (field.number == 3)
            entry->lowest_address = field.value;
        else if (field.number == 4)
            add_symbol(arena, entry, parse_inner_message(in, &field));
        else if (field.number == 6 || field.number == 7)
            entry->base = parse_inner_message(in, &field).address;
    }
}

/* The perf-PID.map of a JIT compiler. No mapping needs to cover its runtime addresses. */
static void add_symbol_map(struct perf_replay *replay, const struct file_entry *entry)
{
    struct bytes name =
        bytes_of(path_base(arena_copy(&replay->arena, entry->path.start, entry->path.size)));
    uint64_t pid;
    if (!scan_literal(&name, "perf-") || !scan_decimal(&name, &pid))
        return;
    struct code_ranges *ranges =
        perf_jit_add_carried_map(&replay->tasks.jit, (int32_t)pid, entry->path);
    VEC_EACH (symbol, entry->symbols.symbols)
        code_ranges_add(&replay->tasks.locator, ranges, symbol->address, symbol->size,
                        symbol->name);
}

static void add_entry(struct perf_replay *replay, const struct file_entry *entry)
{
    if (entry->type == FILE_SYMBOL_MAP)
        add_symbol_map(replay, entry);
    struct perf_file *file = perf_tasks_file(&replay->tasks, entry->path);
    file->is_bytecode = entry->type == FILE_DEX;
    if (entry->symbols.symbols.count) {
        file->symbols = NEW(&replay->arena, struct symbol_list, 1);
        *file->symbols = entry->symbols;
    }
    bool has_base = entry->base != NO_BASE;
    file->shift = file->is_bytecode ? 0 : entry->lowest_address - (has_base ? entry->base : 0);
    if (entry->type == FILE_ELF)
        file->addressing = has_base ? CARRIED_BY_FILE_OFFSET : CARRIED_BY_MAPPING_OFFSET;
    else if (entry->type == FILE_DEX)
        file->addressing = CARRIED_BY_FILE_OFFSET;
    else if (entry->type == FILE_KERNEL_MODULE && has_base &&
             (entry->base || entry->lowest_address))
        file->addressing = CARRIED_BY_MAPPING_OFFSET;
}

static bool read_files(struct perf_replay *replay, struct bytes content, bool is_protobuf)
{
    struct cursor in = {.data = content};
    while (cursor_left(&in)) {
        struct cursor fields = {.data = cursor_bytes(&in, cursor_u32(&in, "size"), "file")};
        struct file_entry entry = {.base = NO_BASE};
        (is_protobuf ? parse_protobuf_entry : parse_plain_entry)(&replay->arena, &fields, &entry);
        if (in.failed || fields.failed)
            return false;
        add_entry(replay, &entry);
    }
    return !in.failed;
}

/* A line "name,type,config" for each event. */
static void name_events(struct perf_replay *replay, struct bytes lines)
{
    struct bytes line;
    for (uint32_t i = 0; i < PERF_EVENTS_MAX && scan_line(&lines, &line); i++) {
        struct bytes name = scan_until(&line, ',');
        uint64_t type, config;
        if (!scan_decimal(&line, &type) || !scan_literal(&line, ",") ||
            !scan_decimal(&line, &config))
            continue;
        VEC_EACH (event, replay->events.list) {
            if (!event->name && event->type == type && event->config == config) {
                event->name = arena_copy(&replay->arena, name.start, name.size);
                break;
            }
        }
    }
}

static bool read_info(struct perf_replay *replay, struct bytes content)
{
    static const char *const facts[][2] = {
        {"app_package_name", "app"}, {"android_version", "Android"}, {"product_props", "device"}};
    struct profile_builder *builder = replay->builder;
    struct cursor in = {.data = content};
    while (cursor_left(&in)) {
        struct bytes key = cursor_string(&in, "key"), value = cursor_string(&in, "value");
        int64_t seconds;
        if (bytes_equal(key, "event_type_info"))
            name_events(replay, value);
        else if (bytes_equal(key, "trace_offcpu"))
            replay->roles.traces_off_cpu = bytes_equal(value, "true");
        else if (bytes_equal(key, "simpleperf_version"))
            builder_get_run(builder)->writer =
                builder_intern_printf(builder, "simpleperf %.*s", BYTES_PRINTF(value));
        else if (bytes_equal(key, "timestamp") && scan_signed(&value, &seconds))
            builder_get_run(builder)->start_ns = multiply_saturating(seconds, 1000000000);
        for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
            if (bytes_equal(key, facts[i][0]))
                builder_add_metadata(builder, facts[i][1], "%.*s", BYTES_PRINTF(value));
    }
    return !in.failed;
}

bool simpleperf_read_feature(struct perf_replay *replay, uint64_t feature, struct bytes content)
{
    if (feature == FEATURE_SIMPLEPERF_INFO)
        return read_info(replay, content);
    if (feature == FEATURE_SIMPLEPERF_FILES || feature == FEATURE_SIMPLEPERF_FILES_2)
        return read_files(replay, content, feature == FEATURE_SIMPLEPERF_FILES_2);
    return true;
}
