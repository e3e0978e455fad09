/* Operations on a frame_state that all unwinding methods share. */
#pragma once

#include "unwinder.h"

static inline uint64_t frame_truncate_to_word(const struct frame_state *state, uint64_t value)
{
    return state->word_size == 4 ? (uint32_t)value : value;
}

static inline bool frame_has_register(const struct frame_state *state, uint64_t number)
{
    return number < UNWIND_REGISTERS && (state->known >> number & 1);
}

static inline void frame_set_register(struct frame_state *state, unsigned number, uint64_t value)
{
    state->registers[number] = frame_truncate_to_word(state, value);
    state->known |= 1U << number;
}

/* Reads a word of the stack copy. Returns UNWIND_CALLER on success. */
static inline enum unwind_result frame_load_word(const struct frame_state *state, uint64_t address,
                                                 uint64_t *value)
{
    address = frame_truncate_to_word(state, address);
    uint64_t offset = address - state->stack_address;
    *value = 0;
    if (offset >= state->stack.size || state->stack.size - offset < state->word_size)
        return address < state->stack_address ? UNWIND_END : UNWIND_STACK_SHORT;
    *value = load_uint(state->stack.start + offset, state->word_size, state->big_endian);
    return UNWIND_CALLER;
}

/* Moves to the caller at `pc`. A stack grows down, so its `stack_pointer` must be higher than
 * `callee_stack_pointer`; only an interrupted function may have no frame. */
static inline enum unwind_result frame_enter_caller(struct frame_state *state,
                                                    uint64_t callee_stack_pointer,
                                                    uint64_t stack_pointer, uint64_t pc,
                                                    bool is_interrupted)
{
    if (!pc || stack_pointer < callee_stack_pointer ||
        (stack_pointer == callee_stack_pointer && (!state->interrupted || pc == state->pc)))
        return UNWIND_END;
    state->registers[state->stack_pointer] = stack_pointer;
    state->pc = pc;
    state->interrupted = is_interrupted;
    return UNWIND_CALLER;
}
