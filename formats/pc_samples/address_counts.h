/* Sample counts by address. A TABLE costs two cache misses for each lookup, and this costs one. */
#pragma once

#include "arena.h"

struct address_count {
    uint64_t address;
    int64_t count; /* 0 in a free slot */
};

typedef VEC(struct address_count) address_count_vec;

/* Open addressing, at most half full. Initialize it with address_counts_grow(). */
struct address_counts {
    struct arena *arena;
    struct address_count *slots;
    unsigned capacity_log2;
    uint32_t address_count;
};

void address_counts_grow(struct address_counts *counts);

/* Returns the counts by ascending address. `counts` must not be used afterwards. */
address_count_vec address_counts_finish(struct address_counts *counts);

/* The slot at which the search for `address` starts. */
static inline size_t address_counts_get_home_index(const struct address_counts *counts,
                                                   uint64_t address)
{
    return (size_t)(address * 0x9e3779b97f4a7c15U >> (64 - counts->capacity_log2));
}

/* Returns the slot of `address`, or the free slot for it. */
static inline struct address_count *address_counts_find_slot(const struct address_counts *counts,
                                                             uint64_t address)
{
    const size_t mask = ((size_t)1 << counts->capacity_log2) - 1;
    size_t index = address_counts_get_home_index(counts, address);
    while (counts->slots[index].address != address && counts->slots[index].count)
        index = (index + 1) & mask;
    return &counts->slots[index];
}

/* `count` is not negative. */
static inline void address_counts_add(struct address_counts *counts, uint64_t address,
                                      int64_t count)
{
    struct address_count *slot = address_counts_find_slot(counts, address);
    const bool is_new = !slot->count && count;
    *slot = (struct address_count){address, add_saturating(slot->count, count)};
    if (is_new && ++counts->address_count >> (counts->capacity_log2 - 1))
        address_counts_grow(counts);
}
