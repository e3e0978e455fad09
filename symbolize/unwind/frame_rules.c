#include "frame_rules.h"

#include "frame_state.h"
#include <dwarf.h>

enum { DEPTH_MAX = 8 };

struct evaluation {
    const struct frame_state *state;
    uint64_t frame_address;
    uint64_t values[DEPTH_MAX];
    unsigned depth;
    bool is_value;              /* the result is, and is not the address of it */
    enum unwind_result failure; /* UNWIND_CALLER until something fails */
};

static uint64_t fail(struct evaluation *e, enum unwind_result why)
{
    e->failure = e->failure == UNWIND_CALLER ? why : e->failure;
    return 0;
}

static uint64_t load(struct evaluation *e, uint64_t address)
{
    uint64_t value;
    enum unwind_result result = frame_load_word(e->state, address, &value);
    return result == UNWIND_CALLER ? value : fail(e, result);
}

static uint64_t register_value(struct evaluation *e, uint64_t number)
{
    return frame_has_register(e->state, number) ? e->state->registers[number] : fail(e, UNWIND_END);
}

static uint64_t pop(struct evaluation *e)
{
    return e->depth ? e->values[--e->depth] : fail(e, UNWIND_END);
}

static uint64_t arithmetic(struct evaluation *e, unsigned code)
{
    uint64_t right = pop(e), left = pop(e);
    switch (code) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_and:
        return left & right;
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    default:
        return fail(e, UNWIND_END);
    }
}

/* The value that an operation pushes. These are what compilers, linkers' PLTs and signal
 * trampolines use. */
static uint64_t operate(struct evaluation *e, const Dwarf_Op *operation)
{
    unsigned code = operation->atom;
    switch (code) {
    case DW_OP_call_frame_cfa:
        return e->frame_address;
    case DW_OP_plus_uconst:
        return pop(e) + operation->number;
    case DW_OP_bregx:
        return register_value(e, operation->number) + operation->number2;
    case DW_OP_deref:
        return load(e, pop(e));
    case DW_OP_stack_value:
        e->is_value = true;
        return pop(e);
    case DW_OP_regx:
        e->is_value = true;
        return register_value(e, operation->number);
    default:
        break;
    }
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
        return register_value(e, code - DW_OP_breg0) + operation->number;
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31)
        return code - DW_OP_lit0;
    return code >= DW_OP_const1u && code <= DW_OP_consts ? operation->number : arithmetic(e, code);
}

static uint64_t evaluate(struct evaluation *e, struct expression expression)
{
    e->depth = 0;
    e->is_value = false;
    e->failure = UNWIND_CALLER;
    for (size_t i = 0; i < expression.count; i++) {
        uint64_t value = operate(e, &expression.operations[i]);
        if (e->depth == DEPTH_MAX)
            return fail(e, UNWIND_END);
        e->values[e->depth++] = value;
    }
    return frame_truncate_to_word(e->state, pop(e));
}

static struct expression copy_expression(struct arena *arena, const Dwarf_Op *operations,
                                         size_t count)
{
    Dwarf_Op *copy = NEW(arena, Dwarf_Op, count);
    return (struct expression){memcpy(copy, operations, count * sizeof *copy), count};
}

static bool fits_int32(uint64_t value)
{
    return (int64_t)value == (int32_t)value;
}

static void add_register_rule(struct arena *arena, struct frame_rules *rules, unsigned number,
                              const Dwarf_Op *operations, size_t count)
{
    if (count == 2 && operations[0].atom == DW_OP_call_frame_cfa) {
        /* The stack pointer, which becomes the frame address in any case. */
        if (operations[1].atom == DW_OP_stack_value && number != rules->return_column)
            return;
        int64_t offset = (int64_t)operations[1].number;
        if (operations[1].atom == DW_OP_plus_uconst && offset < 0 && offset >= INT16_MIN &&
            rules->slot_count < SLOT_COUNT_MAX) {
            rules->slots[rules->slot_count++] =
                (struct register_slot){(uint16_t)number, (int16_t)offset};
            rules->slots_size = MAX(rules->slots_size, (uint16_t)-offset);
            rules->slot_registers |= 1U << number;
            return;
        }
    }
    rules->has_expressions = true;
    VEC_PUSH(arena, rules->saved, {number, copy_expression(arena, operations, count)});
}

void frame_rules_read(struct arena *arena, Dwarf_Frame *frame, struct frame_rules *rules)
{
    Dwarf_Op buffer[3], *operations;
    size_t count;
    int column = dwarf_frame_info(frame, nullptr, nullptr, &rules->is_signal_frame);
    if (column < 0 || column >= UNWIND_REGISTERS ||
        dwarf_frame_cfa(frame, &operations, &count) != 0 || !count)
        return;
    rules->frame_address = copy_expression(arena, operations, count);
    bool is_simple = count == 1 && operations->atom == DW_OP_bregx &&
                     operations->number < UNWIND_REGISTERS && fits_int32(operations->number2);
    rules->base_register = is_simple ? (uint32_t)operations->number : NONE;
    rules->base_offset = (int32_t)operations->number2;
    rules->return_column = (uint8_t)column;
    for (int number = 0; number < UNWIND_REGISTERS; number++) {
        if (dwarf_frame_register(frame, number, buffer, &operations, &count) != 0)
            continue;
        if (count)
            add_register_rule(arena, rules, (unsigned)number, operations, count);
        else if (number == column && operations)
            rules->is_outermost = true; /* its return address is undefined */
    }
}

