#include "line_program.h"

#include <dwarf.h>

enum { MD5_SIZE = 16 };

struct header {
    struct cursor in;
    const struct debug_info *info;
    unsigned offset_size;
};

static const char *read_text(struct cursor *in)
{
    return (const char *)cursor_string(in, "name").start;
}

/* One field of a version 5 directory or file, as text or as a number. */
static uint64_t read_form(struct header *header, uint64_t form, const char **text)
{
    struct cursor *in = &header->in;
    switch (form) {
    case DW_FORM_string:
        *text = read_text(in);
        return 0;
    case DW_FORM_line_strp:
    case DW_FORM_strp: {
        struct bytes table =
            form == DW_FORM_strp ? header->info->strings : header->info->line_strings;
        struct cursor at = {.data =
                                bytes_from(table, cursor_uint(in, header->offset_size, "name"))};
        *text = read_text(&at);
        return 0;
    }
    case DW_FORM_udata:
        return cursor_varint(in, "number");
    case DW_FORM_data1:
        return cursor_uint(in, 1, "number");
    case DW_FORM_data2:
        return cursor_uint(in, 2, "number");
    case DW_FORM_data4:
        return cursor_uint(in, 4, "number");
    case DW_FORM_data8:
        return cursor_uint(in, 8, "number");
    case DW_FORM_data16:
    case DW_FORM_block:
        return cursor_bytes(in, form == DW_FORM_block ? cursor_varint(in, "size") : 16, "block")
            .size;
    default:
        cursor_fail(in, "form", 0);
        return 0;
    }
}

static void read_entries(struct line_program *program, struct header *header, bool directories)
{
    struct cursor *in = &header->in;
    uint64_t field_count = cursor_uint(in, 1, "fields");
    const struct cursor fields = *in;
    for (uint64_t i = 0; i < 2 * field_count; i++)
        cursor_varint(in, "field");
    for (uint64_t left = cursor_varint(in, "entries"); left && field_count && !in->failed; left--) {
        struct cursor field = fields;
        struct line_file entry = {.name = ""};
        for (uint64_t i = 0; i < field_count; i++) {
            uint64_t meaning = cursor_varint(&field, "field");
            const char *text = "";
            size_t start = in->offset;
            uint64_t number = read_form(header, cursor_varint(&field, "field"), &text);
            if (meaning == DW_LNCT_MD5 && in->offset - start == MD5_SIZE)
                entry.md5 = in->data.start + start;
            entry.name = meaning == DW_LNCT_path ? text : entry.name;
            entry.directory = meaning == DW_LNCT_directory_index ? number : entry.directory;
        }
        if (directories)
            VEC_PUSH(program->arena, program->directories, entry.name);
        else
            VEC_PUSH(program->arena, program->files, entry);
    }
}

/* Before version 5, both lists count from 1. */
static void read_old_entries(struct line_program *program, struct cursor *in)
{
    VEC_PUSH(program->arena, program->directories, program->compile_directory);
    for (const char *name; *(name = read_text(in));)
        VEC_PUSH(program->arena, program->directories, name);
    VEC_PUSH(program->arena, program->files, {.name = ""});
    for (const char *name; *(name = read_text(in));) {
        VEC_PUSH(program->arena, program->files, {name, cursor_varint(in, "directory"), nullptr});
        cursor_varint(in, "time");
        cursor_varint(in, "size");
    }
}

bool line_program_init(struct line_program *program, struct arena *arena,
                       const struct debug_info *info, uint64_t offset,
                       const char *compile_directory)
{
    *program =
        (struct line_program){.arena = arena,
                              .compile_directory = compile_directory ? compile_directory : "",
                              .address_mask = info->address_mask};
    struct header header = {
        {.data = bytes_from(info->line, offset), .big_endian = info->source->big_endian}, info, 4};
    struct cursor *in = &header.in;
    uint64_t size = cursor_u32(in, "size");
    if (size == UINT32_MAX)
        size = cursor_uint(in, header.offset_size = 8, "size");
    in->data = cursor_bytes(in, size, "program");
    in->offset = 0;
    uint64_t version = cursor_uint(in, 2, "version");
    cursor_bytes(in, version >= 5 ? 2 : 0, "address size");
    uint64_t header_size = cursor_uint(in, header.offset_size, "header size");
    program->code = *in;
    cursor_bytes(&program->code, header_size, "header");
    program->instruction_size = (unsigned)cursor_uint(in, 1, "instruction size");
    cursor_bytes(in, version >= 4 ? 2 : 1, "defaults");
    program->line_base = (int)(cursor_uint(in, 1, "line base") ^ 0x80) - 0x80;
    program->line_range = (unsigned)cursor_uint(in, 1, "line range");
    program->first_special = (unsigned)cursor_uint(in, 1, "opcode base");
    program->operand_counts = cursor_bytes(in, program->first_special - 1U, "operand counts");
    if (version >= 5) {
        read_entries(program, &header, true);
        read_entries(program, &header, false);
    } else {
        read_old_entries(program, in);
    }
    return !in->failed && version >= 2 && version <= 5 && program->line_range;
}

