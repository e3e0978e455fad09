/* Samples and counters on one time axis, in ticks of a round length. */
#pragma once

#include "counters.h"
#include "outline.h"

/* What one sample of an outline has within one tick. */
struct moment {
    uint32_t tick, sample;
};

struct timeline {
    int64_t tick_ns;
    uint32_t tick_count;        /* 0 if no sample has a time */
    VEC(struct moment) moments; /* rising */
    double **values;            /* by metric, then by moment */
};

/* Runs are laid over each other, each from its own start. Needs KEEP_TIMES. */
void timeline_build(struct timeline *timeline, struct arena *arena, const struct profile *profile,
                    const struct outline *outline);

/* A counter's mean in each tick; for a COUNTER_DELTA, its amount per second. NaN where it has none.
 */
double *timeline_counter(const struct timeline *timeline, struct arena *arena,
                         const struct profile *profile, struct counter_summary counter);
