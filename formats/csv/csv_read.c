/* From the rows of a counter log to the profile's counters. */
#include "counter_series.h"
#include "csv_log.h"

#include "scan.h"

static constexpr int64_t DAY_NS = (int64_t)86400 * 1000000000;

/* Cells or rows that had to be left out, and the first of them. */
struct omission {
    uint64_t count;
    const char *first;
};

struct series {
    struct counter counter;
    const char *suffix; /* what follows each number, such as "%"; nullptr before the first */
    bool is_read;
};

struct reader {
    struct profile_builder *builder;
    const struct capture *capture;
    struct arena arena;
    struct csv_layout layout;
    struct time_column time;
    struct series *series; /* by column */
    uint64_t row_count;
    int64_t last_ns, earliest_ns, latest_ns;
    struct moment last_moment;
    bool is_absolute, is_unix_time, is_unordered;
    struct omission cells, rows;
};

static void reader_deinit(struct reader *r)
{
    arena_deinit(&r->arena);
}

static bool csv_detect(struct bytes data)
{
    SCRATCH(scratch);
    struct csv_layout layout;
    return csv_layout_find(&scratch, scan_without_mark(data), &layout);
}

/* The first cells of the rows under the header. */
struct time_check {
    const struct csv_layout *layout;
    uint32_t row_count, decrease_count;
    double previous;
};

static pk_error *check_row_time(void *context, const struct csv_row *row)
{
    struct time_check *check = context;
    if (row->line <= check->layout->header_line || !row->count || row->is_unterminated)
        return nullptr;
    struct bytes cell = row->cells[0];
    double value;
    if (cell_number(&cell, check->layout->decimal_mark, &value) && !cell.size) {
        check->decrease_count += check->row_count && value < check->previous;
        check->previous = value;
    }
    check->row_count++;
    return nullptr;
}

/* Whether the first column advances as timestamps do, and not as the durations of runs would. */
static bool has_advancing_times(const struct csv_layout *layout, struct bytes text)
{
    enum { EXAMINED_SIZE = 1 << 20, ROWS_PER_DECREASE_MIN = 10 };
    struct time_check check = {layout};
    pk_error_destroy(csv_each_row(bytes_slice(text, 0, EXAMINED_SIZE), layout->separator, 1,
                                  check_row_time, &check));
    return check.row_count > 1 && check.decrease_count * ROWS_PER_DECREASE_MIN <= check.row_count;
}

/* A table that merely lies in a folder may be of anything, such as the results of the runs. */
static bool csv_confirm_detection(const char *, struct bytes data)
{
    SCRATCH(scratch);
    struct csv_layout layout;
    struct time_column time = {};
    if (!csv_layout_find(&scratch, scan_without_mark(data), &layout))
        return false;
    pk_error *error = csv_time_column(&layout, nullptr, &time);
    bool starts_with_time = !error && !time.index && !time.is_guess;
    pk_error_destroy(error);
    return layout.is_power_gadget ||
           (starts_with_time && has_advancing_times(&layout, scan_without_mark(data)));
}

static void omit(struct reader *r, struct omission *omission, const struct csv_row *row,
                 uint32_t column)
{
    struct bytes cell = column < row->count ? bytes_slice(row->cells[column], 0, 40) : bytes_of("");
    if (!omission->count++)
        omission->first = arena_printf(&r->arena, "line %zu: '%.*s' under '%s'", row->line,
                                       BYTES_PRINTF(cell), r->layout.columns.at[column].name);
}

/* 01/02 may be in January or February. A log that goes on from one day to the next shows which. */
static pk_error *days_between(const struct moment *from, const struct moment *to, size_t line,
                              int64_t *days)
{
    int64_t readings[2];
    for (size_t i = 0; i < 2; i++)
        readings[i] = from->days[i] == NO_TIME || to->days[i] == NO_TIME
                          ? INT32_MAX
                          : to->days[i] - from->days[i];
    bool first_is_nearer = readings[0] * readings[0] <= readings[1] * readings[1];
    *days = readings[!first_is_nearer];
    int64_t other = readings[first_is_nearer];
    if (*days != INT32_MAX && (other == INT32_MAX || other == *days || *days * *days == 1))
        return nullptr;
    return error_create(PK_ERROR_FORMAT,
                        "line %zu: the dates do not show whether the day or the month comes first. "
                        "Write them as YYYY-MM-DD",
                        line);
}

