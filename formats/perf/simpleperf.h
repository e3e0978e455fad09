/* simpleperf's feature sections. */
#pragma once

#include "perf_replay.h"

/* perf_read_feature() for the features that only simpleperf writes. */
bool simpleperf_read_feature(struct perf_replay *replay, uint64_t feature, struct bytes content);
