/* What counters did over time. */
#pragma once

#include "profile.h"

/* A counter of one run, over all its cores. */
struct counter_summary {
    uint32_t run;
    string_id name, unit;
    uint32_t kind;
    int32_t tid;
    /* Not part of the key. */
    index_vec series;
    uint64_t count;
    double min, max;
    double mean;     /* of amounts, their rate per second; else weighted by time */
    double integral; /* the sum of amounts; NaN for a limit; else value times seconds */
    bool is_power;   /* and the integral is in joules, whatever the unit */
    bool is_estimate;
    int64_t from_ns, to_ns; /* what the run's counters cover together */
};

typedef TABLE(struct counter_summary) counter_summaries;

/* Those that have values, in the order of the capture. */
counter_summaries counters_summarize(const struct profile *profile, struct arena *arena);

/* For each of `count` equal steps from `from_ns` to `to_ns`: the amount in it, or the mean level.
 * A step that has no value gets a NaN. */
void counter_resample(const struct profile *profile, const struct counter_summary *summary,
                      double *steps, uint32_t count);
