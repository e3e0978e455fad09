/* Sorting, searching and grouping arrays of indexes. */
#pragma once

#include "arena.h"

struct keyed {
    uint64_t key;
    uint32_t id;
};

typedef VEC(struct keyed) keyed_vec;

/* Rising by key; stable, and linear in time. */
void sort_keyed(struct keyed *items, size_t count);

/* Stable replacements for qsort() and qsort_r(), which reorder equal items when they cannot
 * allocate, and leak when `compare` calls memory_exhausted(). After that call, the contents of
 * `items` are unspecified. */
typedef int item_order(const void *a, const void *b, void *context);
void sort_array(void *items, size_t count, size_t item_size,
                int (*compare)(const void *a, const void *b));
void sort_array_with_context(void *items, size_t count, size_t item_size, item_order *compare,
                             void *context);

/* Sorts ids by what `compare` says of two of them; ties go to the lower id. */
typedef int id_order(const void *context, uint32_t a, uint32_t b);
void sort_ids(uint32_t *ids, size_t count, id_order *compare, const void *context);

/* For records that begin with a uint64_t and rise by it: how many have one of at most `key`. */
static inline uint32_t count_at_most(const void *records, uint32_t count, size_t size, uint64_t key)
{
    uint32_t low = 0;
    while (count) {
        uint32_t half = count / 2;
        uint64_t middle;
        memcpy(&middle, (const char *)records + (low + half) * size, sizeof middle);
        low += middle <= key ? count - half : 0;
        count = half;
    }
    return low;
}

#define VEC_COUNT_AT_MOST(vec, key) count_at_most((vec).at, (vec).count, sizeof *(vec).at, key)

/* The members of group g are members[start[g]] up to members[start[g + 1]], rising. */
struct groups {
    uint32_t *start, *members;
};

/* Groups `count` records by an index that each holds: `field` is that of the first record, and
 * `stride` the size of a record. A record with NONE is in no group. */
struct groups group_by(struct arena *arena, const uint32_t *field, size_t stride, uint32_t count,
                       uint32_t group_count);

#define VEC_GROUP_BY(arena, vec, field, group_count) \
    group_by(arena, (vec).count ? &(vec).at->field : nullptr, sizeof *(vec).at, (vec).count, \
             group_count)
