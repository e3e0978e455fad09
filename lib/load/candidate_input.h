/* An input during discovery, before it is known whether it will be read. */
#pragma once

#include "input.h"
#include <profkit/profile.h>

struct candidate_input {
    struct input input;
    const struct format *sum_format; /* if the format has sums and the file's head matches it */
    uint64_t source_fingerprint;     /* of a conversion; see provenance.h */
    bool is_sum, is_conversion, is_gzip;
    bool is_output; /* the command will replace it */
    bool is_excluded;
    bool is_stored; /* the capture of a stored run: a possible source, which is not read as an input
                     */
};

typedef VEC(struct candidate_input) candidate_vec;

/* The state of the passes that exclude a candidate whose runs other candidates provide. */
struct duplicate_filter {
    candidate_vec candidates;
    bool retains_named_inputs;
    bool reads_only_summable;
    unsigned jobs;
    const pk_listener *listener;
    uint32_t excluded_count;
};

/* Excludes `candidate` with a warning, unless the filter retains it. `reason` follows "since". */
void exclude_duplicate(struct duplicate_filter *filter, struct candidate_input *candidate,
                       const char *reason);

/* Only the first few exclusions have a warning each. This counts the others. */
void warn_of_unlisted_duplicates(const struct duplicate_filter *filter);