static pk_error *moment_time(struct reader *r, const struct moment *moment, size_t line,
                             int64_t *time_ns)
{
    const struct moment *last = &r->last_moment;
    int64_t step = moment->clock_ns - last->clock_ns, days = 0;
    if (!r->row_count) {
        r->is_absolute = true;
        r->is_unix_time =
            moment->has_date && moment->has_zone && moment->days[0] == moment->days[1];
        days = r->is_unix_time ? moment->days[0] : 0;
    } else if (moment->has_date && last->has_date) {
        TRY(days_between(last, moment, line, &days));
    } else {
        days = (step < -DAY_NS / 2) - (step > DAY_NS - DAY_NS / 24); /* over midnight */
    }
    *time_ns = add_saturating(r->last_ns, add_saturating(step, multiply_saturating(days, DAY_NS)));
    r->last_moment = *moment;
    return nullptr;
}

/* A number that is a date from 2001 to 2096 in some unit is taken for Unix time. */
static void learn_time_unit(struct reader *r, double first)
{
    for (int64_t unit_ns = 1; unit_ns <= 1000000000; unit_ns *= 1000) {
        double ns = first * (double)unit_ns;
        if (ns >= 1e18 && ns < 4e18 && (!r->time.unit_ns || r->time.unit_ns == unit_ns)) {
            r->time.unit_ns = unit_ns;
            r->is_absolute = r->is_unix_time = true;
        }
    }
    if (r->time.unit_ns)
        return;
    const char *name = r->layout.columns.at[r->time.index].name;
    builder_add_diagnostic(
        r->builder, SEVERITY_WARNING,
        "the column '%s' has no unit, and is read as seconds. If it is in another, "
        "say so as in --time-column '%s (ms)'",
        name, name);
    r->time.unit_ns = 1000000000;
}

/* Leaves NO_TIME if the cell holds none. */
static pk_error *read_time(struct reader *r, const struct csv_row *row, int64_t *time_ns)
{
    struct bytes cell = r->time.index < row->count ? row->cells[r->time.index] : bytes_of("");
    struct bytes rest = cell;
    struct moment moment;
    double value;
    *time_ns = NO_TIME;
    if (!cell_number(&rest, r->layout.decimal_mark, &value))
        return nullptr;
    int64_t own_unit_ns = rest.size ? unit_nanoseconds(scan_trim(rest)) : 0;
    if (rest.size && !own_unit_ns)
        return cell_moment(cell, &moment) ? moment_time(r, &moment, row->line, time_ns) : nullptr;
    if (!own_unit_ns && (!r->row_count || !r->time.unit_ns))
        learn_time_unit(r, value);
    int64_t unit_ns = own_unit_ns ? own_unit_ns : r->time.unit_ns;
    /* In two parts, since a date in nanoseconds has more digits than a double. */
    int64_t whole = round_saturating(value);
    *time_ns = add_saturating(multiply_saturating(whole, unit_ns),
                              round_saturating((value - (double)whole) * (double)unit_ns));
    return nullptr;
}

static bool has_suffix(struct reader *r, struct series *series, struct bytes rest)
{
    rest = scan_trim(rest);
    for (size_t i = 0; i < rest.size; i++)
        if (strchr("0123456789.,:;-", rest.start[i]))
            return false;
    if (!series->suffix)
        series->suffix = arena_copy(&r->arena, rest.start, rest.size);
    return bytes_equal(rest, series->suffix);
}

