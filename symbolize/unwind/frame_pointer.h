/* Unwinding code that has no unwind tables. The results are only candidates: the caller verifies
 * that each has a return address. */
#pragma once

#include "binary.h"
#include "unwinder.h"

/* How much of its frame record a function has stored at one address. */
enum frame_stage {
    FRAME_COMPLETE, /* also assumed if the code is unavailable */
    FRAME_ABSENT,   /* at the entry or a return instruction: the stack pointer is as on entry */
    FRAME_PUSHED,   /* on x86, between `push %rbp` and `mov %rsp, %rbp` */
    FRAME_OMITTED,  /* there is no record, and the return address may be where the call put it */
    FRAME_UNKNOWN,  /* there is no record, and the function has allocated stack space */
};

/* `binary` must have its symbols loaded. */
enum frame_stage frame_stage_infer(const struct binary *binary, uint64_t address);

/* Returns the DWARF number of the frame pointer, or NONE if frame records have no fixed layout. */
uint32_t frame_pointer_get_register(unsigned machine);

/* Follows the frame pointer. Unless `is_own_record`, it is that of an outer function or is not a
 * frame pointer at all, so the record must also link to another. */
enum unwind_result frame_pointer_step(struct frame_state *state, bool is_own_record);

/* Returns from an interrupted function whose return address is still in the link register, or is
 * `pushed_word_count` words above the stack pointer. The first of them is the frame pointer. */
enum unwind_result frameless_step(struct frame_state *state, unsigned pushed_word_count);
