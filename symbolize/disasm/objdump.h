/* Instructions from the output of a toolchain's objdump: GNU's, or llvm-objdump. */
#pragma once

#include "binary.h"
#include "listing.h"

typedef VEC(struct instruction) instruction_vec;

/* Runs `program` on the addresses [start, end) of `binary`, and appends the instructions that it
 * decodes to `out`, in ascending order. They have no target name or line. Data, and lines whose
 * bytes are not those of `binary`, are omitted. */
PK_MUST_USE pk_error *objdump_read_range(const char *program, const struct binary *binary,
                                         uint64_t start, uint64_t end, struct arena *arena,
                                         instruction_vec *out);
