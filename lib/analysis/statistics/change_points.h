/* Steps in the cost of each item over ordered points, such as commits. docs/compare.md has the
 * method. */
#pragma once

#include "arena.h"
#include "cost_series.h"
#include "difference.h"
#include "hash.h"

struct cost_history {
    struct cost_table costs; /* runs are numbered point after point */
    uint32_t point_count;
    /* By point: its first run; one more entry holds `costs.run_count`. Each point has a run. */
    const uint32_t *first_run;
    number_map saturated_points; /* a set of pair_key(item, point) */
};

/* By point: the mean cost per run of `item`. Index `costs.item_count` is the total. */
double *cost_history_compute_point_means(const struct cost_history *history, uint32_t item,
                                         struct arena *arena);

/* Whether the cost of `item` at `point` includes a saturated histogram bin. */
static inline bool cost_history_is_saturated(const struct cost_history *history, uint32_t item,
                                             uint32_t point)
{
    return history->saturated_points.count &&
           map_get(&history->saturated_points, pair_key(item, point)) != NONE;
}

struct change_point {
    uint32_t item;  /* `costs.item_count` for the total */
    uint32_t point; /* the first point after the step */
    /* The stable ranges that were compared: [base_start, point) and [point, new_end). */
    uint32_t base_start, new_end;
    struct difference difference;
};

typedef VEC(struct change_point) change_point_vec;

/* Returns the steps beyond noise, ordered by item and then by point. The result does not depend on
 * `jobs`, the number of threads, which is at least 1. */
change_point_vec find_change_points(const struct cost_history *history, unsigned jobs,
                                    struct arena *arena);

/* Compares the newest point with each item's last stable range before it. Returns an entry for each
 * item and a last one for the total, whatever their verdicts; none for fewer than 2 points. */
change_point_vec compare_newest_point(const struct cost_history *history, unsigned jobs,
                                      struct arena *arena);
