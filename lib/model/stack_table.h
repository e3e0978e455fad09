/* Interning the stacks and samples of a profile that is under construction, which is most of the
 * work of reading a large capture. */
#pragma once

#include "profile.h"

/* Most stacks occur in one context, whose sample is then found without a hash lookup. */
struct first_sample {
    uint32_t context;
    uint32_t id_plus_one; /* 0 if the stack has no sample */
};

/* The indexes of a profile's stacks and samples. Zero-initialize it. */
struct stack_table {
    struct arena arena;
    /* By stack: the hash of all its locations, so that a whole stack takes one lookup. */
    VEC(uint64_t) hashes;
    index_vec roots;                        /* by location: its root node plus 1, or 0 */
    struct index node_index;                /* of the nodes that have a parent */
    VEC(struct first_sample) first_samples; /* by stack */
    struct index sample_index;              /* of the other samples */
    VEC(uint64_t) path_hashes;              /* scratch space for the paths of one call */
};

/* Returns the id of the stack node (parent, location), inserting it if absent. `parent` is NONE for
 * a root. */
uint32_t stack_table_intern_node(struct stack_table *table, struct profile *profile,
                                 uint32_t parent, uint32_t location);

/* The same for a path of `depth` locations, innermost first. `depth` is at least 1. */
uint32_t stack_table_intern_path(struct stack_table *table, struct profile *profile,
                                 const uint32_t *locations, size_t depth);

uint32_t stack_table_intern_sample(struct stack_table *table, struct profile *profile,
                                   uint32_t context, uint32_t stack);

enum { SAMPLE_BATCH_SIZE = 64 };

/* Samples that are interned together, so that their cache misses overlap. With a million stacks,
 * that is several times as fast as one at a time. Zero-initialize it. */
struct sample_batch {
    uint32_t count;
    index_vec locations;                    /* of each stack in turn, innermost first */
    uint32_t starts[SAMPLE_BATCH_SIZE + 1]; /* indexes of `locations` */
    uint32_t contexts[SAMPLE_BATCH_SIZE];
    uint32_t samples[SAMPLE_BATCH_SIZE]; /* the result */
};

/* Fills `batch->samples` and empties the batch. Returns the number of samples. */
uint32_t stack_table_intern_batch(struct stack_table *table, struct profile *profile,
                                  struct sample_batch *batch);
