#include "counter_series.h"

#include "sort.h"

struct counter *builder_add_counter(struct profile_builder *builder, const char *name,
                                    const char *unit, enum counter_kind kind, int32_t cpu,
                                    int32_t tid)
{
    struct profile *profile = &builder->profile;
    const string_id name_id = builder_intern_string(builder, name);
    VEC_PUSH(
        &profile->arena, profile->counters,
        {profile->runs.count - 1, name_id, builder_intern_string(builder, unit), kind, cpu, tid});
    return VEC_MUTABLE(profile->counters) + profile->counters.count - 1;
}

void counter_sort(struct counter *counter)
{
    struct counter_point *points = VEC_MUTABLE(counter->points);
    uint32_t count = counter->points.count, sorted_count = 1;
    while (sorted_count < count && points[sorted_count - 1].time_ns <= points[sorted_count].time_ns)
        sorted_count++;
    if (sorted_count >= count)
        return;
    SCRATCH(scratch);
    constexpr uint64_t SIGN_BIT = (uint64_t)1 << 63;
    struct keyed *order = NEW(&scratch, struct keyed, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct keyed){(uint64_t)points[i].time_ns ^ SIGN_BIT, i};
    sort_keyed(order, count);
    double *values = NEW(&scratch, double, count);
    for (uint32_t i = 0; i < count; i++)
        values[i] = points[i].value;
    for (uint32_t i = 0; i < count; i++)
        points[i] = (struct counter_point){(int64_t)(order[i].key ^ SIGN_BIT), values[order[i].id]};
}

void counter_clip(struct counter *counter, int64_t from_ns, int64_t to_ns, int64_t run_end_ns)
{
    struct counter_point *points = VEC_MUTABLE(counter->points);
    uint32_t count = counter->points.count, first = 0;
    bool is_mean = counter->kind == COUNTER_INTERVAL_MEAN;
    while (first < count &&
           (points[first].time_ns < from_ns ||
            (is_mean && points[first].time_ns == from_ns && counter->start_ns < from_ns)))
        counter->start_ns = points[first++].time_ns;
    uint32_t end = first;
    while (end < count && points[end].time_ns < to_ns)
        end++;
    if (counter_is_level(counter) && first &&
        (first < count ? points[first].time_ns : run_end_ns) > from_ns)
        points[--first].time_ns = from_ns;
    if (is_mean)
        counter->start_ns = MAX(counter->start_ns, from_ns);
    if (is_mean && end < count && counter->start_ns < to_ns)
        points[end++].time_ns = to_ns;
    counter->points.count = end - first;
    if (first)
        memmove(points, points + first, (end - first) * sizeof *points);
}
