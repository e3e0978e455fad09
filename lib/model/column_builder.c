#include "column_builder.h"

#include "hash.h"
#include "run_range.h"

void column_builder_add_entry(struct column_builder *builder, struct arena *arena,
                              struct entry entry, int64_t time_ns)
{
    struct column *column = &builder->column;
    if (time_ns != NO_TIME) {
        while (column->times.count < column->entries.count)
            VEC_PUSH(arena, column->times, NO_TIME);
        VEC_PUSH(arena, column->times, time_ns);
    }
    VEC_PUSH(arena, column->entries, entry);
}

static struct sample_log *get_last_log(struct column *column)
{
    return VEC_MUTABLE(column->logs) + column->logs.count - 1;
}

/* Moves the entries that `run` has so far to a new log. */
static void begin_log(struct column_builder *builder, struct arena *arena, uint32_t run)
{
    struct column *column = &builder->column;
    VEC_PUSH(arena, column->logs, {run});
    VEC_EACH_OF_RUN (entry, column->entries, run)
        sample_log_append(get_last_log(column), arena,
                          (struct logged_sample){entry->value, NO_TIME, entry->row});
    column->entries.count -= get_last_log(column)->count;
    builder->is_logging = true;
}

void column_builder_log_entry(struct column_builder *builder, struct arena *arena,
                              struct entry entry, int64_t time_ns)
{
    if (!builder->is_logging && time_ns != NO_TIME)
        begin_log(builder, arena, entry.run);
    if (builder->is_logging)
        sample_log_append(get_last_log(&builder->column), arena,
                          (struct logged_sample){entry.value, time_ns, entry.row});
    else
        VEC_PUSH(arena, builder->column.entries, entry);
}

/* Adds an entry for each row of the log, even if its values cancel. */
static void end_log(struct column_builder *builder, struct arena *arena)
{
    SCRATCH(scratch);
    const struct sample_log *log = get_last_log(&builder->column);
    struct sample_log_reader reader = sample_log_create_reader(log);
    number_map visit_counts = {};
    /* An array by row would cost each of many small runs as much as the whole profile. */
    bool *has_entry = log->count >= builder->run_values.count / 64
                          ? NEW(&scratch, bool, builder->run_values.count)
                          : nullptr;
    for (uint32_t i = 0; i < log->count; i++) {
        const uint32_t row = sample_log_read_next(&reader).row;
        if (has_entry ? has_entry[row] : ++*map_slot(&scratch, &visit_counts, row) > 0)
            continue;
        if (has_entry)
            has_entry[row] = true;
        VEC_PUSH(arena, builder->column.entries, {builder->run_values.at[row], log->run, row});
    }
    builder->is_logging = false;
}

void column_builder_copy_log(struct column_builder *builder, struct arena *arena,
                             const struct sample_log *source, uint32_t run, const uint32_t *rows,
                             int64_t factor)
{
    VEC_PUSH(arena, builder->column.logs, {run});
    struct sample_log_reader reader = sample_log_create_reader(source);
    for (uint32_t i = 0; i < source->count; i++) {
        struct logged_sample sample = sample_log_read_next(&reader);
        sample.value = multiply_saturating(sample.value, factor);
        sample.row = rows ? rows[sample.row] : sample.row;
        sample_log_append(get_last_log(&builder->column), arena, sample);
    }
}

static inline void add_to_row(mutable_value_vec *totals, struct arena *arena, uint32_t row,
                              int64_t value)
{
    VEC_EXTEND(arena, *totals, (size_t)row + 1);
    totals->at[row] = add_saturating(totals->at[row], value);
}

static void add_rows(mutable_value_vec *totals, struct arena *arena,
                     const mutable_value_vec *values)
{
    for (uint32_t row = values->count; row--;)
        add_to_row(totals, arena, row, values->at[row]);
}

void column_builder_add_class_total(struct column_builder *builder, struct arena *arena,
                                    unsigned run_class, uint32_t row, int64_t value)
{
    add_to_row(&builder->class_totals[run_class], arena, row, value);
}

void column_builder_end_run(struct column_builder *builder, struct arena *arena, unsigned run_class)
{
    if (builder->is_logging)
        end_log(builder, arena);
    mutable_value_vec *totals = &builder->class_totals[run_class], *values = &builder->run_values;
    if (builder->tracks_rows) {
        VEC_EACH (row, builder->run_rows) {
            add_to_row(totals, arena, *row, values->at[*row]);
            values->at[*row] = 0;
        }
        builder->run_rows.count = 0;
        return;
    }
    builder->tracks_rows = values->count > 0;
    if (totals->capacity) {
        add_rows(totals, arena, values);
        values->count = 0;
    } else {
        *totals = *values;
        *values = (mutable_value_vec){};
    }
}

void column_builder_assign_scaled(struct column_builder *builder, struct arena *arena,
                                  const struct column_builder *source, int64_t factor)
{
    for (unsigned run_class = 0; run_class < RUN_CLASS_COUNT; run_class++) {
        builder->class_totals[run_class].count = 0;
        VEC_EACH (total, source->class_totals[run_class])
            VEC_PUSH(arena, builder->class_totals[run_class], multiply_saturating(*total, factor));
    }
    struct column *column = &builder->column;
    column->entries.count = column->times.count = column->logs.count = 0;
    VEC_EACH (log, source->column.logs)
        column_builder_copy_log(builder, arena, log, log->run, nullptr, factor);
    VEC_EACH (entry, source->column.entries)
        VEC_PUSH(arena, column->entries,
                 {multiply_saturating(entry->value, factor), entry->run, entry->row});
    VEC_APPEND(arena, column->times, source->column.times.at, source->column.times.count);
}

static value_vec freeze_values(const mutable_value_vec *values)
{
    return (value_vec){values->at, values->count};
}

struct column column_builder_finish(struct column_builder *builder, struct arena *arena,
                                    unsigned run_classes)
{
    arena_resize(arena, builder->run_values.at, 0);
    arena_resize(arena, builder->run_rows.at, 0);
    struct column column = builder->column;
    bool is_mixed = run_classes & (run_classes - 1);
    value_vec *class_totals = is_mixed ? NEW(arena, value_vec, RUN_CLASS_COUNT) : nullptr;
    mutable_value_vec sum = {};
    for (unsigned run_class = 0; run_class < RUN_CLASS_COUNT; run_class++) {
        const mutable_value_vec *totals = &builder->class_totals[run_class];
        if (is_mixed)
            class_totals[run_class] = freeze_values(totals);
        if (is_mixed || sum.count)
            add_rows(&sum, arena, totals);
        else
            sum = *totals;
    }
    column.totals = freeze_values(&sum);
    column.class_totals = class_totals;
    return column;
}
