/* Arm's exception tables are exact only at calls, but a sample may interrupt a prologue or an
 * epilogue. Emulating the stack operations up to the next call or return covers both. */
#pragma once

#include "binary.h"
#include "unwinder.h"

/* The instructions from an interrupted address on. */
struct arm_code {
    struct bytes instructions;
    bool is_thumb;
    bool has_restored_link_register; /* by the previous instruction, as before a tail call */
};

/* `binary` must have its symbols loaded. */
struct arm_code arm_code_at(const struct binary *binary, uint64_t address);

/* Unwinds an interrupted function whose table entry has `opcodes`. */
enum unwind_result arm_unwind_interrupted(struct arm_code code, struct bytes opcodes,
                                          struct frame_state *state);