static void add_values(struct reader *r, const struct csv_row *row, int64_t time_ns)
{
    bool keeps_points = builder_retains(r->builder, DIMENSION_COUNTERS);
    for (uint32_t i = 0; i < row->count; i++) {
        struct series *series = &r->series[i];
        struct bytes cell = row->cells[i];
        double value;
        if (!series->is_read)
            continue;
        if (!cell_number(&cell, r->layout.decimal_mark, &value) ||
            ((cell.size || !series->suffix) && !has_suffix(r, series, cell))) {
            if (!cell_is_missing(row->cells[i]))
                omit(r, &r->cells, row, i);
        } else if (keeps_points) {
            VEC_PUSH(&r->builder->profile.arena, series->counter.points, {time_ns, value});
        }
    }
}

/* Not a note, a repeated header, or a line of totals under the table. */
static bool is_measurement(const struct reader *r, const struct csv_row *row)
{
    uint32_t numbers = 0;
    double value;
    for (uint32_t i = 0; i < MIN(row->count, r->layout.columns.count); i++) {
        struct bytes cell = row->cells[i];
        numbers += r->series[i].is_read && cell_number(&cell, r->layout.decimal_mark, &value);
    }
    return numbers && !(r->layout.is_power_gadget && row->count < 3);
}

static pk_error *read_row(void *context, const struct csv_row *row)
{
    struct reader *r = context;
    const struct csv_layout *layout = &r->layout;
    int64_t time_ns = NO_TIME;
    if (row->line <= layout->header_line)
        return nullptr;
    TRY(read_time(r, row, &time_ns));
    if (time_ns == NO_TIME) {
        if (is_measurement(r, row))
            omit(r, &r->rows, row, r->time.index);
        return nullptr;
    }
    if (row->count > layout->columns.count)
        return error_create(PK_ERROR_FORMAT,
                            "line %zu: the row has %" PRIu32 " cells, and the header %" PRIu32
                            ". If a number has a '%c' in it, it must be in quotes",
                            row->line, row->count, layout->columns.count, layout->separator);
    if (row->is_unterminated && row->count < layout->columns.count && layout->is_power_gadget)
        return error_create(PK_ERROR_TRUNCATED, "line %zu: the last row is cut off", row->line);
    if (r->row_count && time_ns < r->last_ns && r->time.is_guess)
        return error_create(PK_ERROR_MISMATCH,
                            "line %zu: '%s' goes down, so it does not seem to be the time. Choose "
                            "a column with --time-column NAME",
                            row->line, layout->columns.at[r->time.index].name);
    r->is_unordered |= r->row_count && time_ns < r->last_ns;
    r->earliest_ns = r->row_count ? MIN(r->earliest_ns, time_ns) : time_ns;
    r->latest_ns = r->row_count ? MAX(r->latest_ns, time_ns) : time_ns;
    r->last_ns = time_ns;
    r->row_count++;
    add_values(r, row, time_ns);
    return nullptr;
}

/* Power Gadget measures a power or a load over the interval that ends at its row. */
static enum counter_kind column_kind(const struct reader *r, const char *name)
{
    if (!r->layout.is_power_gadget)
        return COUNTER_LEVEL;
    if (strcasestr(name, "Limit") || strcasestr(name, " PL"))
        return COUNTER_LIMIT;
    return strcasestr(name, "Power") || strcasestr(name, "Utilization") ? COUNTER_INTERVAL_MEAN
                                                                        : COUNTER_LEVEL;
}

/* Columns that have no name, or another's, are told apart by their number. */
static string_id counter_name(struct reader *r, number_map *taken, uint32_t column)
{
    const char *text = r->layout.columns.at[column].name;
    string_id name = builder_intern_string(r->builder, text);
    uint32_t *first = map_slot(&r->arena, taken, name);
    if (name && *first == NONE) {
        *first = column;
        return name;
    }
    return builder_intern_printf(r->builder, name ? "%s (column %" PRIu32 ")" : "%scolumn %" PRIu32,
                                 text, column + 1);
}

