/* Hashing, and tables: arrays whose records can also be found by key. Records keep the order in
 * which they came, so no result depends on a hash. */
#pragma once

#include "arena.h"
#include "bytes.h"

uint64_t hash_bytes(struct bytes data);

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

struct index_slot {
    uint32_t hash;
    uint32_t id_plus_one; /* 0 if the slot is free */
};

/* From a hash to the ids that may have it. Zero-initialize it. */
struct index {
    struct index_slot *slots;
    uint32_t capacity, count;
};

static inline uint32_t index_next(const struct index *index, uint32_t hash, uint32_t *position)
{
    while (index->capacity) {
        struct index_slot slot = index->slots[(*position)++ & (index->capacity - 1)];
        if (!slot.id_plus_one || slot.hash == hash)
            return slot.id_plus_one - 1;
    }
    return NONE;
}

/* For a look-up that is soon to come. */
__attribute__((always_inline)) static inline void index_prefetch(const struct index *index,
                                                                 uint64_t hash)
{
    if (index->capacity)
        __builtin_prefetch(&index->slots[(uint32_t)hash & (index->capacity - 1)]);
}

/* `id` takes each id that was added with this hash. */
#define INDEX_EACH(id, index, hash) \
    for (uint32_t id##_at_ = (uint32_t)(hash), id; \
         (id = index_next(index, (uint32_t)(hash), &id##_at_)) != NONE;)

void index_add(struct arena *arena, struct index *index, uint64_t hash, uint32_t id);
void index_reserve(struct arena *arena, struct index *index, size_t count);
void index_clear(struct arena *arena, struct index *index);

/* A VEC with an index. A record's key is its first `key_size` bytes: a multiple of 4, with no
 * padding in it. */
#define TABLE(type) \
    struct { \
        type *at; \
        uint32_t count, capacity; \
        struct index index; \
    }

static inline uint64_t hash_key(const void *key, size_t size)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < size; i += 8)
        hash = hash_mix(hash, load_uint((const uint8_t *)key + i, size - i < 8 ? 4 : 8, false));
    return hash_mix(hash, size);
}

static inline uint32_t index_find(const struct index *index, const void *records, size_t size,
                                  const void *key, size_t key_size)
{
    if (!records)
        return NONE;
    uint64_t hash = hash_key(key, key_size);
    INDEX_EACH (id, index, hash)
        if (memcmp((const char *)records + id * size, key, key_size) == 0)
            return id;
    return NONE;
}

/* The id of the record with the key of `*record`, or NONE. */
#define TABLE_FIND(table, record, key_size) \
    index_find(&(table).index, (table).at, sizeof *(table).at, record, key_size)

/* The same, adding `*record` if there is none. */
#define TABLE_INTERN(arena, table, record, key_size) \
    __extension__({ \
        const typeof(*(table).at) *record_ = (record); \
        uint32_t found_ = (table).at ? TABLE_FIND(table, record_, key_size) : NONE; \
        if (found_ == NONE) { \
            found_ = (table).count; \
            /* First, so that a failed allocation cannot leave a record out of the index. */ \
            index_reserve(arena, &(table).index, (size_t)(table).index.count + 1); \
            VEC_PUSH(arena, table, *record_); \
            index_add(arena, &(table).index, hash_key(record_, key_size), found_); \
        } \
        found_; \
    })

/* The same for a VEC whose records are their own keys, and whose index is stored separately. */
#define VEC_INTERN(arena, vec, index_arena, index, record) \
    __extension__({ \
        const typeof(*(vec).at) *record_ = (record); \
        uint32_t found_ = index_find(index, (vec).at, sizeof *record_, record_, sizeof *record_); \
        if (found_ == NONE) { \
            found_ = (vec).count; \
            VEC_PUSH(arena, vec, *record_); \
            index_add(index_arena, index, hash_key(record_, sizeof *record_), found_); \
        } \
        found_; \
    })

/* For a table whose records were filled in, or had their keys changed, directly. */
#define TABLE_REINDEX(arena, table, key_size) \
    do { \
        index_clear(arena, &(table).index); \
        index_reserve(arena, &(table).index, (table).count); \
        for (uint32_t id_ = 0; id_ < (table).count; id_++) \
            index_add(arena, &(table).index, hash_key(&(table).at[id_], key_size), id_); \
    } while (0)

struct map_entry {
    uint64_t key;
    uint32_t value;
};

/* From a number to an index. */
typedef TABLE(struct map_entry) number_map;

static inline uint32_t map_get(const number_map *map, uint64_t key)
{
    uint32_t id = map->at ? TABLE_FIND(*map, &key, sizeof key) : NONE;
    return id == NONE ? NONE : map->at[id].value;
}

/* Where the key's value is kept until the next insertion; a new key has the value NONE. */
static inline uint32_t *map_slot(struct arena *arena, number_map *map, uint64_t key)
{
    struct map_entry entry = {key, NONE};
    uint32_t id = TABLE_INTERN(arena, *map, &entry, sizeof key);
    return &map->at[id].value;
}

static inline uint64_t pair_key(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* An interned string: equal ids mean equal text, and 0 is "". */
typedef uint32_t string_id;

/* Zero-initialize it. */
typedef TABLE(const char *) string_table;

/* Text ends at its first NUL, if it has one. */
string_id string_intern(struct arena *arena, string_table *table, struct bytes text);

/* Returns NONE if `text` is absent. */
string_id string_find(const string_table *table, struct bytes text);

static inline const char *string_text(const string_table *table, string_id id)
{
    return id ? table->at[id] : "";
}
