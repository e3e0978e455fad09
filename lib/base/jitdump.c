#include "jitdump.h"

#include "hash.h"
#include "sort.h"

enum { FILE_HEADER_SIZE = 40, RECORD_HEADER_SIZE = 16, FLAG_CYCLE_TIMESTAMPS = 1 };
enum { RECORD_LOAD, RECORD_MOVE, RECORD_LINES, RECORD_CLOSE, RECORD_UNWIND_TABLE };

/* V8 fills the header's padding with this value. It adds to each line's address the offset at which
 * `perf inject` puts the code in an ELF file. */
static constexpr uint32_t V8_PADDING = 0xdeadbeef;
enum { V8_LINE_ADDRESS_BIAS = 0x40 };

struct record_header {
    uint32_t type, size;
    uint64_t time;
};

struct parser {
    struct arena *arena;
    struct jitdump *dump;
    bool is_v8;
    number_map code_by_index;
    /* A line table precedes the record of its code. */
    uint64_t pending_lines_address;
    uint32_t first_pending_line;
};

bool jitdump_detect(struct bytes head)
{
    return bytes_start_with(head, "DTiJ") || bytes_start_with(head, "JiTD");
}

static struct record_header read_record_header(struct cursor *in)
{
    struct record_header header = {.type = cursor_u32(in, "record type")};
    header.size = cursor_u32(in, "record size");
    header.time = cursor_uint(in, 8, "record time");
    return header;
}

static int compare_lines(const void *a, const void *b)
{
    return ORDER(((const struct jit_line *)a)->offset, ((const struct jit_line *)b)->offset);
}

static void read_lines(struct parser *parser, struct cursor *in)
{
    struct jitdump *dump = parser->dump;
    uint64_t code_address = parser->pending_lines_address = cursor_uint(in, 8, "code address");
    dump->lines.count = parser->first_pending_line;
    const char *file = "";
    bool is_biased = parser->is_v8;
    for (uint64_t count = cursor_uint(in, 8, "line count"); count; count--) {
        uint64_t offset = cursor_uint(in, 8, "line address") - code_address;
        uint32_t line = cursor_u32(in, "line number");
        cursor_u32(in, "discriminator");
        struct bytes name = cursor_string(in, "source file");
        if (in->failed)
            return;
        file = bytes_equal(name, "\xff") ? file : (const char *)name.start; /* 0xff repeats it */
        is_biased &= offset >= V8_LINE_ADDRESS_BIAS;
        VEC_PUSH(parser->arena, dump->lines, {offset, file, line <= INT32_MAX ? line : 0});
    }
    for (uint32_t i = parser->first_pending_line; is_biased && i < dump->lines.count; i++)
        dump->lines.at[i].offset -= V8_LINE_ADDRESS_BIAS;
}

static void read_load(struct parser *parser, struct cursor *in, uint64_t time)
{
    struct jitdump *dump = parser->dump;
    cursor_bytes(in, 16, "thread and mapping address");
    uint64_t address = cursor_uint(in, 8, "code address"), size = cursor_uint(in, 8, "code size");
    uint64_t index = cursor_uint(in, 8, "code index");
    struct jit_code code = {.name = cursor_string(in, "function name"),
                            .first_line = parser->first_pending_line};
    code.instructions = cursor_bytes(in, size, "code");
    if (size > ~address)
        cursor_fail(in, "code address", 0);
    if (in->failed || !size)
        return;
    if (address == parser->pending_lines_address) {
        code.line_count = dump->lines.count - code.first_line;
        parser->first_pending_line = dump->lines.count;
    }
    if (code.line_count)
        sort_array(dump->lines.at + code.first_line, code.line_count, sizeof *dump->lines.at,
                   compare_lines);
    *map_slot(parser->arena, &parser->code_by_index, index) = dump->codes.count;
    VEC_PUSH(parser->arena, dump->events, {time, address, 0, dump->codes.count});
    VEC_PUSH(parser->arena, dump->codes, code);
}

