/* Inputs that profkit derived from other inputs: sums and conversions. */
#pragma once

#include "candidate_input.h"

/* Each excludes the candidates whose sources are proven to be among the other candidates. Neither
 * reads a file unless there is such a candidate and a possible source. */
void exclude_conversions(struct duplicate_filter *filter);
void exclude_sums(struct duplicate_filter *filter);

/* Fails if `output_path` is a capture that would be lost: it is not one of `terms`, nor a sum of
 * some of them. `terms` are the inputs that were added, and `sum_fingerprint` is that of the counts
 * that will be written. */
PK_MUST_USE pk_error *check_sum_includes_output(const char *output_path, const struct input *terms,
                                                uint32_t term_count, uint64_t sum_fingerprint,
                                                unsigned jobs);
