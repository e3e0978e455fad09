/* The feature sections of perf.data. */
#pragma once

#include "perf_replay.h"

/* Takes in what a feature says of the recording. Returns false if it is damaged. The symbols in
 * `content` are used in place, so it must last as long as the replay. */
bool perf_read_feature(struct perf_replay *replay, uint64_t feature, struct bytes content);

/* An entry of FEATURE_BUILD_IDS, which may also come among the records. */
void perf_read_build_id(struct perf_replay *replay, const struct perf_record *record);
