/* A jit-PID.dump as a binary. All compilations with one name are the ranges of one function. */
#pragma once

#include "binary.h"
#include "jitdump.h"

extern const struct binary_kind binary_kind_jitdump;

/* Returns nullptr if `address` has no line. Otherwise sets `*line_start` to the address at which
 * that range of the line starts. */
const struct jit_line *jitdump_binary_find_line(const struct binary *binary, uint64_t address,
                                                uint64_t *line_start);
