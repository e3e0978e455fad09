#include "id_subset.h"

#include "sort.h"

struct id_subset id_subset_create(struct arena *arena, uint32_t limit)
{
    return (struct id_subset){arena, limit, NEW(arena, uint32_t, limit)};
}

void id_subset_sort(struct id_subset *subset)
{
    enum { SPARSE_RATIO = 32 };
    const uint32_t count = subset->ids.count;
    if (count >= subset->limit / SPARSE_RATIO) {
        for (uint32_t id = 0, index = 0; index < count; id++)
            if (subset->indexes_plus_one[id])
                subset->ids.at[index++] = id;
    } else {
        SCRATCH(scratch);
        struct keyed *order = NEW(&scratch, struct keyed, count);
        for (uint32_t i = 0; i < count; i++)
            order[i].key = subset->ids.at[i];
        sort_keyed(order, count);
        for (uint32_t i = 0; i < count; i++)
            subset->ids.at[i] = (uint32_t)order[i].key;
    }
    for (uint32_t i = 0; i < count; i++)
        subset->indexes_plus_one[subset->ids.at[i]] = i + 1;
}

void id_subset_clear(struct id_subset *subset)
{
    VEC_EACH (id, subset->ids)
        subset->indexes_plus_one[*id] = 0;
    subset->ids.count = 0;
}
