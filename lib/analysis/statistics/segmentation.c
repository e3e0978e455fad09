/* The recurrence is PELT's: F(t) = min over s < t of F(s) + cost(s..t) + penalty. PELT's pruning
 * rule discards no start s within a segment, which makes a flat sequence quadratic. Functional
 * pruning (FPOP) applies the same inequality to each value of the last segment's mean, and keeps a
 * start only while it is optimal for some mean. The optimum is the same. */
#include "segmentation.h"

#include <math.h>

/* For a last segment with a mean m in [low, high], the optimal one begins at `start` and the cost
 * is minimum + weight * (m - mean)^2. */
struct envelope_piece {
    double low, high;
    double minimum, weight, mean;
    uint32_t start;
};

/* Returns the piece with the lowest minimum. */
static const struct envelope_piece *add_observation(struct segmentation *segmentation, double value,
                                                    double weight)
{
    const struct envelope_piece *best = segmentation->pieces.at;
    VEC_EACH (piece, segmentation->pieces) {
        double deviation = value - piece->mean, fraction = weight / (piece->weight + weight);
        piece->minimum += deviation * deviation * piece->weight * fraction;
        piece->mean += deviation * fraction;
        piece->weight += weight;
        if (piece->minimum < best->minimum)
            best = piece;
    }
    return best;
}

static inline void append_piece(struct segmentation *segmentation, struct envelope_piece piece)
{
    VEC_PUSH(segmentation->arena, segmentation->next_pieces, piece);
}

/* Replaces the envelope with a segment that begins at `start` wherever it exceeds `cost`. */
static void prune_envelope(struct segmentation *segmentation, uint32_t start, double cost)
{
    segmentation->next_pieces.count = 0;
    double covered = -INFINITY;
    VEC_EACH (piece, segmentation->pieces) {
        if (!(piece->minimum < cost))
            continue;
        double radius = sqrt((cost - piece->minimum) / piece->weight);
        double low = MAX(piece->low, piece->mean - radius);
        double high = MIN(piece->high, piece->mean + radius);
        if (!(low < high))
            continue;
        if (covered < low)
            append_piece(segmentation, (struct envelope_piece){covered, low, cost, .start = start});
        struct envelope_piece retained = *piece;
        retained.low = low;
        retained.high = high;
        append_piece(segmentation, retained);
        covered = high;
    }
    append_piece(segmentation, (struct envelope_piece){covered, INFINITY, cost, .start = start});
    auto previous = segmentation->pieces;
    segmentation->pieces = segmentation->next_pieces;
    segmentation->next_pieces = previous;
}

void find_optimal_segments(struct segmentation *segmentation, const double *values,
                           const double *weights, uint32_t count, double penalty)
{
    VEC_EXTEND(segmentation->arena, segmentation->last_start, count);
    uint32_t *last_start = segmentation->last_start.at; /* of the optimum that ends at an index */
    segmentation->pieces.count = 0;
    double optimal_cost = 0;
    for (uint32_t index = 0; index < count; index++) {
        prune_envelope(segmentation, index, optimal_cost + penalty);
        const struct envelope_piece *best =
            add_observation(segmentation, values[index], weights[index]);
        optimal_cost = best->minimum;
        last_start[index] = best->start;
    }
    uint32_t segment_count = 0;
    for (uint32_t end = count; end; end = last_start[end - 1])
        segment_count++;
    VEC_RESERVE(segmentation->arena, segmentation->starts, segment_count);
    segmentation->starts.count = segment_count;
    for (uint32_t end = count; end; end = last_start[end - 1])
        segmentation->starts.at[--segment_count] = last_start[end - 1];
}
