/* Validation for ADDRESS_RANGE modules, whose captures record an address range but no file. */
#pragma once

#include "match_constraints.h"

/* Infers the load bias and checks the sampled and called addresses against `binary`. The rejection
 * reason is allocated in `arena`. */
struct validation_result validate_range(struct arena *arena,
                                        const struct match_constraints *constraints,
                                        struct binary *binary);

/* Returns the link-time end of the profiled range, which is etext rounded up, for a program that
 * calls monstartup(). Returns 0 for any other binary. Requires loaded symbols. */
uint64_t get_profiled_range_end(const struct binary *binary);
