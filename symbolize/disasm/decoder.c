#include "decoder.h"

#include "calls.h"
#include "jitdump_binary.h"
#include <elf.h>
#include <stdio.h>

enum {
    DATA_ROW_SIZE = 4,
    OBJDUMP_GAP_MAX = 32 << 10, /* decoding this much more is faster than another process */
};

void decoder_init(struct decoder *decoder, const struct binary *binary)
{
    *decoder = (struct decoder){.binary = binary};
    code_map_init(&decoder->map, &decoder->arena, binary);
    capstone_decoder_init(&decoder->capstone, &decoder->arena, &decoder->map);
}

void decoder_deinit(struct decoder *decoder)
{
    capstone_decoder_deinit(&decoder->capstone);
    arena_deinit(&decoder->arena);
}

void decoder_add_boundaries(struct decoder *decoder, address_vec addresses)
{
    VEC_EACH (address, addresses)
        VEC_PUSH(&decoder->arena, decoder->boundaries, {*address, 0});
    sort_keyed(decoder->boundaries.at, decoder->boundaries.count);
}

static bool is_x86(const struct binary *binary)
{
    return binary->machine == EM_386 || binary->machine == EM_X86_64;
}

/* objdump guesses the mode where the file does not give it, and cannot read a JIT dump. */
static bool can_use_objdump(const struct decoder *decoder, enum code_mode mode)
{
    return mode != MODE_DATA && mode != MODE_UNKNOWN && !decoder->map.requires_debug_file &&
           decoder->binary->kind != &binary_kind_jitdump;
}

static bool has_undecoded_instruction(struct decoder *decoder, const struct extent *extent)
{
    bool is_found = false;
    for (uint64_t address = extent->start, end = binary_code_end(decoder->binary, extent);
         address < end;) {
        const struct instruction instruction = decoder_next(decoder, extent->symbol, address, end);
        is_found |= instruction.is_undecoded &&
                    can_use_objdump(
                        decoder, code_map_find_range(&decoder->map, extent->symbol, address).mode);
        address += instruction.size;
    }
    return is_found;
}

pk_error *decoder_run_objdump(struct decoder *decoder, const char *program,
                              const struct extent *extents, uint32_t extent_count)
{
    SCRATCH(scratch);
    decoder->objdump = program;
    keyed_vec order = {};
    for (uint32_t i = 0; program && i < extent_count; i++)
        if (has_undecoded_instruction(decoder, &extents[i]))
            VEC_PUSH(&scratch, order, {extents[i].start, i});
    sort_keyed(order.at, order.count);
    for (uint32_t first = 0, next = 0; first < order.count; first = next) {
        uint64_t end = order.at[first].key;
        while (next < order.count &&
               order.at[next].key - MIN(end, order.at[next].key) <= OBJDUMP_GAP_MAX)
            end = binary_code_end(decoder->binary, &extents[order.at[next++].id]);
        instruction_vec instructions = {};
        pk_error *error = objdump_read_range(program, decoder->binary, order.at[first].key, end,
                                             &decoder->arena, &instructions);
        if (error)
            return error_advise(error_prefix(error, "--objdump"),
                                "Name the objdump of the toolchain that built %s",
                                decoder->binary->path);
        /* The functions in the gaps stay capstone's, whichever others were requested. */
        uint32_t index = first;
        VEC_EACH (instruction, instructions) {
            while (index + 1 < next && order.at[index + 1].key <= instruction->address)
                index++;
            if (instruction->address < extents[order.at[index].id].end)
                VEC_PUSH(&decoder->arena, decoder->objdump_instructions, *instruction);
        }
    }
    return nullptr;
}

static bool find_objdump_instruction(const struct decoder *decoder, enum code_mode mode,
                                     struct bytes code, struct instruction *instruction)
{
    const uint32_t count = VEC_COUNT_AT_MOST(decoder->objdump_instructions, instruction->address);
    const struct instruction *found =
        count ? &decoder->objdump_instructions.at[count - 1] : nullptr;
    if (!found || found->address != instruction->address || found->size > code.size ||
        !can_use_objdump(decoder, mode))
        return false;
    *instruction = *found;
    return true;
}

static void add_line_boundaries(struct decoder *decoder)
{
    const struct binary *binary = decoder->binary;
    if (decoder->has_line_boundaries || (!binary->has_lines && !binary->debug_file))
        return;
    decoder->has_line_boundaries = true;
    SCRATCH(scratch);
    address_vec starts = {};
    lines_list_starts(&scratch, binary, &starts);
    decoder_add_boundaries(decoder, starts);
}

