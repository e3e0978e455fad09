/* User, system and idle time of each core, accumulated in time buckets and added as counters. */
#pragma once

#include "run_builder.h"

enum activity_kind {
    /* From timer samples. */
    ACTIVITY_USER,
    ACTIVITY_SYSTEM,
    ACTIVITY_SAMPLED_IDLE,
    /* From context switches. */
    ACTIVITY_BUSY,
    ACTIVITY_IDLE,
    ACTIVITY_KIND_COUNT,
};

/* A bucket is ACTIVITY_BUCKET_NS << `shift` long, and `shift` grows with the run. */
enum { ACTIVITY_BUCKET_NS = 10'000'000, CPU_COUNT_MAX = 4096 };

struct activity_bucket {
    uint64_t ns[ACTIVITY_KIND_COUNT];
};

typedef VEC(struct activity_bucket) activity_bucket_vec;

/* Zero-initialize it, and set `arena`. */
struct core_activity {
    struct arena *arena;
    VEC(activity_bucket_vec) cores; /* by CPU */
    unsigned shift;
    int64_t period_ns; /* of a sample, which is the least resolution */
};

static inline uint64_t core_activity_get_index(const struct core_activity *activity,
                                               int64_t time_ns)
{
    return (uint64_t)time_ns / ACTIVITY_BUCKET_NS >> activity->shift;
}

/* Adds `length_ns` to the bucket of `time_ns`, which it creates. Ignores an unknown CPU or time. */
void core_activity_add_to_new_bucket(struct core_activity *activity, int32_t cpu,
                                     enum activity_kind kind, int64_t time_ns, int64_t length_ns);

/* Adds a timer sample that represents `period_ns`. */
static inline void core_activity_add_sample(struct core_activity *activity, int32_t cpu,
                                            enum activity_kind kind, int64_t time_ns,
                                            int64_t period_ns)
{
    uint64_t index = core_activity_get_index(activity, time_ns);
    if ((uint32_t)cpu < activity->cores.count && index < activity->cores.at[cpu].count)
        activity->cores.at[cpu].at[index].ns[kind] += (uint64_t)period_ns;
    else
        core_activity_add_to_new_bucket(activity, cpu, kind, time_ns, period_ns);
}

/* Adds the range [from_ns, to_ns). */
void core_activity_add_range(struct core_activity *activity, int32_t cpu, enum activity_kind kind,
                             int64_t from_ns, int64_t to_ns);

/* Adds the counters to the current run, which ends at `end_ns`. */
void core_activity_finish(struct core_activity *activity, struct profile_builder *builder,
                          int64_t end_ns);
