/* The size of an instruction that cannot be decoded, from the bits that encode its length. */
#pragma once

#include "code_map.h"

enum { INSTRUCTION_SIZE_MAX = 15 };

/* `code` starts with the instruction. Returns 0 if the rule for this machine or mode is unknown.
 * The result may exceed `code.size`. */
size_t get_instruction_size(const struct code_map *map, enum code_mode mode, struct bytes code);