/* Of several rows at one address the last counts. */
static inline void add_row(const struct line_program *program, line_sequence *sequence,
                           struct line_stretch row)
{
    row.start &= program->address_mask;
    while (sequence->count && sequence->at[sequence->count - 1].start >= row.start)
        sequence->count--;
    const struct line_stretch *last =
        sequence->count ? &sequence->at[sequence->count - 1] : nullptr;
    if (!last || last->file != row.file || last->line != row.line)
        VEC_PUSH(program->arena, *sequence, row);
}

/* Returns whether it ends the sequence. */
static bool run_extended(struct cursor *in, struct line_stretch *row)
{
    struct bytes body = cursor_bytes(in, cursor_varint(in, "size"), "instruction");
    if (body.size && body.start[0] == DW_LNE_set_address &&
        (body.size == 9 || body.size == 5 || body.size == 3))
        row->start = load_uint(body.start + 1, (unsigned)body.size - 1, in->big_endian);
    return body.size && body.start[0] == DW_LNE_end_sequence;
}

static void run_standard(struct line_program *program, unsigned opcode, struct line_stretch *row)
{
    struct cursor *in = &program->code;
    if (opcode == DW_LNS_advance_pc)
        row->start += cursor_varint(in, "operand") * program->instruction_size;
    else if (opcode == DW_LNS_advance_line)
        row->line += (uint32_t)cursor_signed_varint(in, "operand");
    else if (opcode == DW_LNS_set_file)
        row->file = (uint32_t)cursor_varint(in, "operand");
    else if (opcode == DW_LNS_const_add_pc)
        row->start += (uint64_t)((255 - program->first_special) / program->line_range) *
                      program->instruction_size;
    else if (opcode == DW_LNS_fixed_advance_pc)
        row->start += cursor_uint(in, 2, "operand");
    else
        for (unsigned left = program->operand_counts.start[opcode - 1]; left; left--)
            cursor_varint(in, "operand");
}

bool line_program_next(struct line_program *program, line_sequence *sequence)
{
    const struct line_stretch initial = {.file = 1, .line = 1};
    struct line_stretch row = initial;
    sequence->count = 0;
    while (cursor_left(&program->code)) {
        unsigned opcode = program->code.data.start[program->code.offset++];
        if (opcode >= program->first_special) {
            opcode -= program->first_special;
            row.start += (uint64_t)(opcode / program->line_range) * program->instruction_size;
            row.line += (uint32_t)(program->line_base + (int)(opcode % program->line_range));
            add_row(program, sequence, row);
        } else if (opcode == DW_LNS_copy) {
            add_row(program, sequence, row);
        } else if (opcode) {
            run_standard(program, opcode, &row);
        } else if (run_extended(&program->code, &row)) {
            add_row(program, sequence, (struct line_stretch){row.start, NONE, NONE});
            if (sequence->count > 1)
                return true;
            sequence->count = 0;
            row = initial;
        }
    }
    return false;
}

static bool is_absolute(const char *path)
{
    return path[0] == '/' || path[0] == '\\' || (path[0] && path[1] == ':');
}

static const char *under(struct arena *arena, const char *directory, const char *path)
{
    while (path[0] == '.' && path[1] == '/')
        path += 2;
    return is_absolute(path)                  ? path
           : !*path || strcmp(path, ".") == 0 ? directory
                                              : path_join(arena, directory, path);
}

const struct line_file *line_program_file(struct line_program *program, struct arena *keep,
                                          uint64_t index)
{
    struct line_file *file = index < program->files.count ? &program->files.at[index] : nullptr;
    if (!file || !*file->name || file->path)
        return file && file->path ? file : nullptr;
    const char *directory = file->directory < program->directories.count
                                ? program->directories.at[file->directory]
                                : "";
    if (file->directory)
        directory = under(program->arena, program->compile_directory, directory);
    file->path = arena_strdup(keep, under(program->arena, directory, file->name));
    file->md5 = file->md5 ? (uint8_t *)arena_copy(keep, file->md5, MD5_SIZE) : nullptr;
    return file;
}
