/* Validation of one binary against one module. */
#pragma once

#include "match_constraints.h"

/* Derives the address translation from the module to `binary`, and checks whether `binary` can be
 * the file that was profiled. The rejection reason is allocated in `arena`. */
struct validation_result validate_binary(struct arena *arena,
                                         const struct match_constraints *constraints,
                                         struct binary *binary);
