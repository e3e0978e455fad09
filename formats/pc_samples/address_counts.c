#include "address_counts.h"

#include "sort.h"

enum { INITIAL_CAPACITY_LOG2 = 8, CAPACITY_LOG2_MAX = 31 };

static size_t get_capacity(const struct address_counts *counts)
{
    return counts->slots ? (size_t)1 << counts->capacity_log2 : 0;
}

void address_counts_grow(struct address_counts *counts)
{
    const struct address_counts previous = *counts;
    if (previous.capacity_log2 == CAPACITY_LOG2_MAX)
        memory_exhausted();
    counts->capacity_log2 = MAX(previous.capacity_log2 + 1, INITIAL_CAPACITY_LOG2);
    counts->slots = NEW(counts->arena, struct address_count, (size_t)1 << counts->capacity_log2);
    for (size_t index = 0; index < get_capacity(&previous); index++)
        if (previous.slots[index].count)
            *address_counts_find_slot(counts, previous.slots[index].address) =
                previous.slots[index];
}

static int compare_addresses(const void *left, const void *right)
{
    return ORDER(((const struct address_count *)left)->address,
                 ((const struct address_count *)right)->address);
}

address_count_vec address_counts_finish(struct address_counts *counts)
{
    address_count_vec entries = {counts->slots};
    for (size_t index = 0; index < get_capacity(counts); index++)
        if (counts->slots[index].count)
            entries.at[entries.count++] = counts->slots[index];
    sort_array(entries.at, entries.count, sizeof *entries.at, compare_addresses);
    return entries;
}
