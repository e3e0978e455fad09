#include "hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(struct bytes data)
{
    return data.size ? XXH3_64bits(data.start, data.size) : 0;
}

static void place(struct index *index, struct index_slot slot)
{
    uint32_t mask = index->capacity - 1, position = slot.hash & mask;
    while (index->slots[position].id_plus_one)
        position = (position + 1) & mask;
    index->slots[position] = slot;
}

void index_reserve(struct arena *arena, struct index *index, size_t count)
{
    if (count <= index->capacity / 2)
        return;
    if (count > 1U << 30)
        memory_exhausted();
    struct index larger = {.capacity = 16, .count = index->count};
    while (count > larger.capacity / 2)
        larger.capacity *= 2;
    size_t size = larger.capacity * sizeof *larger.slots;
    larger.slots = memset(arena_resize(arena, nullptr, size), 0, size);
    for (uint32_t i = 0; i < index->capacity; i++)
        if (index->slots[i].id_plus_one)
            place(&larger, index->slots[i]);
    index_clear(arena, index);
    *index = larger;
}

void index_add(struct arena *arena, struct index *index, uint64_t hash, uint32_t id)
{
    index_reserve(arena, index, (size_t)index->count + 1);
    place(index, (struct index_slot){(uint32_t)hash, id + 1});
    index->count++;
}

void index_clear(struct arena *arena, struct index *index)
{
    arena_resize(arena, index->slots, 0);
    *index = (struct index){};
}

static inline string_id find_hashed(const string_table *table, struct bytes text, uint64_t hash)
{
    INDEX_EACH (id, &table->index, hash)
        if (bytes_equal(text, table->at[id]))
            return id;
    return NONE;
}

string_id string_find(const string_table *table, struct bytes text)
{
    text = bytes_until_nul(text);
    return text.size ? find_hashed(table, text, hash_bytes(text)) : 0;
}

string_id string_intern(struct arena *arena, string_table *table, struct bytes text)
{
    text = bytes_until_nul(text);
    if (!text.size)
        return 0;
    uint64_t hash = hash_bytes(text);
    string_id id = find_hashed(table, text, hash);
    if (id != NONE)
        return id;
    index_reserve(arena, &table->index, (size_t)table->index.count + 1); /* as in TABLE_INTERN */
    if (!table->count)
        VEC_PUSH(arena, *table, "");
    VEC_PUSH(arena, *table, arena_copy(arena, text.start, text.size));
    index_add(arena, &table->index, hash, table->count - 1);
    return table->count - 1;
}
