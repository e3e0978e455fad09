#include "stack_table.h"

/* A smaller index stays in the processor's cache, so prefetching gains nothing. */
enum { CACHED_NODE_COUNT = 1 << 15 };

/* Of the empty stack. It is odd, and serves as the multiplier too. */
static constexpr uint64_t ROOT_HASH = 0x9e3779b97f4a7c15U;

static inline uint64_t hash_node(uint64_t parent_hash, uint32_t location)
{
    /* Shorter than hash_mix(), since it runs for every frame. The index uses the low half. */
    const uint64_t product = (parent_hash ^ location) * ROOT_HASH;
    return product << 32 | product >> 32;
}

static inline uint32_t find_root(const struct stack_table *table, uint32_t location)
{
    return location < table->roots.count ? table->roots.at[location] - 1 : NONE;
}

static inline uint32_t add_node(struct stack_table *table, struct profile *profile,
                                struct stack node, uint64_t hash)
{
    uint32_t id = profile->stacks.count;
    VEC_PUSH(&profile->arena, profile->stacks, node);
    VEC_PUSH(&table->arena, table->hashes, hash);
    if (node.parent != NONE) {
        index_add(&table->arena, &table->node_index, hash, id);
    } else {
        VEC_EXTEND(&table->arena, table->roots, (size_t)node.location + 1);
        table->roots.at[node.location] = id + 1;
    }
    return id;
}

uint32_t stack_table_intern_node(struct stack_table *table, struct profile *profile,
                                 uint32_t parent, uint32_t location)
{
    uint64_t hash = hash_node(parent == NONE ? ROOT_HASH : table->hashes.at[parent], location);
    if (parent == NONE) {
        uint32_t root = find_root(table, location);
        if (root != NONE)
            return root;
    } else {
        INDEX_EACH (id, &table->node_index, hash)
            if (profile->stacks.at[id].parent == parent &&
                profile->stacks.at[id].location == location)
                return id;
    }
    return add_node(table, profile, (struct stack){parent, location}, hash);
}

/* Sets hashes[i] to the hash of the stack whose leaf is locations[i]. */
static inline void hash_path(const uint32_t *locations, size_t depth, uint64_t *hashes)
{
    for (uint64_t hash = ROOT_HASH; depth--;)
        hashes[depth] = hash = hash_node(hash, locations[depth]);
}

static inline bool node_has_path(const struct stack *stacks, uint32_t id, const uint32_t *locations,
                                 size_t depth)
{
    const uint32_t *end = locations + depth;
    while (locations < end && id != NONE && stacks[id].location == *locations) {
        id = stacks[id].parent;
        locations++;
    }
    return locations == end && id == NONE;
}

static inline uint32_t find_path(const struct stack_table *table, const struct profile *profile,
                                 const uint32_t *locations, size_t depth, uint64_t hash)
{
    if (depth == 1)
        return find_root(table, *locations);
    INDEX_EACH (id, &table->node_index, hash)
        if (node_has_path(profile->stacks.at, id, locations, depth))
            return id;
    return NONE;
}

/* The stack of a path without its first `skipped_count` frames, or NONE if that is not known. */
struct path_match {
    uint32_t stack, skipped_count;
};

static inline uint32_t intern_hashed_path(struct stack_table *table, struct profile *profile,
                                          const uint32_t *locations, size_t depth,
                                          const uint64_t *hashes, struct path_match match)
{
    /* Most stacks exist already, or differ from an existing one only near the leaf. */
    uint32_t stack = NONE;
    size_t new_count = 0;
    for (; new_count < depth; new_count++) {
        stack = match.stack != NONE && new_count == match.skipped_count
                    ? match.stack
                    : find_path(table, profile, locations + new_count, depth - new_count,
                                hashes[new_count]);
        if (stack != NONE)
            break;
    }
    while (new_count--)
        stack = add_node(table, profile, (struct stack){stack, locations[new_count]},
                         hashes[new_count]);
    return stack;
}

uint32_t stack_table_intern_path(struct stack_table *table, struct profile *profile,
                                 const uint32_t *locations, size_t depth)
{
    VEC_RESERVE(&table->arena, table->path_hashes, depth);
    hash_path(locations, depth, table->path_hashes.at);
    return intern_hashed_path(table, profile, locations, depth, table->path_hashes.at,
                              (struct path_match){NONE});
}

