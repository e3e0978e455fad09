/* The instruction-boundary check. x86 instructions vary in size, so most addresses that were
 * sampled in one build are inside an instruction of another. */
#pragma once

#include "match_constraints.h"

struct boundary_counts {
    uint32_t checked_count, misaligned_count;
};

/* Checks a subset of the sampled addresses; none unless the binary contains x86 code. */
struct boundary_counts check_instruction_boundaries(const struct match_constraints *constraints,
                                                    const struct binding *binding);
