/* Reading the part of a dictionary that the selected runs use into a builder. */
#pragma once

#include "shared_reader.h"

/* In the arrays of struct id_table, before dictionary_read(): the record is needed. */
static constexpr uint32_t RECORD_NEEDED = NONE - 1;

/* The records of one kind in a dictionary. */
struct id_table {
    int64_t first; /* the store's id of the first */
    uint32_t count;
    uint32_t *ids; /* by index: the builder's id, RECORD_NEEDED, or NONE */
};

struct dictionary {
    int64_t id;
    uint32_t run_count; /* that it was written for */
    struct id_table frames, locations, stacks, contexts, arcs;
};

/* Reads only the sizes of dictionary `id`. */
struct dictionary dictionary_open(struct store *store, int64_t id);

/* Allocates its `ids`, with no record marked. */
void dictionary_allocate(struct dictionary *dictionary, struct arena *arena);

/* Marks every record as needed. */
void dictionary_mark_all(struct dictionary *dictionary);

/* Reads the records that are marked as needed, and those that they refer to. */
void dictionary_read(struct dictionary *dictionary, struct shared_reader *reader);

/* Returns the builder's id of a record, or records a corruption of `table` and returns NONE. */
static inline uint32_t id_table_get(const struct id_table *ids, uint64_t index, struct store *store,
                                    const char *table)
{
    if (index < ids->count && ids->ids[index] < RECORD_NEEDED)
        return ids->ids[index];
    store_fail_corrupt(store, table);
    return NONE;
}

/* Does nothing if `index` is out of range. */
static inline void id_table_mark(struct id_table *ids, uint64_t index)
{
    if (index < ids->count)
        ids->ids[index] = RECORD_NEEDED;
}
