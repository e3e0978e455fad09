/* The format is that of Arm's Exception Handling ABI (EHABI32), sections 5, 6 and 10. */
#include "arm_exidx.h"

#include "frame_state.h"
#include <gelf.h>

enum { ENTRY_SIZE = 8, CANNOT_UNWIND = 1 };

struct exidx_table exidx_find_table(const struct binary *binary)
{
    GElf_Phdr header;
    for (int i = 0; binary->machine == EM_ARM && gelf_getphdr(binary->handle, i, &header); i++)
        if (header.p_type == PT_ARM_EXIDX)
            return (struct exidx_table){
                header.p_vaddr, bytes_slice(binary->image, header.p_offset, header.p_filesz)};
    return (struct exidx_table){};
}

/* Decodes a 31-bit signed offset from `field_address`. */
static uint32_t decode_prel31(uint64_t field_address, uint64_t field)
{
    return (uint32_t)(field_address + ((field & 0x7fffffff) ^ 0x40000000) - 0x40000000);
}

static struct bytes get_segment_bytes(const struct binary *binary, uint64_t address)
{
    VEC_EACH (segment, binary->segments)
        if (address - segment->address < segment->file_size)
            return bytes_from(bytes_slice(binary->image, segment->file_offset, segment->file_size),
                              address - segment->address);
    return bytes_of("");
}

/* Appends the low `byte_count` bytes of `word`, most significant first. */
static void append_opcodes(struct arena *arena, byte_vec *opcodes, uint32_t word,
                           unsigned byte_count)
{
    while (byte_count--)
        VEC_PUSH(arena, *opcodes, (uint8_t)(word >> 8 * byte_count));
}

static bool read_description(struct arena *arena, struct cursor *in, struct bytes *result)
{
    byte_vec opcodes = {};
    uint32_t word = cursor_u32(in, "personality"), extra_word_count = 0;
    if (!(word >> 31)) {
        /* The personality routines of GCC and LLVM share this layout. */
        word = cursor_u32(in, "opcodes");
        extra_word_count = word >> 24;
        append_opcodes(arena, &opcodes, word, 3);
    } else if (word >> 24 == 0x80) {
        append_opcodes(arena, &opcodes, word, 3);
    } else if (word >> 24 <= 0x82) {
        extra_word_count = word >> 16 & 0xff;
        append_opcodes(arena, &opcodes, word, 2);
    } else {
        return false;
    }
    while (extra_word_count--)
        append_opcodes(arena, &opcodes, cursor_u32(in, "opcodes"), 4);
    *result = (struct bytes){opcodes.at, opcodes.count};
    return !in->failed;
}

