/* Histograms of the program counter, as profil() and its imitators keep them. */
#pragma once

#include "run_builder.h"
#include "saturation.h"

struct histogram {
    uint64_t low, high;
    uint32_t bin_count;
    /* profil()'s: 65,536 times the bins per 2 bytes. 0 divides the range evenly. */
    uint32_t scale;
    struct bytes counts;
    unsigned count_size; /* bytes */
    bool big_endian;
    bool is_clamped;     /* a count of SATURATED_COUNT is a lower bound */
    bool has_halted_bin; /* the last bin counts the samples of a halted core */
};

/* The first bin from `bin` on that is not 0, or `bin_count`. */
uint32_t histogram_next(const struct histogram *histogram, uint32_t bin);

/* The lowest even offset from `low` that falls in `bin`. */
uint64_t histogram_offset(const struct histogram *histogram, uint64_t bin);

static inline uint64_t histogram_count(const struct histogram *histogram, uint32_t bin)
{
    return load_uint(histogram->counts.start + (size_t)bin * histogram->count_size,
                     histogram->count_size, histogram->big_endian);
}

/* Adds each bin as a sample at the addresses where its writer put it. Returns whether any had a
 * count. Sets the run's count signature if `module` profiled itself. */
bool histogram_add_samples(const struct histogram *histogram, struct profile_builder *builder,
                           uint32_t module, const struct timer_metrics *timer);
