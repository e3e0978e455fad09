#include "embedded_codec.h"

enum { FLAG_UNDECODED = 4 }; /* added to an enum flow */

const char *format_embedded_function_name(const struct profile *profile, uint32_t function,
                                          struct arena *arena)
{
    const struct function *record = &profile->functions.at[function];
    return arena_printf(arena, "%s %s %" PRIu32, profile_get_text(profile, record->name),
                        profile_get_text(profile, record->scope), record->instance);
}

uint64_t hash_source_lines(const struct source_file *file)
{
    uint64_t hash = 0;
    VEC_EACH (line, file->lines)
        hash = hash_mix(hash, hash_bytes(*line));
    return hash;
}

void encode_source_lines(struct out *out, const struct source_file *file, struct line_range range)
{
    for (uint32_t line = range.first; line <= range.last; line++) {
        out_write(out, file->lines.at[line - 1].start, file->lines.at[line - 1].size);
        out_char(out, '\n');
    }
}

static void encode_string(struct out *out, const char *text)
{
    out_text(out, text ? text : "");
    out_char(out, 0);
}

/* An index into the paths so far; the next unused index is followed by a new path. */
static void encode_path(struct out *out, number_map *indexes, struct arena *arena, string_id id,
                        const char *path)
{
    uint32_t *index = map_slot(arena, indexes, id);
    out_varint(out, *index == NONE ? indexes->count - 1 : *index);
    if (*index == NONE) {
        *index = indexes->count - 1;
        encode_string(out, path);
    }
}

void encode_instructions(struct out *out, const struct code_listing *listing,
                         const struct profile *profile, const struct function_code *code)
{
    SCRATCH(scratch);
    number_map path_indexes = {};
    uint64_t next_address = 0;
    VEC_EACH (instruction, code->instructions) {
        out_varint(out, instruction->address - next_address);
        next_address = instruction->address + instruction->size;
        out_varint(out, instruction->size);
        out_varint(out, instruction->flow | (instruction->is_undecoded ? FLAG_UNDECODED : 0U));
        encode_string(out, instruction->text);
        out_varint(out, instruction->target);
        encode_string(out, instruction->target_name);
        encode_path(out, &path_indexes, &scratch, instruction->file,
                    listing_get_path(listing, profile, instruction->file));
        out_varint(out, instruction->line);
        out_varint(out, instruction->inlined != nullptr);
        if (!instruction->inlined)
            continue;
        encode_string(out, instruction->inlined);
        encode_path(out, &path_indexes, &scratch, instruction->inlined_file,
                    listing_get_path(listing, profile, instruction->inlined_file));
        out_varint(out, instruction->inlined_line);
    }
}

struct instruction_decoder {
    struct cursor in;
    struct code_listing *listing;
    const struct profile *profile;
    index_vec paths;
};

static const char *decode_string(struct cursor *in)
{
    const struct bytes text = cursor_string(in, "string");
    return text.size ? (const char *)text.start : "";
}

static string_id decode_path(struct instruction_decoder *decoder)
{
    const uint64_t index = cursor_varint(&decoder->in, "path index");
    if (index == decoder->paths.count)
        VEC_PUSH(
            &decoder->listing->arena, decoder->paths,
            listing_intern_path(decoder->listing, decoder->profile, decode_string(&decoder->in)));
    if (index < decoder->paths.count)
        return decoder->paths.at[index];
    cursor_fail(&decoder->in, "path index", 0);
    return 0;
}

bool decode_instructions(struct bytes data, struct code_listing *listing,
                         const struct profile *profile, struct function_code *code)
{
    struct instruction_decoder decoder = {{data}, listing, profile};
    struct cursor *in = &decoder.in;
    for (uint64_t next_address = 0; cursor_left(in);) {
        struct instruction instruction = {next_address + cursor_varint(in, "address")};
        instruction.size = (uint32_t)cursor_varint(in, "size");
        next_address = instruction.address + instruction.size;
        const uint64_t flags = cursor_varint(in, "flow"), flow = flags % FLAG_UNDECODED;
        instruction.is_undecoded = flags & FLAG_UNDECODED;
        instruction.flow = flow <= FLOW_CALL ? (enum flow)flow : FLOW_ON;
        instruction.text = decode_string(in);
        instruction.target = cursor_varint(in, "target");
        const char *target_name = decode_string(in);
        instruction.target_name = *target_name ? target_name : nullptr;
        instruction.file = decode_path(&decoder);
        instruction.line = (uint32_t)cursor_varint(in, "line");
        if (cursor_varint(in, "inlined flag")) {
            instruction.inlined = decode_string(in);
            instruction.inlined_file = decode_path(&decoder);
            instruction.inlined_line = (uint32_t)cursor_varint(in, "inlined line");
        }
        VEC_PUSH(&listing->arena, code->instructions, instruction);
    }
    return !in->failed;
}