static void add_counters(struct reader *r)
{
    struct profile_builder *builder = r->builder;
    int64_t offset_ns = r->capture->options->counter_offset_ns;
    int64_t origin_ns = r->is_absolute ? MAX(r->earliest_ns, -INT64_MAX) : 0;
    int64_t shift_ns = add_saturating(offset_ns, -origin_ns);
    builder_get_run(builder)->start_ns =
        r->is_unix_time ? add_saturating(origin_ns, -offset_ns) : 0;
    builder_get_run(builder)->duration_ns = MAX(add_saturating(r->latest_ns, shift_ns), 0);
    number_map taken = {};
    for (uint32_t i = 0; i < r->layout.columns.count; i++) {
        const struct csv_column *column = &r->layout.columns.at[i];
        struct counter *counter = &r->series[i].counter;
        if (!counter->points.count)
            continue;
        if (r->is_unordered)
            counter_sort(counter);
        if (shift_ns)
            for (struct counter_point *point = VEC_MUTABLE(counter->points);
                 point < counter->points.at + counter->points.count; point++)
                point->time_ns = add_saturating(point->time_ns, shift_ns);
        counter->run = builder->profile.runs.count - 1;
        counter->name = counter_name(r, &taken, i);
        const char *suffix = r->series[i].suffix;
        counter->unit = builder_intern_string(builder, *suffix ? suffix : column->unit);
        counter->kind = column_kind(r, column->name);
        counter->cpu = counter->tid = -1;
        counter->start_ns = r->layout.is_power_gadget ? offset_ns : counter->points.at->time_ns;
        VEC_PUSH(&builder->profile.arena, builder->profile.counters, *counter);
    }
}

static void report_omissions(const struct reader *r)
{
    if (r->cells.count)
        builder_add_diagnostic(r->builder, SEVERITY_WARNING,
                               "%s is not a number like the others, and is left out (%" PRIu64
                               " such cell%s)",
                               r->cells.first, r->cells.count, plural(r->cells.count));
    if (r->rows.count)
        builder_add_diagnostic(r->builder, SEVERITY_WARNING,
                               "%s is not a time, and its row is left out (%" PRIu64 " such row%s)",
                               r->rows.first, r->rows.count, plural(r->rows.count));
}

static pk_error *begin(struct reader *r, struct bytes text)
{
    struct csv_layout *layout = &r->layout;
    if (!csv_layout_find(&r->arena, text, layout))
        return error_create(PK_ERROR_FORMAT, "line 1: no header with rows of numbers under it");
    TRY(csv_time_column(layout, r->capture->options->time_column, &r->time));
    if (layout->doubtful_number)
        return error_create(PK_ERROR_FORMAT,
                            "line %zu: nothing shows whether '%s' has decimals or thousands. Save "
                            "the file with commas and decimal points, or with semicolons and "
                            "decimal commas, and without grouping digits",
                            layout->doubtful_line, layout->doubtful_number);
    r->series = NEW(&r->arena, struct series, layout->columns.count);
    for (uint32_t i = 0; i < layout->columns.count; i++)
        r->series[i].is_read = i != r->time.index && layout->columns.at[i].is_counter;
    return nullptr;
}

static pk_error *csv_read(const struct capture *capture, struct profile_builder *builder)
{
    CLEANUP(reader_deinit) struct reader r = {.builder = builder, .capture = capture};
    struct bytes text = scan_without_mark(capture->data);
    TRY(begin(&r, text));
    pk_error *error = csv_each_row(text, r.layout.separator, capture->options->jobs, read_row, &r);
    if (error && (!r.row_count || pk_error_get_kind(error) != PK_ERROR_TRUNCATED))
        return error;
    builder_add_corruption(builder, error);
    const char *time_name = r.layout.columns.at[r.time.index].name;
    if (!r.row_count)
        return error_create(PK_ERROR_FORMAT,
                            "%s is not a time. Give it as a number, as HH:MM:SS or as YYYY-MM-DD "
                            "HH:MM:SS, or choose another column with --time-column NAME",
                            r.rows.count ? r.rows.first : time_name);
    add_counters(&r);
    report_omissions(&r);
    builder_add_metadata(builder, "time column", "%s", time_name);
    if (r.layout.is_power_gadget)
        builder_get_run(builder)->writer = builder_intern_string(builder, "Intel Power Gadget");
    return nullptr;
}

const struct format format_csv = {.name = "csv",
                                  .detect = csv_detect,
                                  .read = csv_read,
                                  .confirm_detection = csv_confirm_detection};
