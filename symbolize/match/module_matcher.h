/* The entry point of match/. It reads a profile and returns, per module, the values to record. */
#pragma once

#include "image_selection.h"
#include "match_diagnostics.h"
#include "sort.h"

struct match_options {
    bool allow_mismatch; /* --trust-symbols */
    /* Report an `error_message` for an ADDRESS_RANGE module that has candidates but no unique
     * match. Ignored if a store has already resolved such a module. */
    bool require_match;
    bool has_load_address; /* --load-address */
    uint64_t load_address;
};

/* Owns nothing. The profile's modules and locations must not be added to or removed while it is
 * in use. */
struct module_matcher {
    struct arena *arena;
    const struct profile *profile;
    struct binary_index *index;
    struct match_options options;
    struct groups locations_by_module;
    const double *self_weights; /* by location id; nullptr without an ADDRESS_RANGE module */
};

/* A string that is nullptr leaves the module's field unchanged. Strings and diagnostics belong to
 * the matcher's arena or index. */
struct module_match {
    struct binding binding;          /* its binary is nullptr, or has its symbols loaded */
    const char *file;                /* the binary's real path; set if there is a binary */
    uint32_t flags;                  /* flags to add to the module's */
    const char *binary_id, *machine; /* set only if the module had no binary_id */
    uint64_t bias;                   /* valid if `binary_id` is set; 0 if it is not constant */
    const char *name;                /* set if the capture has no usable name for the module */
    const char *rejections;          /* lines of "path: reason" */
    match_diagnostic_vec diagnostics;
    const char *error_message; /* for a PK_ERROR_MISMATCH; see `require_match` */
    /* Only for MODULE_IS_ADDRESS_SPACE, where the fields above describe the main image. */
    VEC(struct module_match) other_images;
    binary_vec absolute_symbol_sources;
};

/* The matcher and its results are allocated in `arena`. */
struct module_matcher create_module_matcher(struct arena *arena, const struct profile *profile,
                                            struct binary_index *index,
                                            struct match_options options);

/* Selects the binary of a module. For a module that a store has resolved, returns a binary only
 * if it adds a symbol table or line information. */
struct module_match match_module(const struct module_matcher *matcher, uint32_t module_id);

/* Finds the build that a store recorded for the module, which must have a binary_id. */
struct module_match match_stored_module(const struct module_matcher *matcher, uint32_t module_id);

/* Selects a provisional binary for the module of `location_id` from that location alone, while the
 * capture is still being read. The module must not be ADDRESS_RANGE. */
struct binding match_single_location(const struct profile *profile, struct binary_index *index,
                                     uint32_t location_id, bool allow_mismatch);
