/* The scale argument of profil(), which maps an address to a histogram bin. */
#pragma once

#include "base.h"

/* One bin for each 2 bytes. */
enum { PROFIL_SCALE_ONE = 65536 };

/* As glibc computes it for `range` bytes of code: in single precision. */
static inline uint32_t compute_profil_scale(uint64_t range, uint64_t bin_count)
{
    return (uint32_t)MIN((float)(2 * bin_count) / (float)range * PROFIL_SCALE_ONE,
                         PROFIL_SCALE_ONE);
}
