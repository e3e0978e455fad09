#include "arm_emulation.h"

#include "arm_exidx.h"
#include "frame_state.h"

enum { LOOKAHEAD_SIZE = 256, THUMB_FP = 7, ARM_FP = 11 };

/* A conditional branch is not taken, and any other conditional instruction is executed: the frame
 * is consistent on every path. */
struct operation {
    enum {
        OPERATION_OTHER,
        OPERATION_ADD, /* `target` = `source` + `value` */
        OPERATION_POP, /* the registers of the mask `value` */
        OPERATION_PUSH,
        OPERATION_RETURN,
        OPERATION_CALL,
        OPERATION_JUMP,
    } kind;
    unsigned target, source;
    int64_t value;
};

/* Only the stack pointer and the frame pointers matter. */
static struct operation create_addition(unsigned target, unsigned source, int64_t value)
{
    bool is_relevant = target == ARM_SP || ((source == ARM_SP || source == target) &&
                                            (target == THUMB_FP || target == ARM_FP));
    return (struct operation){is_relevant ? OPERATION_ADD : OPERATION_OTHER, target, source, value};
}

static uint32_t rotate_right(uint32_t value, unsigned count)
{
    return value >> count % 32 | value << -count % 32;
}

/* vpush and vpop have one encoding in both instruction sets, apart from the condition. */
static struct operation decode_floating_point(uint32_t code)
{
    int64_t size = 4 * (int64_t)(code & 0xff);
    if ((code & 0x0fbf0e00) == 0x0d2d0a00)
        return create_addition(ARM_SP, ARM_SP, -size);
    return (code & 0x0fbf0e00) == 0x0cbd0a00 ? create_addition(ARM_SP, ARM_SP, size)
                                             : (struct operation){};
}

static struct operation decode_arm(uint32_t code)
{
    unsigned target = code >> 12 & 15, source = code >> 16 & 15;
    int64_t immediate = rotate_right(code & 0xff, code >> 7 & 30);
    if (code >> 25 == 0x7d || (code >> 24 & 15) == 11 || (code & 0x0ffffff0) == 0x012fff30)
        return (struct operation){OPERATION_CALL};
    if (code >> 28 == 15)
        return (struct operation){};
    if ((code & 0x0fffffff) == 0x012fff1e || (code & 0x0fffffff) == 0x01a0f00e)
        return (struct operation){OPERATION_RETURN};
    if ((code & 0x0fff0000) == 0x092d0000)
        return (struct operation){OPERATION_PUSH, .value = code & 0xffff};
    if ((code & 0x0fff0000) == 0x08bd0000)
        return (struct operation){OPERATION_POP, .value = code & 0xffff};
    if ((code & 0x0fff0fff) == 0x052d0004)
        return (struct operation){OPERATION_PUSH, .value = 1 << target};
    if ((code & 0x0fff0fff) == 0x049d0004)
        return (struct operation){OPERATION_POP, .value = 1 << target};
    if (code >> 24 == 0xea || (code & 0xfffffff0) == 0xe12fff10 ||
        (code & 0xfe50f000) == 0xe410f000)
        return (struct operation){OPERATION_JUMP};
    if ((code & 0x0fe00000) == 0x02800000)
        return create_addition(target, source, immediate);
    if ((code & 0x0fe00000) == 0x02400000)
        return create_addition(target, source, -immediate);
    if ((code & 0x0fff0ff0) == 0x01a00000)
        return create_addition(target, code & 15, 0);
    return decode_floating_point(code);
}

