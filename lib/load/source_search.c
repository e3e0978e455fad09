#include "source_search.h"

#include "hash.h"
#include "sort.h"

/* Per sequence. The search is quadratic if most items are derived and their sources are absent. */
enum { LOOKUP_COUNT_MAX = 1 << 24 };

enum item_filter { FILTER_ORIGINAL, FILTER_DERIVED, FILTER_ALL };

enum { ORDER_COUNT = 2 };

/* Possible sources in one order. The sum of a range is the difference of two prefix sums. */
struct sequence {
    const struct lineage *items;
    index_vec item_ids;
    number_map lengths_by_prefix_sum;
};

static keyed_vec sort_by_mtime(struct arena *arena, const struct lineage *items, uint32_t count)
{
    keyed_vec order = {};
    for (uint32_t id = 0; id < count; id++)
        VEC_PUSH(arena, order, {(uint64_t)MAX(items[id].mtime_ns, 0), id});
    sort_keyed(order.at, order.count);
    return order;
}

/* `order` is nullptr for the order of `items`. */
static struct sequence create_sequence(struct arena *arena, const struct lineage *items,
                                       uint32_t count, const struct keyed *order,
                                       enum item_filter filter)
{
    struct sequence sequence = {items};
    uint64_t prefix_sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = order ? order[i].id : i;
        if (!items[id].fingerprint ||
            filter == (items[id].source_fingerprint ? FILTER_ORIGINAL : FILTER_DERIVED))
            continue;
        *map_slot(arena, &sequence.lengths_by_prefix_sum, prefix_sum) = sequence.item_ids.count;
        VEC_PUSH(arena, sequence.item_ids, id);
        prefix_sum += items[id].fingerprint;
    }
    return sequence;
}

static void search_sequence(const struct sequence *sequence, struct lineage *derived)
{
    uint64_t prefix_sum = 0;
    uint32_t start_min = 0;
    for (uint32_t end = 1; end <= sequence->item_ids.count; end++) {
        const struct lineage *last = &sequence->items[sequence->item_ids.at[end - 1]];
        prefix_sum += last->fingerprint;
        if (last->mtime_ns > derived->mtime_ns) {
            start_min = end;
            continue;
        }
        uint32_t start =
            map_get(&sequence->lengths_by_prefix_sum, prefix_sum - derived->source_fingerprint);
        /* A sum equals itself and its copies, which are not its sources. */
        if (start < start_min || start >= end ||
            (start + 1 == end && last->fingerprint == last->source_fingerprint))
            continue;
        derived->first_source = sequence->item_ids.at[start];
        derived->source_count = end - start;
        return;
    }
}

static bool lacks_sources(const struct lineage *item)
{
    return item->source_fingerprint && !item->source_count;
}

struct source_search {
    struct lineage *items;
    uint32_t count;
    const struct keyed *by_mtime;
};

static void search_individually(const struct source_search *search, const struct sequence *sequence)
{
    uint64_t lookup_count = 0;
    /* Newest first, since a total is newer than its parts. */
    for (uint32_t i = search->count; i-- && lookup_count < LOOKUP_COUNT_MAX;) {
        struct lineage *item = &search->items[search->by_mtime[i].id];
        if (lacks_sources(item)) {
            search_sequence(sequence, item);
            lookup_count += sequence->item_ids.count;
        }
    }
}

/* Runs may have been partitioned in any order, such as that of find(1). */
static void search_jointly(const struct source_search *search, const struct sequence *sequence)
{
    struct lineage *items = search->items, joint = {.mtime_ns = INT64_MIN};
    uint32_t part_count = 0;
    for (uint32_t id = 0; id < search->count; id++)
        if (lacks_sources(&items[id])) {
            joint.source_fingerprint += items[id].source_fingerprint;
            joint.mtime_ns = MAX(joint.mtime_ns, items[id].mtime_ns);
            part_count++;
        }
    if (part_count > 1)
        search_sequence(sequence, &joint);
    for (uint32_t id = 0; joint.source_count && id < search->count; id++)
        if (lacks_sources(&items[id])) {
            items[id].source_count = joint.source_count;
            items[id].first_source = joint.first_source;
            items[id].is_joint = true;
        }
}

/* Totals are resolved first, so that they are not counted with their parts. The parts are tried
 * jointly before any is resolved alone, since the sources of the others may not be contiguous. */
static const struct search_pass {
    void (*search)(const struct source_search *search, const struct sequence *sequence);
    enum item_filter filter;
} passes[] = {
    {search_individually, FILTER_DERIVED},  {search_jointly, FILTER_ORIGINAL},
    {search_individually, FILTER_ORIGINAL}, {search_individually, FILTER_ALL},
    {search_jointly, FILTER_ORIGINAL},
};

void find_sources(struct lineage *items, uint32_t count)
{
    SCRATCH(scratch);
    const struct source_search search = {items, count, sort_by_mtime(&scratch, items, count).at};
    for (size_t i = 0; i < ARRAY_SIZE(passes); i++)
        for (unsigned order = 0; order < ORDER_COUNT; order++) {
            SCRATCH(sequence_arena);
            struct sequence sequence = create_sequence(
                &sequence_arena, items, count, order ? search.by_mtime : nullptr, passes[i].filter);
            passes[i].search(&search, &sequence);
        }
}
