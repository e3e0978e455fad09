/* Finding one run's records in an array that is in run order. */
#pragma once

#include "base.h"

/* The indexes [first, end). */
struct run_range {
    uint32_t first, end;
};

/* `first_field` is the `run` of the first of `count` records of `stride` bytes. */
static inline uint32_t count_records_before_run(const uint32_t *first_field, size_t stride,
                                                uint32_t count, uint32_t run)
{
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = low + (count - low) / 2;
        if (*(const uint32_t *)((const char *)first_field + middle * stride) < run)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

#define VEC_RUN_RANGE(vec, run_id) \
    ((vec).count ? (struct run_range){count_records_before_run(&(vec).at->run, sizeof *(vec).at, \
                                                               (vec).count, run_id), \
                                      count_records_before_run(&(vec).at->run, sizeof *(vec).at, \
                                                               (vec).count, (run_id) + 1)} \
                 : (struct run_range){})

/* `item` points at each record of `run_id` in turn. */
#define VEC_EACH_OF_RUN(item, vec, run_id) \
    for (struct run_range item##_range_ = VEC_RUN_RANGE(vec, run_id); \
         item##_range_.first < item##_range_.end; item##_range_.first = item##_range_.end) \
        for (typeof(*(vec).at) *item = (vec).at + item##_range_.first; \
             item < (vec).at + item##_range_.end; item++)
