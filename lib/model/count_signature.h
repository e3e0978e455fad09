/* A digest of one run's histogram and call counts, by which runs that repeat the counts of another
 * are recognized. */
#pragma once

#include "hash.h"

/* Zero-initialize it. */
struct count_signature {
    uint64_t histogram_hash;
    uint64_t count_bits; /* the bitwise OR of the counts */
    uint64_t width_sum;  /* of count_signature_get_width() over the bins that are not 0 */
    uint64_t call_count;
};

/* Two independent runs have the same count n in a bin with a probability of about 1 / sqrt(4 pi n).
 * This is a lower bound of twice the binary logarithm of its inverse. */
static inline unsigned count_signature_get_width(uint64_t count)
{
    return 66 - (unsigned)__builtin_clzll(count | 1);
}

/* `count` is 0 only if the file was truncated while it was read. */
static inline void count_signature_add_bin(struct count_signature *signature, uint32_t bin,
                                           uint64_t count)
{
    signature->histogram_hash = hash_mix(signature->histogram_hash, count << 32 | bin);
    signature->count_bits |= count;
    signature->width_sum += count_signature_get_width(count);
}
