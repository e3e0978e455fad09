#include "histogram.h"

#include "core_state.h"

enum { BLOCK = 256 };

/* Nearly all bins are 0, so this loop is most of the cost of a file. */
VECTORIZED static size_t skip_zero_blocks(const uint8_t *data, size_t offset, size_t size)
{
    for (; size - offset >= BLOCK; offset += BLOCK) {
        uint64_t any = 0;
        for (size_t i = 0; i < BLOCK; i += 8)
            any |= load_uint(data + offset + i, 8, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
        if (any)
            break;
    }
    return offset;
}

uint32_t histogram_next(const struct histogram *histogram, uint32_t bin)
{
    const uint8_t *data = histogram->counts.start;
    size_t size = histogram->counts.size;
    size_t offset = skip_zero_blocks(data, (size_t)bin * histogram->count_size, size);
    while (size - offset >= 8 && !load_uint(data + offset, 8, false))
        offset += 8;
    while (offset < size && !data[offset])
        offset++;
    return (uint32_t)(offset / histogram->count_size);
}

uint64_t histogram_offset(const struct histogram *histogram, uint64_t bin)
{
    if (histogram->scale)
        return 2 * ((bin * 65536 + histogram->scale - 1) / histogram->scale);
    uint64_t range = histogram->high - histogram->low, bins = histogram->bin_count;
    uint64_t offset = range / bins * bin + (range % bins * bin + bins - 1) / bins;
    return offset + offset % 2;
}

static struct location location_of_bin(const struct histogram *histogram, uint32_t bin,
                                       uint32_t module)
{
    uint64_t start = histogram_offset(histogram, bin), end = histogram_offset(histogram, bin + 1);
    return (struct location){.address = histogram->low + start,
                             .module = module,
                             .span = (uint32_t)MIN(end - start, UINT32_MAX - 1),
                             .presymbolized_frame = NONE};
}

static uint32_t intern_leaf_sample(struct profile_builder *builder, uint32_t context,
                                   uint32_t location)
{
    return builder_intern_sample(builder, context,
                                 builder_intern_stack_node(builder, NONE, location));
}

static void mark_saturated_bins(const struct histogram *histogram, index_vec bins,
                                struct profile_builder *builder, uint32_t module, uint32_t context)
{
    VEC_EACH (bin, bins) {
        if (histogram_count(histogram, *bin) != SATURATED_COUNT)
            continue;
        const uint32_t location =
            builder_intern_location(builder, location_of_bin(histogram, *bin, module));
        builder_add_sample_value(
            builder, builder_intern_metric(builder, METRIC_SATURATED, UNIT_COUNT, nullptr),
            intern_leaf_sample(builder, context, location), SATURATED_COUNT, NO_TIME);
    }
}

bool histogram_add_samples(const struct histogram *histogram, struct profile_builder *builder,
                           uint32_t module, const struct timer_metrics *timer)
{
    enum { LOOK_AHEAD = 8 };
    SCRATCH(scratch);
    index_vec bins = {};
    for (uint32_t bin = 0; (bin = histogram_next(histogram, bin)) < histogram->bin_count; bin++)
        VEC_PUSH(&scratch, bins, bin);
    if (builder->profile.runs.count == 1) /* later runs mostly repeat its bins */
        builder_reserve_locations(builder, bins.count, 0);
    uint32_t context = builder_intern_context(builder, CONTEXT_UNKNOWN);
    const bool has_counts = bins.count;
    if (histogram->has_halted_bin && has_counts &&
        bins.at[bins.count - 1] == histogram->bin_count - 1)
        builder_add_timer_samples(
            builder, timer,
            intern_leaf_sample(builder, context, intern_core_state(builder, CORE_HALTED)),
            (int64_t)histogram_count(histogram, bins.at[--bins.count]), NO_TIME);
    struct count_signature signature = {};
    struct location ahead[LOOK_AHEAD];
    for (size_t i = 0; i < (size_t)bins.count + LOOK_AHEAD; i++) {
        struct location *location = &ahead[i % LOOK_AHEAD];
        if (i >= LOOK_AHEAD) {
            uint32_t stack = builder_intern_stack_node(builder, NONE,
                                                       builder_intern_location(builder, *location));
            uint64_t count = histogram_count(histogram, bins.at[i - LOOK_AHEAD]);
            count_signature_add_bin(&signature, bins.at[i - LOOK_AHEAD], count);
            builder_add_timer_samples(builder, timer,
                                      builder_intern_sample(builder, context, stack),
                                      (int64_t)MIN(count, INT64_MAX), NO_TIME);
        }
        if (i < bins.count) {
            *location = location_of_bin(histogram, bins.at[i], module);
            builder_prefetch_location(builder, location);
        }
    }
    if (histogram->is_clamped && signature.count_bits == SATURATED_COUNT)
        mark_saturated_bins(histogram, bins, builder, module, context);
    if (builder->profile.modules.at[module].flags & MODULE_PROFILED_ITSELF)
        builder_get_run(builder)->count_signature = signature;
    return has_counts;
}
