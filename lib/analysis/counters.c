#include "counters.h"

#include <math.h>
#include <strings.h>

struct period {
    int64_t from_ns, to_ns;
};

/* The time that a value stands for. The last level holds until `end_ns`. */
static inline struct period period_of(const struct counter *counter, uint32_t point, int64_t end_ns)
{
    const struct counter_point *points = counter->points.at;
    int64_t time_ns = points[point].time_ns;
    if (counter_is_level(counter))
        return (struct period){
            time_ns, point + 1 < counter->points.count ? points[point + 1].time_ns : end_ns};
    return (struct period){point ? points[point - 1].time_ns : MIN(counter->start_ns, time_ns),
                           time_ns};
}

static inline double length_ns(struct period period)
{
    return period.to_ns > period.from_ns
               ? (double)((uint64_t)period.to_ns - (uint64_t)period.from_ns)
               : 0;
}

/* By run. */
static struct period *run_periods(const struct profile *profile, struct arena *arena)
{
    struct period *periods = NEW(arena, struct period, profile->runs.count);
    for (uint32_t run = 0; run < profile->runs.count; run++)
        periods[run] = (struct period){INT64_MAX, profile->runs.at[run].duration_ns};
    VEC_EACH (counter, profile->counters) {
        if (!counter->points.count)
            continue;
        struct period *run = &periods[counter->run];
        run->from_ns = MIN(run->from_ns, period_of(counter, 0, 0).from_ns);
        run->to_ns = MAX(run->to_ns, counter->points.at[counter->points.count - 1].time_ns);
    }
    return periods;
}

/* 0 if it is not a unit of power. */
static double unit_watts(const char *unit)
{
    static const struct {
        const char *unit;
        double watts;
    } powers[] = {{"W", 1},     {"Watt", 1},  {"Watts", 1}, {"mW", 1e-3},
                  {"uW", 1e-6}, {"µW", 1e-6}, {"μW", 1e-6}, {"kW", 1e3}};
    for (size_t i = 0; i < ARRAY_SIZE(powers); i++)
        if (strcasecmp(unit, powers[i].unit) == 0)
            return strcmp(unit, "MW") == 0 ? 1e6 : powers[i].watts;
    return 0;
}

struct point_sums {
    double min, max, sum;
    double weighted_sum, length_ns; /* not for amounts */
};

static void add_points(struct point_sums *result, const struct counter *counter, int64_t end_ns)
{
    struct point_sums sums = *result;
    VEC_EACH (point, counter->points) {
        sums.min = MIN(sums.min, point->value);
        sums.max = MAX(sums.max, point->value);
        sums.sum += point->value;
    }
    for (uint32_t i = 0; counter->kind != COUNTER_DELTA && i < counter->points.count; i++) {
        double length = length_ns(period_of(counter, i, end_ns));
        sums.weighted_sum += counter->points.at[i].value * length;
        sums.length_ns += length;
    }
    *result = sums;
}

static void add_up(const struct profile *profile, struct counter_summary *summary)
{
    struct point_sums sums = {INFINITY, -INFINITY};
    VEC_EACH (id, summary->series) {
        add_points(&sums, &profile->counters.at[*id], summary->to_ns);
        summary->is_estimate |= profile->counters.at[*id].is_estimate;
        summary->count += profile->counters.at[*id].points.count;
    }
    summary->min = sums.min;
    summary->max = sums.max;
    if (summary->kind == COUNTER_DELTA) {
        double seconds = length_ns((struct period){summary->from_ns, summary->to_ns}) / 1e9;
        summary->integral = sums.sum;
        summary->mean = seconds > 0 ? sums.sum / seconds : NAN;
        return;
    }
    double mean =
        sums.length_ns > 0 ? sums.weighted_sum / sums.length_ns : sums.sum / (double)summary->count;
    summary->mean = MIN(MAX(mean, sums.min), sums.max); /* rounding must not move a constant */
    summary->integral = summary->kind == COUNTER_LIMIT ? NAN : sums.weighted_sum / 1e9;
    double watts = unit_watts(profile_get_text(profile, summary->unit));
    summary->is_power = watts > 0 && summary->kind != COUNTER_LIMIT;
    summary->integral *= summary->is_power ? watts : 1;
}

counter_summaries counters_summarize(const struct profile *profile, struct arena *arena)
{
    SCRATCH(scratch);
    const struct period *runs = run_periods(profile, &scratch);
    counter_summaries summaries = {};
    for (uint32_t id = 0; id < profile->counters.count; id++) {
        const struct counter *counter = &profile->counters.at[id];
        if (!counter->points.count)
            continue;
        struct counter_summary key = {counter->run,
                                      counter->name,
                                      counter->unit,
                                      counter->kind,
                                      counter->tid,
                                      .from_ns = runs[counter->run].from_ns,
                                      .to_ns = runs[counter->run].to_ns};
        uint32_t at = TABLE_INTERN(arena, summaries, &key,
                                   offsetof(struct counter_summary, tid) + sizeof key.tid);
        VEC_PUSH(arena, summaries.at[at].series, id);
    }
    VEC_EACH (summary, summaries)
        add_up(profile, summary);
    return summaries;
}

struct resampling {
    double *sums, *weights;
    uint32_t count;
    bool is_amount;
};

/* `from` and `to` are in steps. An amount is spread evenly over its time. */
static inline void spread(const struct resampling *r, double from, double to, double value)
{
    uint32_t step = (uint32_t)MIN(from, r->count - 1);
    if (to <= from) {
        /* An instant counts for a level only where nothing else does. */
        r->sums[step] += r->is_amount ? value : value * 0x1p-40;
        r->weights[step] += 0x1p-40;
        return;
    }
    for (; step < r->count && step < to; step++) {
        double overlap = MIN(to, step + 1) - MAX(from, step);
        r->sums[step] += value * (r->is_amount ? overlap / (to - from) : overlap);
        r->weights[step] += overlap;
    }
}

void counter_resample(const struct profile *profile, const struct counter_summary *summary,
                      double *steps, uint32_t count)
{
    SCRATCH(scratch);
    const struct resampling r = {NEW(&scratch, double, count), NEW(&scratch, double, count), count,
                                 summary->kind == COUNTER_DELTA};
    double steps_per_ns =
        count / MAX(length_ns((struct period){summary->from_ns, summary->to_ns}), 1);
    VEC_EACH (id, summary->series) {
        const struct counter *counter = &profile->counters.at[*id];
        for (uint32_t point = 0; point < counter->points.count; point++) {
            struct period period = period_of(counter, point, summary->to_ns);
            double from =
                length_ns((struct period){summary->from_ns, period.from_ns}) * steps_per_ns;
            spread(&r, from, from + length_ns(period) * steps_per_ns,
                   counter->points.at[point].value);
        }
    }
    for (uint32_t step = 0; step < count; step++)
        steps[step] = !(r.weights[step] > 0) ? NAN
                      : r.is_amount          ? r.sums[step]
                                             : r.sums[step] / r.weights[step];
}
