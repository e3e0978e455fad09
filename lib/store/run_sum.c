#include "run_sum.h"

#include "hash.h"
#include "run_range.h"

/* A sum is stored only if the runs have this many times as many values. */
enum { COMPRESSION_RATIO_MIN = 16 };

struct row_sum {
    uint32_t row;
    int64_t value;
};

struct summation {
    struct arena *arena;
    const index_vec *runs;
    uint64_t value_count, sum_count;
};

static struct column sum_column(struct summation *summation, const struct column *column)
{
    SCRATCH(scratch);
    TABLE(struct row_sum) row_sums = {};
    VEC_EACH (run, *summation->runs)
        VEC_EACH_OF_RUN (entry, column->entries, *run) {
            const struct row_sum key = {entry->row};
            const uint32_t index = TABLE_INTERN(&scratch, row_sums, &key, sizeof key.row);
            row_sums.at[index].value = add_saturating(row_sums.at[index].value, entry->value);
            summation->value_count++;
        }
    struct column result = {};
    VEC_EACH (sum, row_sums)
        VEC_PUSH(summation->arena, result.entries, {sum->value, summation->runs->at[0], sum->row});
    summation->sum_count += row_sums.count;
    return result;
}

static bool are_runs_uniform(const struct profile *profile, const index_vec *runs)
{
    const struct run *first = &profile->runs.at[runs->at[0]];
    VEC_EACH (id, *runs) {
        const struct run *run = &profile->runs.at[*id];
        if (run->inclusive_method != first->inclusive_method ||
            ((run->flags ^ first->flags) & RUN_DERIVED_FLAGS) ||
            run->default_metric != first->default_metric)
            return false;
    }
    return true;
}

const struct profile *create_run_sum(struct arena *arena, const struct profile *profile,
                                     const index_vec *runs)
{
    if (runs->count < COMPRESSION_RATIO_MIN || !are_runs_uniform(profile, runs))
        return nullptr;
    struct summation summation = {arena, runs};
    struct metric *metrics = NEW(arena, struct metric, profile->metrics.count);
    for (uint32_t id = 0; id < profile->metrics.count; id++) {
        metrics[id] = profile->metrics.at[id];
        metrics[id].samples = sum_column(&summation, &metrics[id].samples);
        metrics[id].arcs = sum_column(&summation, &metrics[id].arcs);
    }
    struct profile *sum = NEW(arena, struct profile, 1);
    *sum = *profile;
    sum->metrics.at = metrics;
    sum->calls = sum_column(&summation, &profile->calls);
    return summation.value_count >= COMPRESSION_RATIO_MIN * summation.sum_count ? sum : nullptr;
}
