#include "sparkline.h"

#include <math.h>

const char *format_sparkline(struct arena *arena, const double *values, uint32_t count,
                             uint32_t width)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    constexpr uint32_t level_count = ARRAY_SIZE(blocks);
    SCRATCH(scratch);
    width = MIN(width, count);
    double *means = NEW(&scratch, double, width), largest = 0;
    for (uint64_t column = 0; column < width; column++) {
        const uint64_t first = column * count / width, end = (column + 1) * count / width;
        for (uint64_t i = first; i < end; i++)
            means[column] += fabs(values[i]) / (double)(end - first);
        largest = fmax(largest, means[column]);
    }
    const char **characters = NEW(&scratch, const char *, width);
    for (uint32_t column = 0; column < width; column++)
        characters[column] = means[column] > 0
                                 ? blocks[MAX(lround(means[column] / largest * level_count), 1) - 1]
                                 : "·";
    return arena_join(arena, characters, width);
}
