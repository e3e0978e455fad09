#include "core_activity.h"

#include "counter_series.h"

enum { BUCKET_COUNT_MAX = 2048, BUCKET_SAMPLE_COUNT_MIN = 8 };

static int64_t get_bucket_ns(const struct core_activity *activity)
{
    return (int64_t)ACTIVITY_BUCKET_NS << activity->shift;
}

static void add_bucket(struct activity_bucket *sum, struct activity_bucket term)
{
    for (unsigned kind = 0; kind < ACTIVITY_KIND_COUNT; kind++)
        sum->ns[kind] += term.ns[kind];
}

static void double_bucket_length(struct core_activity *activity)
{
    activity->shift++;
    VEC_EACH (buckets, activity->cores) {
        for (uint32_t i = 1; i < buckets->count; i++) {
            if (i % 2)
                add_bucket(&buckets->at[i / 2], buckets->at[i]);
            else
                buckets->at[i / 2] = buckets->at[i];
        }
        buckets->count = (buckets->count + 1) / 2;
    }
}

static void cover_time(struct core_activity *activity, int64_t time_ns)
{
    while (core_activity_get_index(activity, time_ns) >= BUCKET_COUNT_MAX)
        double_bucket_length(activity);
}

static activity_bucket_vec *extend_core(struct core_activity *activity, int32_t cpu,
                                        int64_t time_ns)
{
    cover_time(activity, time_ns);
    VEC_EXTEND(activity->arena, activity->cores, (size_t)cpu + 1);
    activity_bucket_vec *buckets = &activity->cores.at[cpu];
    VEC_EXTEND(activity->arena, *buckets, core_activity_get_index(activity, time_ns) + 1);
    return buckets;
}

void core_activity_add_to_new_bucket(struct core_activity *activity, int32_t cpu,
                                     enum activity_kind kind, int64_t time_ns, int64_t length_ns)
{
    if ((uint32_t)cpu >= CPU_COUNT_MAX || time_ns < 0)
        return;
    activity_bucket_vec *buckets = extend_core(activity, cpu, time_ns);
    buckets->at[core_activity_get_index(activity, time_ns)].ns[kind] += (uint64_t)length_ns;
    activity->period_ns = MAX(activity->period_ns, length_ns);
}

void core_activity_add_range(struct core_activity *activity, int32_t cpu, enum activity_kind kind,
                             int64_t from_ns, int64_t to_ns)
{
    if ((uint32_t)cpu >= CPU_COUNT_MAX || from_ns < 0 || to_ns <= from_ns)
        return;
    activity_bucket_vec *buckets = extend_core(activity, cpu, to_ns);
    const int64_t bucket_ns = get_bucket_ns(activity);
    while (from_ns < to_ns) {
        int64_t length_ns = MIN(bucket_ns - from_ns % bucket_ns, to_ns - from_ns);
        buckets->at[from_ns / bucket_ns].ns[kind] += (uint64_t)length_ns;
        from_ns += length_ns;
    }
}

/* The last point also covers the incomplete bucket at the end of the run. */
static void add_series(const struct core_activity *activity, struct profile_builder *builder,
                       int32_t cpu, enum activity_kind kind, int64_t end_ns)
{
    static const char *const names[] = {[ACTIVITY_USER] = "CPU Activity: User",
                                        [ACTIVITY_SYSTEM] = "CPU Activity: System",
                                        [ACTIVITY_SAMPLED_IDLE] = "CPU Activity: Idle",
                                        [ACTIVITY_BUSY] = "CPU Activity: Busy",
                                        [ACTIVITY_IDLE] = "CPU Activity: Idle"};
    const activity_bucket_vec *buckets = &activity->cores.at[cpu];
    struct counter *counter =
        builder_add_counter(builder, names[kind], UNIT_TIME_SHARE, COUNTER_INTERVAL_MEAN, cpu, -1);
    const int64_t bucket_ns = get_bucket_ns(activity), point_count = MAX(end_ns / bucket_ns, 1);
    for (int64_t point = 0; point < point_count; point++) {
        const bool is_last = point + 1 == point_count;
        const int64_t to_ns = is_last ? end_ns : (point + 1) * bucket_ns;
        double sum_ns = 0;
        for (int64_t i = point; i < buckets->count && (i == point || is_last); i++)
            sum_ns += (double)buckets->at[i].ns[kind];
        const double share = sum_ns / (double)(to_ns - point * bucket_ns);
        if (point && counter->points.at[counter->points.count - 1].value == share)
            counter->points.count--;
        VEC_PUSH(&builder->profile.arena, counter->points, {to_ns, share});
    }
}

static struct activity_bucket sum_buckets(const activity_bucket_vec *buckets)
{
    struct activity_bucket total = {};
    VEC_EACH (bucket, *buckets)
        add_bucket(&total, *bucket);
    return total;
}

void core_activity_finish(struct core_activity *activity, struct profile_builder *builder,
                          int64_t end_ns)
{
    if (end_ns <= 0)
        return;
    cover_time(activity, end_ns);
    while (get_bucket_ns(activity) / BUCKET_SAMPLE_COUNT_MIN < activity->period_ns &&
           get_bucket_ns(activity) < end_ns / 2)
        double_bucket_length(activity);
    struct activity_bucket total = {};
    VEC_EACH (buckets, activity->cores)
        add_bucket(&total, sum_buckets(buckets));
    const bool has_samples = total.ns[ACTIVITY_USER] || total.ns[ACTIVITY_SYSTEM];
    for (int32_t cpu = 0; (uint32_t)cpu < activity->cores.count; cpu++) {
        if (!activity->cores.at[cpu].count)
            continue;
        add_series(activity, builder, cpu, has_samples ? ACTIVITY_USER : ACTIVITY_BUSY, end_ns);
        if (has_samples)
            add_series(activity, builder, cpu, ACTIVITY_SYSTEM, end_ns);
        /* Context switches are exact, and a timer may be stopped on an idle core. */
        if (total.ns[ACTIVITY_IDLE] || total.ns[ACTIVITY_SAMPLED_IDLE])
            add_series(activity, builder, cpu,
                       total.ns[ACTIVITY_IDLE] ? ACTIVITY_IDLE : ACTIVITY_SAMPLED_IDLE, end_ns);
    }
}