static inline enum unwind_result compute_frame_address(const struct frame_rules *rules,
                                                       const struct frame_state *state,
                                                       uint64_t *frame_address)
{
    if (frame_has_register(state, rules->base_register)) {
        *frame_address = frame_truncate_to_word(state, state->registers[rules->base_register] +
                                                           (uint64_t)rules->base_offset);
        return UNWIND_CALLER;
    }
    struct evaluation e = {.state = state};
    *frame_address = evaluate(&e, rules->frame_address);
    return e.failure;
}

/* Expressions read registers, so all are evaluated before any is assigned. */
static enum unwind_result restore_by_expressions(const struct frame_rules *rules,
                                                 uint64_t frame_address, struct frame_state *state)
{
    struct evaluation e = {state, frame_address};
    uint64_t values[UNWIND_REGISTERS];
    uint32_t restored = 0, lost = 0;
    VEC_EACH (saved, rules->saved) {
        uint64_t value = evaluate(&e, saved->place);
        if (!e.is_value && e.failure == UNWIND_CALLER && value < state->stack_address)
            continue;
        values[saved->number] = e.is_value ? value : load(&e, value);
        if (e.failure != UNWIND_CALLER && saved->number == rules->return_column)
            return e.failure;
        *(e.failure == UNWIND_CALLER ? &restored : &lost) |= 1U << saved->number;
    }
    state->known = (state->known | restored) & ~lost;
    for (; restored; restored &= restored - 1)
        state->registers[__builtin_ctz(restored)] = values[__builtin_ctz(restored)];
    return UNWIND_CALLER;
}

static inline enum unwind_result restore_slots(const struct frame_rules *rules,
                                               uint64_t frame_address, struct frame_state *state)
{
    const struct register_slot *slots = rules->slots, *end = slots + rules->slot_count;
    uint64_t frame_offset = frame_address - state->stack_address;
    if (state->word_size == 8 && !state->big_endian && frame_offset >= rules->slots_size &&
        frame_offset < bytes_from(state->stack, 8).size) {
        const uint8_t *frame = state->stack.start + frame_offset;
        for (const struct register_slot *slot = slots; slot < end; slot++)
            state->registers[slot->number] = load_uint(frame + slot->offset, 8, false);
        state->known |= rules->slot_registers;
        return UNWIND_CALLER;
    }
    for (const struct register_slot *slot = slots; slot < end; slot++) {
        uint64_t value;
        enum unwind_result result =
            frame_load_word(state, frame_address + (uint64_t)slot->offset, &value);
        /* In an epilogue, a register whose slot is below the stack pointer has been popped. */
        if (result == UNWIND_CALLER) {
            frame_set_register(state, slot->number, value);
        } else if (result == UNWIND_STACK_SHORT) {
            if (slot->number == rules->return_column)
                return result;
            state->known &= ~(1U << slot->number);
        }
    }
    return UNWIND_CALLER;
}

enum unwind_result frame_rules_apply(const struct frame_rules *rules, struct frame_state *state)
{
    if (rules->is_outermost)
        return UNWIND_END;
    const uint64_t callee_sp = state->registers[state->stack_pointer];
    uint64_t frame_address;
    enum unwind_result result = compute_frame_address(rules, state, &frame_address);
    if (result == UNWIND_CALLER && rules->has_expressions)
        result = restore_by_expressions(rules, frame_address, state);
    if (result != UNWIND_CALLER)
        return result;
    result = restore_slots(rules, frame_address, state);
    if (result != UNWIND_CALLER)
        return result;
    return frame_has_register(state, rules->return_column)
               ? frame_enter_caller(state, callee_sp, frame_address,
                                    state->registers[rules->return_column], rules->is_signal_frame)
               : UNWIND_END;
}

bool frame_rules_recover_stack_pointer(const struct frame_rules *rules, unsigned frame_pointer,
                                       struct frame_state *state)
{
    uint64_t frame_address;
    if (!frame_has_register(state, frame_pointer) ||
        compute_frame_address(rules, state, &frame_address) != UNWIND_CALLER)
        return false;
    for (const struct register_slot *slot = rules->slots; slot < rules->slots + rules->slot_count;
         slot++) {
        /* The computed slot is too low by as much as the stack pointer is, if it depends on it. */
        uint64_t error = state->registers[frame_pointer] - (frame_address + (uint64_t)slot->offset);
        if (slot->number == frame_pointer && error <= state->stack.size) {
            state->registers[state->stack_pointer] += error;
            state->is_stack_pointer_inexact = false;
            return true;
        }
    }
    return false;
}