uint32_t stack_table_intern_sample(struct stack_table *table, struct profile *profile,
                                   uint32_t context, uint32_t stack)
{
    struct sample sample = {context, stack};
    if (stack >= table->first_samples.count)
        VEC_EXTEND(&table->arena, table->first_samples, profile->stacks.count);
    struct first_sample *first = &table->first_samples.at[stack];
    if (!first->id_plus_one) {
        VEC_PUSH(&profile->arena, profile->samples, sample);
        *first = (struct first_sample){context, profile->samples.count};
    }
    if (first->context == context)
        return first->id_plus_one - 1;
    return VEC_INTERN(&profile->arena, profile->samples, &table->arena, &table->sample_index,
                      &sample);
}

/* Walks all paths of a batch from the leaf outwards in lockstep, to the first stack with an equal
 * hash, and prefetches what the next steps will read. */
static void find_candidates(const struct stack_table *table, const struct profile *profile,
                            const uint32_t *starts, uint32_t count, struct path_match *matches)
{
    const struct index *index = &table->node_index;
    const uint64_t *hashes = table->path_hashes.at;
    uint32_t paths[SAMPLE_BATCH_SIZE];
    for (uint32_t i = 0; i < count; i++)
        paths[i] = i;
    for (uint32_t step = 0, miss_count = 0; count; step++, count = miss_count, miss_count = 0) {
        for (uint32_t i = 0; i < count; i++) {
            uint32_t frame = starts[paths[i]] + step, position = (uint32_t)hashes[frame];
            uint32_t id = index_next(index, position, &position);
            if (id != NONE) {
                matches[paths[i]] = (struct path_match){id, step};
                __builtin_prefetch(&profile->stacks.at[id]);
                if (!step && id < table->first_samples.count)
                    __builtin_prefetch(&table->first_samples.at[id]);
            } else if (frame + 1 < starts[paths[i] + 1]) {
                index_prefetch(index, hashes[frame + 1]);
                paths[miss_count++] = paths[i];
            }
        }
    }
}

/* Resets the matches whose stack does not have the path's locations. Following one stack's parents
 * is a chain of dependent loads, so all stacks advance in lockstep. */
static void verify_candidates(const struct stack *stacks, const struct sample_batch *batch,
                              struct path_match *matches)
{
    struct walk {
        const uint32_t *frame, *last_frame;
        uint32_t stack, path;
    } walks[SAMPLE_BATCH_SIZE], *end = walks;
    const uint32_t *locations = batch->locations.at;
    for (uint32_t i = 0; i < batch->count; i++)
        if (matches[i].stack != NONE)
            *end++ = (struct walk){locations + batch->starts[i] + matches[i].skipped_count,
                                   locations + batch->starts[i + 1] - 1, matches[i].stack, i};
    while (end > walks)
        for (struct walk *walk = walks; walk < end; walk++) {
            const struct stack node = stacks[walk->stack];
            const uint32_t *frame = walk->frame;
            if (node.location == *frame && node.parent != NONE && frame != walk->last_frame) {
                walk->stack = node.parent;
                walk->frame = frame + 1;
                __builtin_prefetch(&stacks[node.parent]);
                continue;
            }
            if (node.location != *frame || node.parent != NONE || frame != walk->last_frame)
                matches[walk->path].stack = NONE;
            *walk = *--end;
        }
}

uint32_t stack_table_intern_batch(struct stack_table *table, struct profile *profile,
                                  struct sample_batch *batch)
{
    const uint32_t count = batch->count, *starts = batch->starts, *locations = batch->locations.at;
    VEC_RESERVE(&table->arena, table->path_hashes, batch->locations.count);
    uint64_t *hashes = table->path_hashes.at;
    bool prefetches = table->node_index.count > CACHED_NODE_COUNT;
    struct path_match matches[SAMPLE_BATCH_SIZE];
    for (uint32_t i = 0; i < count; i++) {
        matches[i] = (struct path_match){NONE};
        hash_path(locations + starts[i], starts[i + 1] - starts[i], hashes + starts[i]);
        if (prefetches)
            index_prefetch(&table->node_index, hashes[starts[i]]);
    }
    if (prefetches) {
        find_candidates(table, profile, starts, count, matches);
        verify_candidates(profile->stacks.at, batch, matches);
    }
    for (uint32_t i = 0; i < count; i++)
        batch->samples[i] =
            intern_hashed_path(table, profile, locations + starts[i], starts[i + 1] - starts[i],
                               hashes + starts[i], matches[i]);
    for (uint32_t i = 0; i < count; i++)
        batch->samples[i] =
            stack_table_intern_sample(table, profile, batch->contexts[i], batch->samples[i]);
    batch->count = batch->locations.count = 0;
    return count;
}
