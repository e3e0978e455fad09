/* Recognizing the call instruction before a return address. Byte patterns are enough for that, and
 * they need no instruction boundary to start from. */
#pragma once

#include "binary.h"

enum call {
    CALL_NONE,
    CALL_INDIRECT,
    CALL_DIRECT,
    CALL_UNKNOWN, /* the machine is not known, or the file has no code */
};

/* Sets `*target` for a direct call. */
enum call call_before(const struct binary *binary, uint64_t return_address, uint64_t *target);

/* Without the bit that marks Thumb or compressed MIPS code. */
uint64_t without_mode_bit(const struct binary *binary, uint64_t address);
