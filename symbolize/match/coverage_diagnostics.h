/* Diagnostics about the costs and calls that an ADDRESS_RANGE capture cannot contain. */
#pragma once

#include "match_constraints.h"
#include "match_diagnostics.h"

/* Appends to `diagnostics`, allocating in `arena`. The binary's symbols must be loaded. */
void add_coverage_diagnostics(struct arena *arena, const struct match_constraints *constraints,
                              const struct binding *binding, match_diagnostic_vec *diagnostics);
