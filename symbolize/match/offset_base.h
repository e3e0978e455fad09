/* Inference of the base of a module's offsets: the start of the file or of the code mapping. */
#pragma once

#include "match_constraints.h"
#include "match_diagnostics.h"

/* Returns the binding for an ADDRESS_SEGMENT_OFFSET or ADDRESS_FILE_OR_SEGMENT_OFFSET module. */
struct binding infer_offset_base(const struct match_constraints *constraints,
                                 struct binary *binary);

/* A new value of a module's `bias`: runtime address - link-time address. */
struct bias_update {
    uint32_t module_id;
    uint64_t bias;
};

typedef VEC(struct bias_update) bias_update_vec;

/* A profiler uses one base for all modules, so each module whose own addresses are inconclusive
 * takes the base that all `bindings` together indicate. Updates `bindings` and returns the modules
 * that changed. The result and `diagnostics` grow in `arena`. */
bias_update_vec reconcile_offset_bases(struct arena *arena, const struct profile *profile,
                                       binding_vec *bindings, match_diagnostic_vec *diagnostics);
