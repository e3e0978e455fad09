/* Seeded random numbers. */
#pragma once

#include "hash.h"

static inline uint64_t random_bits(uint64_t *state)
{
    *state += 0x9e3779b97f4a7c15U;
    return hash_mix(hash_mix(0, *state), 1);
}

static inline uint32_t random_below(uint64_t *state, uint32_t limit)
{
    return (uint32_t)(random_bits(state) % MAX(limit, 1));
}

/* Between 0 and 1, and neither. */
static inline double random_fraction(uint64_t *state)
{
    return ((double)(random_bits(state) >> 12) + 0.5) / 0x1p52;
}