/* A row of bytes is one instruction if the size is known, and never spans a known boundary. */
static size_t get_row_size(struct decoder *decoder, enum code_mode mode, struct bytes code,
                           uint64_t address)
{
    uint64_t size = get_instruction_size(&decoder->map, mode, code);
    /* Xtensa has padding of any size after jumps. */
    if (mode != MODE_DATA && (!size || decoder->binary->machine == EM_XTENSA))
        add_line_boundaries(decoder);
    size = MIN(size ? size : DATA_ROW_SIZE, code.size);
    uint32_t next = VEC_COUNT_AT_MOST(decoder->boundaries, address);
    if (next < decoder->boundaries.count)
        size = MIN(size, decoder->boundaries.at[next].key - address);
    next = VEC_COUNT_AT_MOST(decoder->objdump_instructions, address);
    if (next < decoder->objdump_instructions.count && can_use_objdump(decoder, mode))
        size = MIN(size, decoder->objdump_instructions.at[next].address - address);
    return (size_t)size;
}

static const char *format_bytes(struct decoder *decoder, struct bytes code)
{
    char *end = stpcpy(decoder->text, ".byte");
    for (size_t i = 0; i < code.size; i++)
        end += sprintf(end, "%s 0x%02x", i ? "," : "", code.start[i]);
    return decoder->text;
}

struct instruction decoder_next(struct decoder *decoder, const struct symbol *symbol,
                                uint64_t address, uint64_t end)
{
    const struct binary *binary = decoder->binary;
    const struct code_range range = code_map_find_range(&decoder->map, symbol, address);
    const uint64_t size_max = MIN(end, range.end) - address;
    const struct bytes code = binary_code(binary, address, MIN(size_max, INSTRUCTION_SIZE_MAX));
    if (!code.size)
        return (struct instruction){address, (uint32_t)MIN(size_max, UINT32_MAX),
                                    .text = "(not in the file)"};
    struct instruction instruction = {address};
    if (!find_objdump_instruction(decoder, range.mode, code, &instruction) &&
        !capstone_decode(&decoder->capstone, range.mode, code, &instruction)) {
        instruction.size = (uint32_t)get_row_size(decoder, range.mode, code, address);
        instruction.text = format_bytes(decoder, bytes_slice(code, 0, instruction.size));
        /* Zeros between objdump's instructions are padding. */
        const bool is_padding = decoder->objdump_instructions.count && !code.start[0] &&
                                memcmp(code.start, code.start + 1, instruction.size - 1) == 0;
        instruction.is_undecoded = range.mode != MODE_DATA && !is_padding;
    }
    uint64_t target;
    if (!is_x86(binary) && range.mode != MODE_DATA && instruction.size >= 4 &&
        (instruction.target || binary->machine == EM_RISCV) &&
        call_before(binary, address + instruction.size, &target) == CALL_DIRECT) {
        instruction.flow = FLOW_CALL;
        instruction.target = target;
    }
    return instruction;
}

static const char *get_instruction_set_name(const struct binary *binary, enum code_mode mode,
                                            struct arena *arena)
{
    static const char *const mode_names[MODE_UNKNOWN + 1] = {[MODE_THUMB] = "Thumb",
                                                             [MODE_MIPS16] = "MIPS16",
                                                             [MODE_MICROMIPS] = "microMIPS",
                                                             [MODE_VLE] = "PowerPC VLE"};
    const char *name = mode_names[mode] ? mode_names[mode] : binary_machine_name(binary);
    return *name ? name : arena_printf(arena, "ELF machine %u", binary->machine);
}

const char *decoder_explain_undecoded(const struct decoder *decoder, const struct symbol *symbol,
                                      uint64_t address, struct arena *arena)
{
    const struct binary *binary = decoder->binary;
    const enum code_mode mode = code_map_find_range(&decoder->map, symbol, address).mode;
    const char *name = get_instruction_set_name(binary, mode, arena);
    if (mode == MODE_UNKNOWN)
        return arena_printf(arena,
                            "no symbol of %s says which %s instruction set the code uses. Give "
                            "the unstripped binary with --symbols",
                            path_base(binary->path), name);
    const char *cause = arena_printf(arena,
                                     capstone_supports_mode(&decoder->capstone, mode)
                                         ? "%s does not decode some %s encodings"
                                         : "profkit with %s has no decoder for %s",
                                     capstone_format_version(arena), name);
    if (decoder->map.requires_debug_file)
        return JOIN(arena, cause, ". Give the unstripped binary, and its objdump with --objdump");
    if (!can_use_objdump(decoder, mode))
        return cause;
    return decoder->objdump
               ? JOIN(arena, path_base(decoder->objdump), " does not decode some ", name,
                      " encodings")
               : JOIN(arena, cause, ". Name the toolchain's objdump with --objdump PROGRAM");
}

bool decoder_can_find_calls(const struct decoder *decoder, const struct symbol *symbol,
                            uint64_t address)
{
    const enum code_mode mode = code_map_find_range(&decoder->map, symbol, address).mode;
    return capstone_supports_mode(&decoder->capstone, mode) ||
           (decoder->objdump_instructions.count && can_use_objdump(decoder, mode)) ||
           (decoder->binary->machine == EM_RISCV && decoder->binary->word_size == 8);
}