bool exidx_find_opcodes(const struct binary *binary, const struct exidx_table *table,
                        uint64_t address, struct arena *arena, struct bytes *opcodes)
{
    size_t low = 0, high = table->entries.size / ENTRY_SIZE;
    while (low < high) {
        size_t middle = low + (high - low) / 2, offset = middle * ENTRY_SIZE;
        uint32_t start =
            decode_prel31(table->address + offset,
                          load_uint(table->entries.start + offset, 4, binary->big_endian));
        if ((start & ~1U) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return false;
    size_t offset = low * ENTRY_SIZE - 4;
    struct cursor in = {bytes_slice(table->entries, offset, 4), 0, binary->big_endian};
    uint64_t word = load_uint(in.data.start, 4, binary->big_endian);
    if (word == CANNOT_UNWIND)
        return false;
    if (!(word >> 31))
        in.data = get_segment_bytes(binary, decode_prel31(table->address + offset, word));
    return read_description(arena, &in, opcodes);
}

struct interpreter {
    struct frame_state *state;
    struct cursor opcodes;
    uint64_t sp; /* the ABI's virtual stack pointer */
    uint64_t callee_sp;
    bool has_popped_pc;
};

static enum unwind_result pop_registers(struct interpreter *interpreter, unsigned mask)
{
    struct frame_state *state = interpreter->state;
    for (unsigned number = 0; number <= ARM_PC; number++) {
        if (!(mask >> number & 1))
            continue;
        uint64_t value;
        if (interpreter->sp >= interpreter->callee_sp) {
            if (frame_load_word(state, interpreter->sp, &value) != UNWIND_CALLER)
                return UNWIND_STACK_SHORT;
            frame_set_register(state, number, value);
        }
        interpreter->sp += 4;
    }
    interpreter->has_popped_pc |= mask >> ARM_PC & 1;
    if (mask >> ARM_SP & 1)
        interpreter->sp = state->registers[ARM_SP];
    return UNWIND_CALLER;
}

static unsigned read_operand(struct interpreter *interpreter)
{
    return (unsigned)cursor_uint(&interpreter->opcodes, 1, "operand");
}

/* Returns the size of the floating-point or iWMMXt registers that `opcode` pops, or 0 if it is
 * reserved. */
static uint64_t get_coprocessor_pop_size(struct interpreter *interpreter, unsigned opcode)
{
    if (opcode == 0xb3 || opcode == 0xc6 || opcode == 0xc8 || opcode == 0xc9)
        return 8 * ((read_operand(interpreter) & 15) + 1) + (opcode == 0xb3 ? 4 : 0);
    if (opcode == 0xc7)
        return 4 * (uint64_t)__builtin_popcount(read_operand(interpreter) & 15);
    if (opcode >> 3 == 0xb8 >> 3)
        return 8 * ((opcode & 7) + 1) + 4;
    return opcode >> 3 == 0xc0 >> 3 || opcode >> 3 == 0xd0 >> 3 ? 8 * ((opcode & 7) + 1) : 0;
}

static enum unwind_result execute_opcode(struct interpreter *interpreter, unsigned opcode)
{
    if (opcode < 0x80) {
        uint64_t size = 4 * (uint64_t)(opcode & 0x3f) + 4;
        interpreter->sp += opcode & 0x40 ? -size : size;
    } else if (opcode < 0x90) {
        unsigned mask = (opcode & 15) << 12 | read_operand(interpreter) << 4;
        return mask ? pop_registers(interpreter, mask) : UNWIND_END;
    } else if (opcode < 0xa0) {
        unsigned number = opcode & 15;
        if (number == ARM_SP || number == ARM_PC || !frame_has_register(interpreter->state, number))
            return UNWIND_NO_TABLES;
        interpreter->sp = interpreter->state->registers[number];
    } else if (opcode < 0xb0) {
        return pop_registers(interpreter,
                             ((2U << (opcode & 7)) - 1) << 4 | (opcode & 8 ? 1U << ARM_LR : 0));
    } else if (opcode == 0xb1) {
        unsigned mask = read_operand(interpreter);
        return mask && mask < 16 ? pop_registers(interpreter, mask) : UNWIND_NO_TABLES;
    } else if (opcode == 0xb2) {
        interpreter->sp += 0x204 + 4 * cursor_varint(&interpreter->opcodes, "size");
    } else {
        uint64_t size = get_coprocessor_pop_size(interpreter, opcode);
        if (!size)
            return UNWIND_NO_TABLES;
        interpreter->sp += size;
    }
    return UNWIND_CALLER;
}

enum unwind_result exidx_apply(struct bytes opcodes, uint64_t callee_sp, struct frame_state *state)
{
    enum { FINISH = 0xb0 };
    struct interpreter interpreter = {state, {opcodes}, state->registers[ARM_SP], callee_sp};
    /* A call has overwritten the link register. */
    if (!state->interrupted)
        state->known &= ~(1U << ARM_LR);
    while (cursor_left(&interpreter.opcodes)) {
        unsigned opcode = read_operand(&interpreter);
        if (opcode == FINISH)
            break;
        enum unwind_result result = execute_opcode(&interpreter, opcode);
        if (result != UNWIND_CALLER)
            return result;
    }
    /* Only a signal trampoline restores the pc separately from the link register. */
    unsigned pc_register = interpreter.has_popped_pc ? ARM_PC : ARM_LR;
    if (interpreter.opcodes.failed || !frame_has_register(state, pc_register))
        return interpreter.opcodes.failed ? UNWIND_NO_TABLES : UNWIND_END;
    return frame_enter_caller(state, callee_sp, (uint32_t)interpreter.sp,
                              state->registers[pc_register], interpreter.has_popped_pc);
}
