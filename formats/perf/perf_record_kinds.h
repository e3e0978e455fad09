/* The names of perf's and simpleperf's record types, and whether the readers use each. */
#pragma once

#include "record_census.h"

void perf_count_records(struct record_census *census, uint32_t type, uint64_t count);
