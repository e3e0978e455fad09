/* Groups the runs of a profile into the ordered points of a history, by the value of a label. */
#pragma once

#include "view.h"

struct history_points {
    const char *key;
    string_vec values;   /* by point, in the order of each value's first run */
    index_vec runs;      /* the profile's runs, point after point */
    index_vec first_run; /* by point: its first index in `runs`; one more entry marks the end */
    bool *is_unlabelled; /* by run of the profile: left out because it lacks `key` */
    bool *is_empty;      /* by run of the profile: left out because it has no value of the metric */
    const char *empty_newest_value; /* the last value of `key`, if all its runs are empty */
};

/* Fails with PK_ERROR_MISMATCH, and lists the labels of the profile, unless there are at least two
 * points. The profile must retain each run's values of the view's metric. */
PK_MUST_USE pk_error *history_points_build(struct history_points *points, struct arena *arena,
                                           const struct view *view, const char *key);

static inline uint32_t history_points_get_run_count(const struct history_points *points,
                                                    uint32_t point)
{
    return points->first_run.at[point + 1] - points->first_run.at[point];
}
