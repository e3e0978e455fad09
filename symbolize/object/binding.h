/* Address translation between a module of a profile and a binary. */
#pragma once

#include "binary.h"

struct binding {
    struct binary *binary; /* nullptr if the module is unbound */
    /* runtime address - bias is a file offset if `by_segments`, else the link-time address. */
    uint64_t bias;
    bool by_segments;
    /* The count of addresses that are valid as segment offsets, minus those valid as file offsets.
     */
    int64_t segment_offset_score;
};

/* Indexed by module id. It may be shorter than the module table. */
typedef VEC(struct binding) binding_vec;

/* Returns false if no executable segment contains `runtime_address`. */
bool binding_to_link_address(const struct binding *binding, uint64_t runtime_address,
                             uint64_t *link_address);

/* The inverse translation. Returns false if no executable segment contains `link_address`. */
bool binding_to_runtime_address(const struct binding *binding, uint64_t link_address,
                                uint64_t *runtime_address);
