/* Adding up sample files. A large session has millions of keys, most of which a report does not
 * tell apart, so they are joined before they reach the profile. */
#pragma once

#include "oprofile.h"
#include "sort.h"

/* Joins the addresses of each function of a module. */
struct grain;

/* nullptr if there are no bounds, or too few addresses to be worth joining. */
struct grain *grain_create(struct arena *arena, struct function_bounds bounds,
                           uint64_t address_count);

struct key_total {
    uint64_t key;
    int64_t count;
};

/* Zero-initialize it. The owner ends `arena`. */
struct tally {
    string_vec paths;
    bool holds_arcs;
    const struct grain *grain, *callee_grain; /* nullptr keeps each address */
    struct arena arena;
    /* Not a TABLE, whose look-up takes two loads: this one is most of the time of a report. */
    struct key_total *slots; /* free where the count is 0 */
    size_t slot_count, key_count;
    VEC(struct key_total) totals; /* rising by key, once finished */
};

void tally_table(struct tally *tally, const struct sample_table *table);
void tally_finish(struct tally *tally);

/* Adds the files at `paths`, and finishes. */
PK_MUST_USE pk_error *tally_files(struct tally *tally);