static void read_move(struct parser *parser, struct cursor *in, uint64_t time)
{
    cursor_bytes(in, 16, "thread and mapping address");
    struct jit_event event = {time, .old_address = cursor_uint(in, 8, "old code address")};
    event.address = cursor_uint(in, 8, "new code address");
    cursor_uint(in, 8, "code size");
    event.code = map_get(&parser->code_by_index, cursor_uint(in, 8, "code index"));
    if (!in->failed && event.code != NONE)
        VEC_PUSH(parser->arena, parser->dump->events, event);
}

/* V8 miscalculates the size of a line table that names several files. The next record then starts
 * after the entries and at most 7 bytes of padding. Returns its offset, or 0 if there is none. */
static size_t find_record_after_lines(struct cursor entries_end, uint64_t time)
{
    for (size_t padding = 0; padding < 8; padding++) {
        struct cursor in = entries_end;
        cursor_bytes(&in, padding, "padding");
        struct record_header next = read_record_header(&in);
        if (!in.failed && (next.type == RECORD_LOAD || next.type == RECORD_UNWIND_TABLE) &&
            next.size >= RECORD_HEADER_SIZE && next.time - time <= time)
            return entries_end.offset + padding;
    }
    return 0;
}

/* Advances `in` to the next record. */
static pk_error *read_record(struct parser *parser, struct cursor *in)
{
    struct cursor body = *in;
    struct record_header header = read_record_header(&body);
    TRY(cursor_error(&body));
    if (parser->is_v8 && header.type == RECORD_LINES) {
        struct cursor entries = body;
        read_lines(parser, &entries);
        TRY(cursor_error(&entries));
        size_t next_offset = find_record_after_lines(entries, header.time);
        if (next_offset) {
            in->offset = next_offset;
            return nullptr;
        }
    }
    if (header.size < RECORD_HEADER_SIZE)
        cursor_fail(in, "record size", 0);
    cursor_bytes(in, header.size, "record");
    TRY(cursor_error(in));
    body.data.size = in->offset;
    if (header.type == RECORD_LOAD)
        read_load(parser, &body, header.time);
    else if (header.type == RECORD_MOVE)
        read_move(parser, &body, header.time);
    else if (header.type == RECORD_LINES)
        read_lines(parser, &body);
    return cursor_error(&body);
}

static pk_error *read_file_header(struct parser *parser, struct cursor *in)
{
    struct jitdump *dump = parser->dump;
    if (!jitdump_detect(in->data))
        return error_create(PK_ERROR_FORMAT, "offset 0: the jitdump magic number is missing");
    dump->big_endian = in->big_endian = bytes_start_with(in->data, "JiTD");
    cursor_u32(in, "magic number");
    uint32_t version = cursor_u32(in, "version"), size = cursor_u32(in, "header size");
    dump->machine = cursor_u32(in, "machine");
    parser->is_v8 = cursor_u32(in, "padding") == V8_PADDING;
    dump->pid = cursor_u32(in, "pid");
    cursor_uint(in, 8, "time");
    dump->has_cycle_timestamps = cursor_uint(in, 8, "flags") & FLAG_CYCLE_TIMESTAMPS;
    cursor_bytes(in, MAX(size, FILE_HEADER_SIZE) - FILE_HEADER_SIZE, "header");
    TRY(cursor_error(in));
    return version == 1 || version == 2
               ? nullptr
               : error_create(PK_ERROR_FORMAT,
                              "offset 0x4: jitdump version %" PRIu32 " is not supported", version);
}

pk_error *jitdump_parse(struct arena *arena, struct bytes data, struct jitdump *dump)
{
    *dump = (struct jitdump){};
    struct parser parser = {arena, dump};
    struct cursor in = {.data = data};
    TRY(read_file_header(&parser, &in));
    SCOPED_ERROR(error) = nullptr;
    while (!error && cursor_left(&in)) {
        error = read_record(&parser, &in);
        if (dump->codes.count && !dump->id)
            dump->id =
                arena_printf(arena, "%016" PRIx64, hash_bytes(bytes_slice(data, 0, in.offset)));
    }
    if (!dump->codes.count)
        return error ? error_take(&error) : error_create(PK_ERROR_FORMAT, "it contains no code");
    if (error)
        dump->corruption = arena_strdup(arena, pk_error_message(error));
    return nullptr;
}
