#include "shared_changes.h"

#include "distributions.h"
#include <math.h>

enum { OTHER_ITEMS_MIN = 4 };

/* Below this share of the total, a function has too few samples to show a change of the machine. */
static constexpr double REFERENCE_SHARE_MIN = 0.01;
/* Functions differ in their sensitivity to the machine. A change is shared up to this many median
 * absolute deviations from the median change, which is 3 standard deviations. */
static constexpr double DEVIATIONS_MAX = 4.5;

static const double *compute_prefix_sums(const struct cost_history *history, uint32_t item,
                                         struct arena *arena)
{
    const double *means = cost_history_compute_point_means(history, item, arena);
    double *sums = NEW(arena, double, (size_t)history->point_count + 1);
    for (uint32_t point = 0; point < history->point_count; point++)
        sums[point + 1] = sums[point] + means[point];
    return sums;
}

struct speed_reference speed_reference_create(const struct cost_history *history,
                                              struct arena *arena)
{
    const struct cost_table *costs = &history->costs;
    const double cost_min = REFERENCE_SHARE_MIN * series_compute_sum(&costs->total);
    const uint32_t item_count =
        costs->is_exact ? 0 : MIN(costs->item_count, SPEED_REFERENCE_ITEMS_MAX);
    struct speed_reference reference = {};
    for (uint32_t item = 0;
         item < item_count && series_compute_sum(&costs->items[item]) >= cost_min; item++)
        reference.prefix_sums[reference.count++] = compute_prefix_sums(history, item, arena);
    return reference;
}

bool is_change_shared(const struct speed_reference *reference, const struct change_point *change)
{
    double changes[SPEED_REFERENCE_ITEMS_MAX];
    uint32_t count = 0;
    for (uint32_t item = 0; item < reference->count; item++) {
        const double *sums = reference->prefix_sums[item];
        const double base =
            (sums[change->point] - sums[change->base_start]) / (change->point - change->base_start);
        const double changed =
            (sums[change->new_end] - sums[change->point]) / (change->new_end - change->point);
        if (item != change->item && base > 0 && changed > 0)
            changes[count++] = log(changed / base);
    }
    const struct difference *difference = &change->difference;
    const double *mean = difference->mean;
    if (count < OTHER_ITEMS_MIN || !(mean[BASE] > 0 && mean[NEW_SIDE] > 0))
        return false;
    const double common = compute_median(changes, count), own = log(mean[NEW_SIDE] / mean[BASE]);
    for (uint32_t i = 0; i < count; i++)
        changes[i] = fabs(changes[i] - common);
    const double margin =
        (difference->high - difference_get_change(difference)) / sqrt(mean[BASE] * mean[NEW_SIDE]);
    const double tolerance = DEVIATIONS_MAX * compute_median(changes, count);
    const double excess = fabs(own) - fabs(common);
    if (common / own >= 0.5)
        return excess <= hypot(margin, tolerance);
    /* A smaller common change that is significant still explains a marginally significant one. */
    return common / own >= 0.25 && fabs(common) > tolerance / sqrt(count) && excess <= margin;
}
