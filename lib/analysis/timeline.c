#include "timeline.h"

#include "sort.h"

/* About a tick for each pixel of a screen. */
enum { TICKS_MAX = 1500 };

/* The least of 1, 2, 5, 10, 20... that is at least `least`, so that a chosen stretch of time can
 * be typed on the command line. */
static int64_t round_step(int64_t least)
{
    int64_t power = 1;
    while (power <= INT64_MAX / 50 && power * 5 < least)
        power *= 10;
    return least <= power ? power : least <= 2 * power ? 2 * power : 5 * power;
}

static void choose_axis(struct timeline *timeline, const struct profile *profile)
{
    int64_t last_ns = NO_TIME, period_ns = 0;
    VEC_EACH (metric, profile->metrics)
        VEC_EACH (time, metric->samples.times)
            last_ns = MAX(last_ns, *time);
    if (last_ns <= 0)
        return;
    VEC_EACH (run, profile->runs)
        period_ns = MAX(period_ns, run->period_ns);
    /* Ticks shorter than the sampling period would draw stripes that mean nothing. */
    timeline->tick_ns = round_step(MAX(last_ns / TICKS_MAX + 1, MIN(period_ns, last_ns)));
    timeline->tick_count = (uint32_t)(last_ns / timeline->tick_ns) + 1;
}

struct timed_value {
    int64_t value;
    uint32_t metric;
};

void timeline_build(struct timeline *timeline, struct arena *arena, const struct profile *profile,
                    const struct outline *outline)
{
    *timeline = (struct timeline){};
    choose_axis(timeline, profile);
    if (!timeline->tick_count)
        return;
    SCRATCH(scratch);
    VEC(struct timed_value) values = {};
    keyed_vec order = {};
    for (uint32_t metric = 0; metric < profile->metrics.count; metric++) {
        const struct column *column = &profile->metrics.at[metric].samples;
        for (uint32_t id = 0; id < column->entries.count; id++) {
            int64_t time_ns = column_get_time(column, id);
            uint32_t sample = outline->place_of_sample[column->entries.at[id].row];
            if (time_ns < 0 || sample == NONE)
                continue;
            VEC_PUSH(&scratch, order,
                     {pair_key((uint32_t)(time_ns / timeline->tick_ns), sample), values.count});
            VEC_PUSH(&scratch, values, {column->entries.at[id].value, metric});
        }
    }
    sort_keyed(order.at, order.count);
    timeline->values = NEW(arena, double *, profile->metrics.count);
    for (uint32_t metric = 0; metric < profile->metrics.count; metric++)
        timeline->values[metric] = NEW(arena, double, order.count);
    for (uint32_t i = 0; i < order.count; i++) {
        uint64_t key = order.at[i].key;
        if (!i || key != order.at[i - 1].key)
            VEC_PUSH(arena, timeline->moments, {(uint32_t)(key >> 32), (uint32_t)key});
        const struct timed_value *timed = &values.at[order.at[i].id];
        timeline->values[timed->metric][timeline->moments.count - 1] += (double)timed->value;
    }
}

double *timeline_counter(const struct timeline *timeline, struct arena *arena,
                         const struct profile *profile, struct counter_summary counter)
{
    double *values = NEW(arena, double, timeline->tick_count);
    counter.from_ns = 0;
    counter.to_ns = multiply_saturating(timeline->tick_ns, timeline->tick_count);
    counter_resample(profile, &counter, values, timeline->tick_count);
    for (uint32_t tick = 0; counter.kind == COUNTER_DELTA && tick < timeline->tick_count; tick++)
        values[tick] *= 1e9 / (double)timeline->tick_ns;
    return values;
}