static struct operation decode_narrow_thumb(uint32_t code)
{
    if (code == 0x4770)
        return (struct operation){OPERATION_RETURN};
    if ((code & 0xff87) == 0x4780)
        return (struct operation){OPERATION_CALL};
    if ((code & 0xff87) == 0x4700 || (code & 0xff87) == 0x4687 || code >> 11 == 0x1c)
        return (struct operation){OPERATION_JUMP};
    if (code >> 9 == 0xb4 >> 1)
        return (struct operation){OPERATION_PUSH, .value = (code & 0xff) | (code & 0x100) << 6};
    if (code >> 9 == 0xbc >> 1)
        return (struct operation){OPERATION_POP, .value = (code & 0xff) | (code & 0x100) << 7};
    if (code >> 8 == 0xb0)
        return create_addition(ARM_SP, ARM_SP, (code & 0x80 ? -4 : 4) * (int64_t)(code & 0x7f));
    if (code >> 11 == 0xa8 >> 3)
        return create_addition(code >> 8 & 7, ARM_SP, 4 * (int64_t)(code & 0xff));
    if (code >> 12 == 3)
        return create_addition(code >> 8 & 7, code >> 8 & 7,
                               (code & 0x800 ? -1 : 1) * (int64_t)(code & 0xff));
    if (code >> 8 == 0x46)
        return create_addition((code & 7) | (code >> 4 & 8), code >> 3 & 15, 0);
    return (struct operation){};
}

static struct operation decode_wide_thumb(uint32_t code)
{
    unsigned target = code >> 8 & 15, source = code >> 16 & 15;
    uint32_t field = (code >> 15 & 0x800) | (code >> 4 & 0x700) | (code & 0xff);
    /* The forms that repeat a byte are not used for frame sizes. */
    int64_t modified =
        field < 0x400 ? field & 0xff : rotate_right(0x80 | (field & 0x7f), field >> 7);
    if ((code & 0xf800c000) == 0xf000c000)
        return (struct operation){OPERATION_CALL};
    if ((code & 0xf800d000) == 0xf0009000 || (code & 0xfff0ffe0) == 0xe8d0f000)
        return (struct operation){OPERATION_JUMP};
    if (code >> 16 == 0xe92d)
        return (struct operation){OPERATION_PUSH, .value = code & 0xffff};
    if (code >> 16 == 0xe8bd)
        return (struct operation){OPERATION_POP, .value = code & 0xffff};
    if ((code & 0xffff0fff) == 0xf84d0d04)
        return (struct operation){OPERATION_PUSH, .value = 1 << (code >> 12 & 15)};
    if ((code & 0xffff0fff) == 0xf85d0b04)
        return (struct operation){OPERATION_POP, .value = 1 << (code >> 12 & 15)};
    if ((code & 0xfbe08000) == 0xf1000000)
        return create_addition(target, source, modified);
    if ((code & 0xfbe08000) == 0xf1a00000)
        return create_addition(target, source, -modified);
    if ((code & 0xfbf08000) == 0xf2000000)
        return create_addition(target, source, field);
    if ((code & 0xfbf08000) == 0xf2a00000)
        return create_addition(target, source, -(int64_t)field);
    return code >> 28 == 0xe ? decode_floating_point(code) : (struct operation){};
}

static struct operation decode_next(struct cursor *in, bool is_thumb)
{
    if (!is_thumb)
        return decode_arm(cursor_u32(in, "instruction"));
    uint32_t first = (uint32_t)cursor_uint(in, 2, "instruction");
    return first >> 11 < 0x1d
               ? decode_narrow_thumb(first)
               : decode_wide_thumb(first << 16 | (uint32_t)cursor_uint(in, 2, "instruction"));
}

struct arm_code arm_code_at(const struct binary *binary, uint64_t address)
{
    const struct extent *extent = binary_extent_at(binary, address);
    uint64_t size = LOOKAHEAD_SIZE;
    if (extent && extent->symbol->size)
        size = MIN(size, extent->symbol->address + extent->symbol->size - address);
    struct arm_code code = {binary_code(binary, address, size), true};
    if (extent && extent->symbol->kind == SYMBOL_FUNCTION) {
        code.is_thumb = extent->symbol->is_thumb;
    } else if (address % 4 == 0) {
        /* perf does not record the mode. Most Arm instructions have the condition "always", 0xe. */
        size_t word_count = MIN(code.instructions.size / 4, 8), unconditional_count = 0;
        for (size_t i = 0; i < word_count; i++)
            unconditional_count += code.instructions.start[4 * i + 3] >> 4 == 0xe;
        code.is_thumb = 2 * unconditional_count <= word_count;
    }
    struct cursor previous = {binary_code(binary, address - 4, 4)};
    struct operation operation = decode_next(&previous, code.is_thumb);
    code.has_restored_link_register = operation.kind == OPERATION_POP && !cursor_left(&previous) &&
                                      (operation.value >> ARM_LR & 1);
    return code;
}

