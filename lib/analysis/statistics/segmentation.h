/* Optimal partitioning of a sequence into segments of constant mean. */
#pragma once

#include "arena.h"

/* Buffers that are reused from one sequence to the next. Set `arena` and zero the rest. */
struct segmentation {
    struct arena *arena;
    index_vec starts; /* the result: each segment's first index, ascending from 0 */
    index_vec last_start;
    VEC(struct envelope_piece) pieces, next_pieces;
};

/* Minimizes the weighted sum of squared deviations from the segment means plus `penalty` for each
 * segment. `count`, `penalty` and all `weights` are positive. */
void find_optimal_segments(struct segmentation *segmentation, const double *values,
                           const double *weights, uint32_t count, double penalty);
