/* Interning the functions and frames of a profile that is under construction. */
#pragma once

#include "profile.h"

struct function_key {
    string_id module, name, scope, build;
    uint32_t instance;
};

static_assert(sizeof(struct function_key) == 5 * sizeof(uint32_t), "a key has no padding");

/* The indexes of a profile's functions and frames. Zero-initialize it. */
struct function_table {
    TABLE(struct function_key) keys; /* by function */
    struct index frame_index;
};

/* Returns the id of the function with the key of `function`, inserting it if absent. An existing
 * one takes the linkage, source location and address that it lacks from `function`. */
uint32_t function_table_intern(struct function_table *table, struct arena *arena,
                               struct profile *profile, struct function function);

/* Returns the id of `frame`, inserting it if absent. */
static inline uint32_t function_table_intern_frame(struct function_table *table,
                                                   struct arena *arena, struct profile *profile,
                                                   struct frame frame)
{
    return VEC_INTERN(&profile->arena, profile->frames, arena, &table->frame_index, &frame);
}

/* Indexes the functions and frames that `profile` already has. `table` must be empty. */
void function_table_index(struct function_table *table, struct arena *arena,
                          const struct profile *profile);
