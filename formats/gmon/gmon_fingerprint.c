/* The linear fingerprint of a gmon file's counts. */
#include "gmon.h"

static uint64_t hash_counter(enum gmon_tag tag, uint64_t first_key, uint64_t second_key)
{
    /* Odd, so that no count but 0 gives a product of 0. */
    return hash_mix(hash_mix(hash_mix(hash_mix(1, tag), first_key), second_key), 0) | 1;
}

uint64_t gmon_fingerprint_bin(const struct histogram *bins, uint32_t bin, uint64_t count)
{
    return count * hash_counter(GMON_TAG_HISTOGRAM, bins->low, bin);
}

uint64_t gmon_fingerprint_arc(const struct gmon_arc *arc)
{
    return arc->count * hash_counter(GMON_TAG_ARC, arc->from, arc->self);
}

uint64_t gmon_fingerprint_block(const struct gmon_block *block)
{
    return block->count * hash_counter(GMON_TAG_BLOCKS, block->address, 0);
}

pk_error *gmon_fingerprint_counts(struct bytes data, uint64_t *fingerprint)
{
    SCRATCH(scratch);
    struct gmon_file file;
    TRY(gmon_parse(&scratch, data, &file));
    TRY(gmon_damage(&file));
    *fingerprint = 0;
    VEC_EACH (record, file.histograms) {
        const struct histogram *bins = &record->bins;
        for (uint32_t bin = 0; (bin = histogram_next(bins, bin)) < bins->bin_count; bin++)
            *fingerprint += gmon_fingerprint_bin(bins, bin, histogram_count(bins, bin));
    }
    VEC_EACH (arc, file.arcs)
        *fingerprint += gmon_fingerprint_arc(arc);
    VEC_EACH (block, file.blocks)
        *fingerprint += gmon_fingerprint_block(block);
    return nullptr;
}
