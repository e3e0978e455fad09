#include "inherited_counts.h"

#include "scan.h"
#include "sort.h"
#include <math.h>

/* GMON_OUT_PREFIX appends the process id. Lower numbers are usually ranks or repetitions. */
static bool has_process_id_suffix(const char *path)
{
    enum { PROCESS_ID_MIN = 1024 };
    const char *dot = strrchr(path, '.');
    struct bytes suffix = bytes_of(dot ? dot + 1 : "");
    uint64_t number;
    return scan_decimal(&suffix, &number) && !suffix.size && number >= PROCESS_ID_MIN;
}

/* The binary logarithm of the probability that `group_size` of `run_count` independent runs have
 * one histogram. If they made the same calls, the largest bin is no evidence, since the total time
 * of a deterministic program hardly varies. */
static double estimate_coincidence_log2(const struct count_signature *signature,
                                        bool has_equal_calls, uint32_t group_size,
                                        uint32_t run_count)
{
    const uint64_t width = signature->width_sum -
                           (has_equal_calls ? count_signature_get_width(signature->count_bits) : 0);
    double group_count_log2 = 0; /* the binomial coefficient */
    for (uint32_t i = 0; i < group_size; i++)
        group_count_log2 += log2((double)(run_count - i) / (group_size - i));
    return group_count_log2 - (group_size - 1) * (double)width / 2;
}

/* `group` has the runs that share one histogram, of `run_count` that have any. */
static bool is_forked_group(const struct signed_run *runs, const struct keyed *group,
                            uint32_t group_size, uint32_t run_count)
{
    const struct signed_run *first = &runs[group->id];
    bool has_equal_calls = true, has_process_ids = false;
    for (uint32_t i = 1; i < group_size; i++) {
        const struct signed_run *run = &runs[group[i].id];
        has_equal_calls &= run->signature.call_count == first->signature.call_count;
        has_process_ids |= has_process_id_suffix(run->path) && has_process_id_suffix(first->path) &&
                           strcmp(strrchr(run->path, '.'), strrchr(first->path, '.')) != 0;
    }
    if (has_equal_calls && !has_process_ids)
        return false; /* copies of one file */
    const double significance_level = has_process_ids ? 0.02 : 0.001;
    return estimate_coincidence_log2(&first->signature, has_equal_calls, group_size, run_count) <
           log2(significance_level);
}

void find_inherited_counts(struct signed_run *runs, uint32_t run_count)
{
    SCRATCH(scratch);
    keyed_vec order = {};
    for (uint32_t id = 0; id < run_count; id++)
        if (runs[id].signature.count_bits)
            VEC_PUSH(&scratch, order, {runs[id].signature.histogram_hash, id});
    sort_keyed(order.at, order.count);
    for (uint32_t first = 0, end = 0; first < order.count; first = end) {
        while (end < order.count && order.at[end].key == order.at[first].key)
            end++;
        if (!is_forked_group(runs, order.at + first, end - first, order.count))
            continue;
        for (uint32_t i = first; i < end; i++)
            runs[order.at[i].id].has_inherited_counts = true;
    }
}

void add_inherited_count_diagnostics(struct profile_builder *builder)
{
    struct profile *profile = &builder->profile;
    SCRATCH(scratch);
    struct signed_run *runs = NEW(&scratch, struct signed_run, profile->runs.count);
    for (uint32_t id = 0; id < profile->runs.count; id++)
        runs[id] = (struct signed_run){profile_get_text(profile, profile->runs.at[id].path),
                                       profile->runs.at[id].count_signature};
    find_inherited_counts(runs, profile->runs.count);
    for (uint32_t id = 0; id < profile->runs.count; id++)
        if (runs[id].has_inherited_counts)
            VEC_PUSH(&profile->arena, profile->diagnostics,
                     {builder_intern_string(builder, INHERITED_COUNTS_MESSAGE), SEVERITY_WARNING,
                      id, NONE});
}
