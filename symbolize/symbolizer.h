/* Binding the modules of a profile to binaries. resolver.h then resolves its locations. */
#pragma once

#include "module_matcher.h"
#include "symbolized_profile.h"

/* Zero-initialize it, set `options`, and fill `binaries`. One thread at a time may use it. */
struct symbolizer {
    struct binary_index binaries;
    struct match_options options;
    struct arena arena;
    VEC(struct module_match) matches; /* by module of the recorded profile */
    binding_vec bindings;             /* the same, after reconciling their offset bases */
    match_diagnostic_vec diagnostics; /* of that reconciliation */
};

void symbolizer_deinit(struct symbolizer *symbolizer);

/* Derives `*result` from `recorded` by selecting a binary for each module. With `require_match`, it
 * is an error that a capture names no program and none of the user's binaries matches it. */
PK_MUST_USE pk_error *symbolizer_bind(struct symbolizer *symbolizer, const struct profile *recorded,
                                      bool require_match, struct symbolized_profile *result);

/* Lets symbolizer_bind() start on another recorded profile. Earlier results remain valid. */
void symbolizer_forget_matches(struct symbolizer *symbolizer);

/* Whether `profile` has a module that a store resolved and whose binary is not open. */
bool has_unopened_binaries(const struct symbolized_profile *profile);

/* Derives `*result` from `base` by opening those binaries, where they can still be found. */
void symbolizer_rebind(struct symbolizer *symbolizer, const struct symbolized_profile *base,
                       struct symbolized_profile *result);

/* For a reader: selects the binaries of all modules of the `partial` profile, and returns the
 * function bounds of `module`. symbolizer_bind() retains these selections, so the module ids of
 * `partial` must be those of the recorded profile. */
struct function_bounds symbolizer_find_function_bounds(struct symbolizer *symbolizer,
                                                       const struct profile *partial,
                                                       uint32_t module, struct arena *arena);

/* For a reader: a provisional binding for the module of `location`. */
struct binding symbolizer_bind_early(struct symbolizer *symbolizer, const struct profile *partial,
                                     uint32_t location);

/* Fails if a binary was truncated while it was open. */
PK_MUST_USE pk_error *symbolizer_check_binaries(const struct symbolizer *symbolizer);