/* A slot below `callee_sp` was pushed during the emulation, so its register still has the value. */
static bool emulate_pop(struct frame_state *state, uint64_t callee_sp, uint64_t mask)
{
    for (unsigned number = 0; number <= ARM_PC; number++) {
        if (!(mask >> number & 1))
            continue;
        uint64_t slot = state->registers[ARM_SP], value;
        if (slot >= callee_sp) {
            if (frame_load_word(state, slot, &value) != UNWIND_CALLER)
                return false;
            frame_set_register(state, number == ARM_PC ? ARM_LR : number, value);
        }
        state->registers[ARM_SP] = slot + 4;
    }
    return true;
}

static enum unwind_result return_to_link_register(struct frame_state *state, uint64_t callee_sp)
{
    return frame_has_register(state, ARM_LR)
               ? frame_enter_caller(state, callee_sp, state->registers[ARM_SP],
                                    state->registers[ARM_LR], false)
               : UNWIND_END;
}

/* Emulates up to a call, a jump or a return, and sets `*has_returned` for the last. Sets
 * `*pushed_mask` to the registers that it pushed. Returns false if the stack copy is too short. */
static bool emulate(struct arm_code code, struct frame_state *state, uint64_t *pushed_mask,
                    bool *has_returned)
{
    const uint64_t callee_sp = state->registers[ARM_SP];
    bool has_restored_link_register = code.has_restored_link_register;
    for (struct cursor in = {code.instructions}; cursor_left(&in) && !*has_returned;) {
        struct operation operation = decode_next(&in, code.is_thumb);
        uint64_t value = (uint64_t)operation.value;
        switch (operation.kind) {
        case OPERATION_PUSH:
            state->registers[ARM_SP] -= 4 * (uint64_t)__builtin_popcountll(value);
            *pushed_mask |= value;
            break;
        case OPERATION_POP:
            if (!emulate_pop(state, callee_sp, value))
                return false;
            *has_returned = value >> ARM_PC & 1;
            has_restored_link_register |= value >> ARM_LR & 1;
            break;
        case OPERATION_ADD:
            /* Another source may depend on an instruction that is not emulated. */
            if (operation.source != ARM_SP && operation.source != THUMB_FP &&
                operation.source != ARM_FP)
                return true;
            frame_set_register(state, operation.target, state->registers[operation.source] + value);
            break;
        case OPERATION_RETURN:
            *has_returned = true;
            break;
        case OPERATION_JUMP:
            *has_returned = has_restored_link_register; /* a tail call */
            return true;
        case OPERATION_CALL:
            return true;
        case OPERATION_OTHER:
            break;
        }
    }
    return true;
}

enum unwind_result arm_unwind_interrupted(struct arm_code code, struct bytes opcodes,
                                          struct frame_state *state)
{
    const struct frame_state initial = *state;
    const uint64_t callee_sp = initial.registers[ARM_SP];
    uint64_t pushed_mask = 0;
    bool has_returned = false;
    if (!emulate(code, state, &pushed_mask, &has_returned))
        return UNWIND_STACK_SHORT;
    enum unwind_result result = has_returned ? return_to_link_register(state, callee_sp)
                                             : exidx_apply(opcodes, callee_sp, state);
    /* The emulation may have set up a frame pointer after pushing the caller's. */
    for (unsigned number = 0; number < ARM_SP; number++)
        if (pushed_mask >> number & 1)
            state->registers[number] = initial.registers[number];
    return result;
}
