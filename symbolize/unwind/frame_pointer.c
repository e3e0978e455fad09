#include "frame_pointer.h"

#include "frame_state.h"
#include <elf.h>

struct frame_layout {
    unsigned machine;
    unsigned frame_pointer, link_register; /* DWARF numbers; `link_register` is 0 if absent */
    int record_offset;                     /* from the frame pointer, in words */
    bool is_record_at_top;                 /* of the frame, so that it gives the stack pointer */
};

static const struct frame_layout *find_layout(unsigned machine)
{
    static const struct frame_layout layouts[] = {{EM_X86_64, 6, 0, 0, true},
                                                  {EM_386, 5, 0, 0, true},
                                                  {EM_AARCH64, 29, 30, 0, false},
                                                  {EM_RISCV, 8, 1, -2, true}};
    for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
        if (layouts[i].machine == machine)
            return &layouts[i];
    return nullptr;
}

uint32_t frame_pointer_get_register(unsigned machine)
{
    const struct frame_layout *layout = find_layout(machine);
    return layout ? layout->frame_pointer : NONE;
}

/* `executed` is the function's code before the address, and `next` its code from there on. Without
 * the REX prefix, each pattern is the 32-bit instruction. */
static enum frame_stage infer_x86_stage(struct bytes executed, struct bytes next, bool is_64_bit)
{
    static const char *const frame_setups[] = {"\x48\x89\xe5", "\x48\x8b\xec"}; /* mov rsp, rbp */
    static const char *const allocations[] = {"\x48\x83\xec", "\x48\x81\xec"};  /* sub n, rsp */
    size_t prefix_skip = !is_64_bit;
    if (!executed.size || bytes_start_with(next, "\xc3") || bytes_start_with(next, "\xc2"))
        return FRAME_ABSENT;
    bool has_allocated = false;
    for (size_t i = 0; i < ARRAY_SIZE(frame_setups); i++) {
        if (executed.start[executed.size - 1] == 0x55 &&
            bytes_start_with(next, frame_setups[i] + prefix_skip))
            return FRAME_PUSHED;
        if (bytes_contain(executed, frame_setups[i] + prefix_skip))
            return FRAME_COMPLETE;
        has_allocated |= bytes_contain(executed, allocations[i] + prefix_skip);
    }
    return has_allocated ? FRAME_UNKNOWN : FRAME_OMITTED;
}

static enum frame_stage infer_arm64_stage(struct bytes executed, struct bytes next)
{
    enum : uint32_t { RET = 0xd65f03c0, AUTIASP = 0xd50323bf, RETAA = 0xd65f0bff };
    uint64_t instruction = next.size >= 4 ? load_uint(next.start, 4, false) : 0;
    if (!executed.size || instruction == RET || instruction == AUTIASP || instruction == RETAA)
        return FRAME_ABSENT;
    bool has_called = false;
    for (size_t offset = 0; offset + 4 <= executed.size; offset += 4) {
        instruction = load_uint(executed.start + offset, 4, false);
        if ((instruction & 0xffc003ff) == 0x910003fd) /* add x29, sp, #n */
            return FRAME_COMPLETE;
        has_called |= instruction >> 26 == 0x25 || (instruction & 0xfefff000) == 0xd63f0000;
    }
    return has_called ? FRAME_UNKNOWN : FRAME_OMITTED;
}

enum frame_stage frame_stage_infer(const struct binary *binary, uint64_t address)
{
    const struct extent *extent = binary_extent_at(binary, address);
    struct bytes next = binary_code(binary, address, 4);
    if (!extent || !next.size)
        return FRAME_COMPLETE;
    /* A label starts a new extent. Each compilation of a JIT function is a section of its own. */
    uint64_t entry = MAX(extent->symbol->address, binary_section_at(binary, address)->address);
    struct bytes executed = binary_code(binary, entry, address - entry);
    if (binary->machine == EM_X86_64 || binary->machine == EM_386)
        return infer_x86_stage(executed, next, binary->machine == EM_X86_64);
    if (binary->machine == EM_AARCH64)
        return infer_arm64_stage(executed, next);
    return executed.size ? FRAME_COMPLETE : FRAME_ABSENT;
}

enum unwind_result frame_pointer_step(struct frame_state *state, bool is_own_record)
{
    /* The default size of a stack. */
    enum { RECORD_DISTANCE_MAX = 8 << 20 };
    const struct frame_layout *layout = find_layout(state->machine);
    if (!layout || !frame_has_register(state, layout->frame_pointer))
        return UNWIND_NO_TABLES;
    const uint64_t word_size = state->word_size, callee_sp = state->registers[state->stack_pointer];
    uint64_t record =
        state->registers[layout->frame_pointer] + (uint64_t)layout->record_offset * word_size;
    if (record % word_size || record - callee_sp > RECORD_DISTANCE_MAX)
        return UNWIND_NO_TABLES;
    uint64_t outer_frame_pointer, pc;
    if (frame_load_word(state, record, &outer_frame_pointer) != UNWIND_CALLER ||
        frame_load_word(state, record + word_size, &pc) != UNWIND_CALLER)
        return UNWIND_STACK_SHORT;
    if (!is_own_record && outer_frame_pointer - record - 1 > RECORD_DISTANCE_MAX)
        return UNWIND_NO_TABLES;
    /* The function may have changed any other register. */
    state->known = 1U << state->stack_pointer;
    frame_set_register(state, layout->frame_pointer, outer_frame_pointer);
    state->is_stack_pointer_inexact = !layout->is_record_at_top;
    return frame_enter_caller(state, callee_sp, record + 2 * word_size, pc, false);
}

enum unwind_result frameless_step(struct frame_state *state, unsigned pushed_word_count)
{
    const struct frame_layout *layout = find_layout(state->machine);
    const uint64_t callee_sp = state->registers[state->stack_pointer];
    if (!layout || (layout->link_register && !frame_has_register(state, layout->link_register)))
        return UNWIND_NO_TABLES;
    if (layout->link_register)
        return frame_enter_caller(state, callee_sp, callee_sp,
                                  state->registers[layout->link_register], false);
    uint64_t slot = callee_sp + (uint64_t)pushed_word_count * state->word_size, pc, frame_pointer;
    if (frame_load_word(state, slot, &pc) != UNWIND_CALLER)
        return UNWIND_STACK_SHORT;
    if (pushed_word_count && frame_load_word(state, callee_sp, &frame_pointer) == UNWIND_CALLER)
        frame_set_register(state, layout->frame_pointer, frame_pointer);
    return frame_enter_caller(state, callee_sp, slot + state->word_size, pc, false);
}
