#include "tally.h"

enum { BLOCK_SIZE = 32, SPAN_MAX = 256 << 20 };

/* So that finding an address's function is one load, and no search. */
struct block {
    uint32_t bounds; /* a bit for each address that is one */
    uint32_t before; /* the last bound before the block */
};

struct grain {
    uint32_t first, span; /* from the first bound to the last */
    struct block blocks[];
};

struct grain *grain_create(struct arena *arena, struct function_bounds bounds,
                           uint64_t address_count)
{
    enum { BYTES_PER_ADDRESS_MAX = 2048 };
    uint32_t count = count_at_most(bounds.at, bounds.count, sizeof *bounds.at, SPAN_MAX);
    uint32_t first = count ? (uint32_t)bounds.at[0] : 0;
    uint32_t span = count ? (uint32_t)bounds.at[count - 1] - first : 0;
    if (!span || span / BYTES_PER_ADDRESS_MAX > address_count)
        return nullptr;
    uint32_t block_count = span / BLOCK_SIZE + 1;
    struct grain *grain = arena_alloc(arena, 1, sizeof *grain + block_count * sizeof(struct block));
    grain->first = first;
    grain->span = span;
    for (uint32_t block = 0, next = 0, last = 0; block < block_count; block++) {
        grain->blocks[block].before = last;
        for (; next < count && (bounds.at[next] - first) / BLOCK_SIZE == block; next++) {
            last = (uint32_t)bounds.at[next] - first;
            grain->blocks[block].bounds |= 1U << last % BLOCK_SIZE;
        }
    }
    return grain;
}

/* A function's first address stays apart from the rest, since as a return address it belongs to
 * the function before. So does the second, which on ARM is the first with the Thumb bit. */
static inline uint64_t grain_join(const struct grain *grain, uint64_t address)
{
    if (!grain || address - grain->first >= grain->span)
        return address;
    uint32_t offset = (uint32_t)address - grain->first;
    struct block block = grain->blocks[offset / BLOCK_SIZE];
    uint32_t up_to_here = block.bounds << (BLOCK_SIZE - 1 - offset % BLOCK_SIZE);
    uint32_t in_block = offset - (uint32_t)__builtin_clz(up_to_here | 1);
    uint32_t start = MAX(block.before, in_block & -(uint32_t)(up_to_here != 0));
    return grain->first + start + MIN(offset - start, 2);
}

static inline struct key_total *home_slot(const struct tally *tally, uint64_t key)
{
    return &tally->slots[hash_mix(0, key ^ key >> 29) & (tally->slot_count - 1)];
}

static inline void add_total(struct tally *tally, struct key_total added)
{
    struct key_total *slot = home_slot(tally, added.key);
    while (slot->key != added.key && slot->count)
        slot = slot + 1 == tally->slots + tally->slot_count ? tally->slots : slot + 1;
    tally->key_count += !slot->count && added.count;
    *slot = (struct key_total){added.key, add_saturating(slot->count, added.count)};
}

static void make_room(struct tally *tally, size_t added)
{
    if (2 * (tally->key_count + added) <= tally->slot_count)
        return;
    struct key_total *old = tally->slots;
    size_t old_count = tally->slot_count;
    tally->slot_count = MAX(old_count, 16);
    while (2 * (tally->key_count + added) > tally->slot_count)
        tally->slot_count *= 2;
    size_t size = tally->slot_count * sizeof *old;
    tally->slots = memset(arena_resize(&tally->arena, nullptr, size), 0, size);
    tally->key_count = 0;
    for (size_t i = 0; i < old_count; i++)
        if (old[i].count)
            add_total(tally, old[i]);
    arena_resize(&tally->arena, old, 0);
}

void tally_table(struct tally *tally, const struct sample_table *table)
{
    /* In batches, so that the waits for memory overlap. */
    enum { BATCH = 128 };
    uint64_t keys[BATCH];
    for (size_t first = 0; first < sample_table_size(table); first += BATCH) {
        size_t size = MIN(sample_table_size(table) - first, BATCH);
        make_room(tally, size);
        for (size_t i = 0; i < size; i++) {
            uint64_t key = sample_table_key(table, first + i);
            keys[i] = tally->holds_arcs ? grain_join(tally->grain, key >> 32) << 32 |
                                              grain_join(tally->callee_grain, (uint32_t)key)
                                        : grain_join(tally->grain, key);
            __builtin_prefetch(home_slot(tally, keys[i]));
        }
        for (size_t i = 0; i < size; i++)
            add_total(tally, (struct key_total){keys[i], sample_table_count(table, first + i)});
    }
}

void tally_finish(struct tally *tally)
{
    SCRATCH(scratch);
    keyed_vec order = {};
    VEC_RESERVE(&scratch, order, tally->key_count);
    for (size_t i = 0; i < tally->slot_count; i++)
        if (tally->slots[i].count)
            VEC_PUSH(&scratch, order, {tally->slots[i].key, (uint32_t)i});
    sort_keyed(order.at, order.count);
    VEC_RESERVE(&tally->arena, tally->totals, order.count);
    VEC_EACH (item, order)
        VEC_PUSH(&tally->arena, tally->totals, tally->slots[item->id]);
    tally->slots = arena_resize(&tally->arena, tally->slots, 0);
}

pk_error *tally_files(struct tally *tally)
{
    CLEANUP(file_close) struct file file = {};
    VEC_EACH (path, tally->paths) {
        struct sample_table table = {};
        TRY(file_open(&file, *path));
        pk_error *error = error_prefix(sample_table_parse(file.data, &table), "%s", *path);
        if (!error)
            tally_table(tally, &table);
        TRY(file_check_read(&file, error));
    }
    tally_finish(tally);
    return nullptr;
}
