/* A column under construction. The class of a run is known only at its end, so its values are
 * accumulated separately and then added to the totals of its class. */
#pragma once

#include "records.h"

typedef VEC(int64_t) mutable_value_vec;

/* Zero-initialize it. */
struct column_builder {
    mutable_value_vec run_values; /* by row: of the current run */
    /* The rows of `run_values` that were written, with possible duplicates. They are not tracked
     * for the first run, whose values are moved, not copied. */
    index_vec run_rows;
    bool tracks_rows;
    bool is_logging; /* the last log is the current run's */
    mutable_value_vec class_totals[RUN_CLASS_COUNT];
    struct column column; /* its entries and times */
};

static inline void column_builder_add(struct column_builder *builder, struct arena *arena,
                                      uint32_t row, int64_t value)
{
    VEC_EXTEND(arena, builder->run_values, (size_t)row + 1);
    int64_t *sum = &builder->run_values.at[row];
    if (builder->tracks_rows && !*sum)
        VEC_PUSH(arena, builder->run_rows, row);
    *sum = add_saturating(*sum, value);
}

/* The current run wrote at most this many rows, which column_builder_get_run_row() enumerates. */
static inline uint32_t column_builder_get_run_row_count(const struct column_builder *builder)
{
    return builder->tracks_rows ? builder->run_rows.count : builder->run_values.count;
}

/* Returns NONE if the row's value is 0. */
static inline uint32_t column_builder_get_run_row(const struct column_builder *builder,
                                                  uint32_t index)
{
    uint32_t row = builder->tracks_rows ? builder->run_rows.at[index] : index;
    return builder->run_values.at[row] ? row : NONE;
}

/* `time_ns` may be NO_TIME. */
void column_builder_add_entry(struct column_builder *builder, struct arena *arena,
                              struct entry entry, int64_t time_ns);

/* The same for DIMENSION_SAMPLE_LOGS. `entry` is of the current run. */
void column_builder_log_entry(struct column_builder *builder, struct arena *arena,
                              struct entry entry, int64_t time_ns);

/* Appends a copy of `source` as the log of `run`, with values multiplied by `factor`, and rows
 * mapped through `rows` unless that is nullptr. */
void column_builder_copy_log(struct column_builder *builder, struct arena *arena,
                             const struct sample_log *source, uint32_t run, const uint32_t *rows,
                             int64_t factor);

void column_builder_add_class_total(struct column_builder *builder, struct arena *arena,
                                    unsigned run_class, uint32_t row, int64_t value);

/* Moves the current run's values to the totals of `run_class`. */
void column_builder_end_run(struct column_builder *builder, struct arena *arena,
                            unsigned run_class);

/* Replaces the totals and entries with those of `source`, multiplied by `factor`. */
void column_builder_assign_scaled(struct column_builder *builder, struct arena *arena,
                                  const struct column_builder *source, int64_t factor);

/* `run_classes` is as in struct profile. The builder must not be used afterwards. */
struct column column_builder_finish(struct column_builder *builder, struct arena *arena,
                                    unsigned run_classes);
