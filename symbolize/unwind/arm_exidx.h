/* Unwinding 32-bit Arm code with its exception tables, .ARM.exidx and .ARM.extab. */
#pragma once

#include "binary.h"
#include "unwinder.h"

enum { ARM_SP = 13, ARM_LR = 14, ARM_PC = 15 };

/* The index table of a binary. */
struct exidx_table {
    uint64_t address;
    struct bytes entries; /* empty if the binary has none */
};

/* `binary` is an ELF file. */
struct exidx_table exidx_find_table(const struct binary *binary);

/* Copies the unwind opcodes for `address` into `arena`. Returns false if it has no valid entry, or
 * one that says that it cannot be unwound. */
bool exidx_find_opcodes(const struct binary *binary, const struct exidx_table *table,
                        uint64_t address, struct arena *arena, struct bytes *opcodes);

/* The opcodes describe the complete frame, whose stack pointer `state` must have. `callee_sp` is
 * the actual one: registers that belong below it have not been saved, and retain their values. */
enum unwind_result exidx_apply(struct bytes opcodes, uint64_t callee_sp, struct frame_state *state);
