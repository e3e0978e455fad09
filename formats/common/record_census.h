/* How many records of each kind a capture has, and what became of them. `info` shows the counts. */
#pragma once

#include "run_builder.h"

enum record_use {
    RECORD_USED,
    RECORD_IRRELEVANT, /* it has nothing that a report could show */
    RECORD_UNREAD,     /* it may have data that the reports lack */
    RECORD_USE_COUNT,
};

/* A row of a reader's table of record types. */
struct record_kind {
    const char *name;
    enum record_use use;
};

struct record_count {
    struct record_kind kind;
    uint64_t count;
};

/* Zero-initialize it, and set `arena`. */
struct record_census {
    struct arena *arena;
    VEC(struct record_count) counts;
};

/* `kind.name` must outlive the census. A `count` of 0 is ignored. */
void record_census_add(struct record_census *census, struct record_kind kind, uint64_t count);

/* Adds records of a `type` that the reader does not know. `noun` is "frame", "record" or such. */
void record_census_add_unknown(struct record_census *census, const char *noun, int64_t type,
                               uint64_t count);

/* Adds an item of metadata to the current run for each use that has records. */
void record_census_report(const struct record_census *census, struct profile_builder *builder);
