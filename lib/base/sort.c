#include "sort.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEW = 48 };

static void insertion_sort(struct keyed *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct keyed item = items[i];
        size_t place = i;
        for (; place && items[place - 1].key > item.key; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

void sort_keyed(struct keyed *items, size_t count)
{
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= items[i].key ^ items[0].key;
        sorted &= items[i - 1].key <= items[i].key;
    }
    if (sorted || count <= FEW) {
        insertion_sort(items, count);
        return;
    }
    SCRATCH(scratch);
    struct keyed *from = items, *to = NEW(&scratch, struct keyed, count);
    while (varying) {
        int shift = __builtin_ctzll(varying);
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
        uint32_t next[DIGITS] = {};
        for (size_t i = 0; i < count; i++)
            next[from[i].key >> shift & (DIGITS - 1)]++;
        for (uint32_t digit = 0, total = 0; digit < DIGITS; digit++) {
            total += next[digit];
            next[digit] = total - next[digit];
        }
        for (size_t i = 0; i < count; i++)
            to[next[from[i].key >> shift & (DIGITS - 1)]++] = from[i];
        struct keyed *filled = to;
        to = from;
        from = filled;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}

struct merge_sort {
    item_order *compare;
    void *context;
    size_t item_size;
    char *buffer; /* for half of the items */
};

__attribute__((always_inline)) static inline void merge_halves(const struct merge_sort *sort,
                                                               char *items, size_t left_count,
                                                               size_t count, size_t item_size)
{
    const char *left = memcpy(sort->buffer, items, left_count * item_size);
    const char *left_end = left + left_count * item_size;
    const char *right = items + left_count * item_size, *right_end = items + count * item_size;
    for (; left < left_end && right < right_end; items += item_size) {
        bool takes_left = sort->compare(left, right, sort->context) <= 0;
        memcpy(items, takes_left ? left : right, item_size);
        left += takes_left ? item_size : 0;
        right += takes_left ? 0 : item_size;
    }
    memcpy(items, left, (size_t)(left_end - left));
}

static void sort_range(const struct merge_sort *sort, char *items, size_t count)
{
    if (count < 2)
        return;
    size_t left_count = count / 2;
    sort_range(sort, items, left_count);
    sort_range(sort, items + left_count * sort->item_size, count - left_count);
    /* A constant size makes each copy one instruction. */
    if (sort->item_size == 4)
        merge_halves(sort, items, left_count, count, 4);
    else if (sort->item_size == 8)
        merge_halves(sort, items, left_count, count, 8);
    else
        merge_halves(sort, items, left_count, count, sort->item_size);
}

void sort_array_with_context(void *items, size_t count, size_t item_size, item_order *compare,
                             void *context)
{
    SCRATCH(scratch);
    alignas(max_align_t) char small_buffer[1024];
    size_t buffer_size = count / 2 * item_size;
    char *buffer = buffer_size <= sizeof small_buffer
                       ? small_buffer
                       : arena_resize(&scratch, nullptr, buffer_size);
    sort_range(&(struct merge_sort){compare, context, item_size, buffer}, items, count);
}

static int compare_without_context(const void *a, const void *b, void *compare)
{
    return (*(int (**)(const void *, const void *))compare)(a, b);
}

void sort_array(void *items, size_t count, size_t item_size,
                int (*compare)(const void *a, const void *b))
{
    sort_array_with_context(items, count, item_size, compare_without_context, (void *)&compare);
}

struct id_sort {
    id_order *compare;
    const void *context;
};

static int compare_ids(const void *left, const void *right, void *argument)
{
    const struct id_sort *sort = argument;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = sort->compare(sort->context, a, b);
    return order ? order : ORDER(a, b);
}

void sort_ids(uint32_t *ids, size_t count, id_order *compare, const void *context)
{
    sort_array_with_context(ids, count, sizeof *ids, compare_ids,
                            &(struct id_sort){compare, context});
}

struct groups group_by(struct arena *arena, const uint32_t *field, size_t stride, uint32_t count,
                       uint32_t group_count)
{
    struct groups groups = {NEW(arena, uint32_t, (size_t)group_count + 2),
                            NEW(arena, uint32_t, count)};
    size_t step = stride / sizeof *field;
    for (uint32_t i = 0; i < count; i++)
        if (field[i * step] != NONE)
            groups.start[field[i * step] + 2]++;
    for (uint32_t group = 0; group < group_count; group++)
        groups.start[group + 2] += groups.start[group + 1];
    for (uint32_t i = 0; i < count; i++)
        if (field[i * step] != NONE)
            groups.members[groups.start[field[i * step] + 1]++] = i;
    return groups;
}
