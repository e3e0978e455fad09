/* Named address ranges of generated code, in which a later range replaces what it overlaps. */
#pragma once

#include "address_space.h"

/* Zero-initialize it. */
struct code_ranges {
    struct address_space space; /* a mapping's `module` is an index of `names`, or NONE */
    VEC(struct bytes) names;    /* the caller keeps them alive */
};

/* An empty `name` removes the range. */
void code_ranges_add(struct locator *locator, struct code_ranges *ranges, uint64_t start,
                     uint64_t size, struct bytes name);

/* Returns an empty name if no range contains `address`. */
struct bytes code_ranges_find(const struct code_ranges *ranges, uint64_t address);

/* Adds the "start size name" lines of a perf-PID.map. Fails if most lines have another form. */
PK_MUST_USE pk_error *code_ranges_add_perf_map(struct locator *locator, struct code_ranges *ranges,
                                               struct bytes text);
