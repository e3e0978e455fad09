/* Colors for SVG and DOT, as 0xRRGGBB. */
#pragma once

#include "base.h"

/* `fraction` is clamped to the range from 0, which gives `from`, to 1, which gives `to`. */
static inline uint32_t interpolate_color(uint32_t from, uint32_t to, double fraction)
{
    fraction = fraction > 0 ? MIN(fraction, 1) : 0;
    uint32_t color = 0;
    for (unsigned shift = 0; shift < 24; shift += 8) {
        const double start = from >> shift & 0xff, end = to >> shift & 0xff;
        color |= (uint32_t)round_saturating(start + (end - start) * fraction) << shift;
    }
    return color;
}
