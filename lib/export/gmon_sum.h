/* Adding up gmon.out files without loss, and writing the result as GNU gprof reads it. */
#pragma once

#include "gmon.h"

struct gmon_bin_total {
    uint32_t histogram, bin;
    uint64_t count;
};

struct gmon_range_key {
    uint64_t low, high, bin_count;
};

/* Zero-initialize it. Its size follows the distinct bins and arcs, not the number of files. */
struct gmon_sum {
    struct arena arena;
    const char *first_path;  /* of the file that set the target, the ranges and the rates */
    enum gmon_layout layout; /* to write: tagged, or either of BSD's */
    unsigned word_size;
    bool big_endian;
    bool is_address_space;                 /* as in struct gmon_file */
    bool accepts_new_ranges;               /* its files may cover disjoint ranges */
    VEC(struct gmon_histogram) histograms; /* without their counts */
    TABLE(struct gmon_range_key) ranges;   /* by histogram; empty if no file was added */
    number_map saturated_bins;             /* a set of pair_key(histogram, bin) */
    TABLE(struct gmon_bin_total) bins;
    TABLE(struct gmon_arc) arcs;
    TABLE(struct gmon_block) blocks;
};

/* Makes the sum one of runs like this one, unless it has histograms already. */
void gmon_sum_begin(struct gmon_sum *sum, const struct gmon_file *file, const char *path);

/* Fails, and adds nothing, if the file's target or rates are not the sum's, or if it has a range
 * that the sum neither has nor accepts. Sets `*signature` if the file's process may have forked. */
PK_MUST_USE pk_error *gmon_sum_add(struct gmon_sum *sum, const struct gmon_file *file,
                                   struct count_signature *signature);

void gmon_sum_add_bin(struct gmon_sum *sum, uint32_t histogram, uint32_t bin, uint64_t count);
void gmon_sum_mark_saturated(struct gmon_sum *sum, uint32_t histogram, uint32_t bin);
void gmon_sum_add_arc(struct gmon_sum *sum, struct gmon_arc arc);

/* Both must have begun with the same file, and have gained no range since. */
void gmon_sum_merge(struct gmon_sum *sum, const struct gmon_sum *other);

/* Repeats a record where a count would overflow it. The bytes do not depend on the order in which
 * the files were added. */
PK_MUST_USE pk_error *gmon_sum_write(const struct gmon_sum *sum, struct out *out);
