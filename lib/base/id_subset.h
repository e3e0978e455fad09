/* A subset of the ids below a limit, with a dense index for each member. Filling and clearing it
 * take time in proportion to the subset, so one value can serve many small subsets. */
#pragma once

#include "arena.h"

struct id_subset {
    struct arena *arena;
    uint32_t limit;
    uint32_t *indexes_plus_one; /* by id; 0 for an id that is not a member */
    index_vec ids;              /* by index */
};

struct id_subset id_subset_create(struct arena *arena, uint32_t limit);

/* Returns whether `id` was added: false if it is a member already, or is NONE. */
static inline bool id_subset_add(struct id_subset *subset, uint32_t id)
{
    if (id == NONE || subset->indexes_plus_one[id])
        return false;
    VEC_PUSH(subset->arena, subset->ids, id);
    subset->indexes_plus_one[id] = subset->ids.count;
    return true;
}

/* Returns NONE for an id that is not a member, or is NONE. */
static inline uint32_t id_subset_get_index(const struct id_subset *subset, uint32_t id)
{
    return id == NONE ? NONE : subset->indexes_plus_one[id] - 1;
}

static inline uint32_t id_subset_intern(struct id_subset *subset, uint32_t id)
{
    id_subset_add(subset, id);
    return id_subset_get_index(subset, id);
}

/* Reassigns the indexes in ascending order of id. */
void id_subset_sort(struct id_subset *subset);

void id_subset_clear(struct id_subset *subset);
