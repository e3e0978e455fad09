/* Going from a frame to its caller's, by the rules that hold at one address. */
#pragma once

#include "unwinder.h"
#include <elfutils/libdw.h>

struct expression {
    const Dwarf_Op *operations;
    size_t count;
};

struct saved_register {
    unsigned number;
    struct expression place;
};

/* A register that is saved at a fixed offset from the frame address, as nearly all are. */
struct register_slot {
    uint16_t number;
    int16_t offset;
};

enum { SLOT_COUNT_MAX = 12 };

/* A register that is in neither `slots` nor `saved` keeps its value. The fields of the usual case
 * are first, and contain no pointer, so that a step reads few cache lines. */
struct frame_rules {
    /* `frame_address` as a register plus an offset; the register is NONE for another form. */
    uint32_t base_register;
    int32_t base_offset;
    uint8_t return_column, slot_count;
    bool is_outermost, is_signal_frame;
    bool has_expressions;    /* in `saved` */
    uint16_t slots_size;     /* all slots are within this many bytes below the frame address */
    uint32_t slot_registers; /* a bit for each */
    struct register_slot slots[SLOT_COUNT_MAX];
    struct expression frame_address; /* empty if there are no rules */
    VEC(struct saved_register) saved;
};

/* Copies the rules of libdw's `frame`, with any expressions in `arena`. `*rules` stays empty if
 * they are unusable. */
void frame_rules_read(struct arena *arena, Dwarf_Frame *frame, struct frame_rules *rules);

enum unwind_result frame_rules_apply(const struct frame_rules *rules, struct frame_state *state);

/* For a `state` whose stack pointer is inexact: derives the exact one from `frame_pointer`, which
 * points at the slot where the function saved its caller's. Returns false if `rules` lack that. */
bool frame_rules_recover_stack_pointer(const struct frame_rules *rules, unsigned frame_pointer,
                                       struct frame_state *state);
