#include "counters_report.h"

#include "counters.h"
#include "explain.h"
#include "heading.h"
#include "name_filter.h"
#include "table.h"
#include "units.h"
#include <math.h>

enum { MARKERS_SHOWN = 40, THREAD_COUNTERS_SHOWN = 30 };

struct report {
    struct page *page;
    const struct profile *profile;
    VEC(struct counter_summary) counters;
    VEC(struct marker) markers;
    bool several_runs, limits_thread_counters;
    size_t top; /* the row limit; 0 is none */
};

static const char *text_of(const struct report *report, string_id id)
{
    return profile_get_text(report->profile, id);
}

static const char *run_name(const struct report *report, uint32_t run)
{
    return text_of(report, report->profile->runs.at[run].path);
}

/* Times for programs keep every nanosecond. */
static void add_seconds(struct table *table, int64_t time_ns)
{
    table_numeral(
        table, number_fixed((double)time_ns / 1e9, page_is_for_people(table->page) ? 6 : 9).text);
}

/* With nine decimals where a double has them, since a counter in seconds counts nanoseconds. */
static void add_value(struct table *table, double value)
{
    if (fabs(value) < 1e6 && value != floor(value))
        table_numeral(table, number_trimmed(value, 9).text);
    else
        table_number(table, value);
}

static double seconds_covered(const struct counter_summary *counter)
{
    return ((double)counter->to_ns - (double)counter->from_ns) / 1e9;
}

static void write_summary_for_programs(const struct report *report)
{
    static const char *const kinds[] = {[COUNTER_LEVEL] = "level",
                                        [COUNTER_DELTA] = "delta",
                                        [COUNTER_INTERVAL_MEAN] = "mean",
                                        [COUNTER_LIMIT] = "limit"};
    struct table table = {report->page};
    table_columns(&table, "counter unit count min mean max integral rate kind tid run estimate");
    VEC_EACH (counter, report->counters) {
        table_text(&table, text_of(report, counter->name));
        table_text(&table, text_of(report, counter->unit));
        table_count(&table, (int64_t)counter->count);
        add_value(&table, counter->min);
        add_value(&table, counter->mean);
        add_value(&table, counter->max);
        add_value(&table, counter->integral);
        add_value(&table, counter->kind == COUNTER_DELTA ? counter->mean : NAN);
        table_text(&table, kinds[counter->kind]);
        table_count(&table, counter->tid);
        table_text(&table, run_name(report, counter->run));
        table_text(&table, counter->is_estimate ? "yes" : "no");
    }
    table_end(&table);
}

/* A value with a prefix that suits it, if the unit takes one. */
static const char *measure(struct arena *arena, double value, const char *unit)
{
    static const char *const prefixes[] = {"n", "u", "m", "", "k", "M", "G", "T"};
    enum { PLAIN = 3 };
    if (!isfinite(value))
        return "";
    if (strcmp(unit, UNIT_TIME_SHARE) == 0)
        return arena_strdup(arena, percentage(value, 1).text);
    if (strcmp(unit, "B") == 0 || strcmp(unit, "s") == 0)
        return arena_strdup(arena, quantity(*unit == 'B' ? UNIT_BYTES : "seconds", value).text);
    bool is_si = strcmp(unit, "Hz") == 0 || (strlen(unit) == 1 && strchr("WJVA", *unit));
    unsigned step = PLAIN;
    for (; (is_si || (!*unit && fabs(value) >= 1e6) || step > PLAIN) && fabs(value) >= 999.5 &&
           step + 1 < ARRAY_SIZE(prefixes);
         step++)
        value /= 1000;
    for (; is_si && value != 0 && fabs(value) < 0.9995 && step; step--)
        value *= 1000;
    struct number digits =
        value != 0 && fabs(value) < 0.1 ? number_plain(value) : quantity(UNIT_COUNT, value);
    return arena_printf(arena, "%s%s%s%s", digits.text, *unit || step != PLAIN ? " " : "",
                        prefixes[step], unit);
}

/* gator gives a count of cycles the unit of its rate. */
static const char *value_unit(const struct report *report, const struct counter_summary *counter)
{
    const char *unit = text_of(report, counter->unit);
    return counter->kind == COUNTER_DELTA && strcmp(unit, "Hz") == 0 ? "" : unit;
}

static const char *format_mean(const struct report *report, const struct counter_summary *counter)
{
    struct arena *arena = &report->page->arena;
    const char *unit = text_of(report, counter->unit), *mean = measure(arena, counter->mean, unit);
    return counter->kind == COUNTER_DELTA && *mean && strcmp(unit, "Hz") != 0
               ? JOIN(arena, mean, "/s")
               : mean;
}

/* Amounts add up, a power makes an energy, and a share of time makes a time. The integral of any
 * other level means little. */
static const char *total_of(const struct report *report, const struct counter_summary *counter)
{
    struct arena *arena = &report->page->arena;
    const char *unit = value_unit(report, counter);
    if (counter->kind == COUNTER_DELTA)
        return measure(arena, counter->integral, unit);
    if (strcmp(unit, UNIT_TIME_SHARE) == 0)
        return measure(arena, counter->integral, "s");
    return counter->is_power ? measure(arena, counter->integral, "J") : "";
}

/* From zero, so that a nearly constant counter looks it. */
static void add_sparkline(struct table *table, const struct report *report,
                          const struct counter_summary *counter)
{
    enum { WIDE = 24, NARROW = 12, LEVELS = 8 };
    static const char *const bars[LEVELS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    unsigned width = report->page->style.width;
    uint32_t count = width && width < 110 ? NARROW : WIDE;
    double steps[WIDE], low = 0, high = 0;
    counter_resample(report->profile, counter, steps, count);
    for (uint32_t i = 0; i < count; i++) {
        low = fmin(low, steps[i]);
        high = fmax(high, steps[i]);
    }
    OUT_TO_MEMORY(line);
    for (uint32_t i = 0; i < count; i++) {
        int64_t level = round_saturating((steps[i] - low) / (high - low) * (LEVELS - 1));
        out_text(&line, isnan(steps[i]) ? "·" : bars[MIN(MAX(level, 0), LEVELS - 1)]);
    }
    table_color(table, COLOR_COOL);
    table_text(table, (const char *)out_contents(&line).start);
}

static void add_counter_name(struct table *table, const struct report *report,
                             const struct counter_summary *counter)
{
    if (counter->tid < 0)
        table_text(table, text_of(report, counter->name));
    else
        table_printf(table, "%s (%" PRId32 ")", text_of(report, counter->name), counter->tid);
}

static void write_run_for_people(const struct report *report, const struct counter_summary *first,
                                 const struct counter_summary *end)
{
    struct page *page = report->page;
    struct table table = {page};
    page_title(page, "Counters of %s: %td over %s", run_name(report, first->run), end - first,
               quantity("seconds", seconds_covered(first)).text);
    page_gap(page);
    table_column(&table, "counter", COLUMN_PATH);
    static const char *const figures[] = {"values", "min", "mean", "max", "total"};
    for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
        table_column(&table, figures[i], COLUMN_FIGURE);
    table_column(&table, "over time", COLUMN_TEXT);
    size_t thread_counter_count = 0;
    bool has_estimates = false;
    for (const struct counter_summary *counter = first; counter < end; counter++) {
        if (report->limits_thread_counters && counter->tid >= 0 &&
            ++thread_counter_count > THREAD_COUNTERS_SHOWN)
            continue;
        const char *unit = value_unit(report, counter);
        add_counter_name(&table, report, counter);
        table_text(&table, number_grouped((double)counter->count, 0).text);
        table_text(&table, measure(&page->arena, counter->min, unit));
        table_text(&table, format_mean(report, counter));
        table_text(&table, measure(&page->arena, counter->max, unit));
        table_printf(&table, "%s%s", counter->is_estimate ? "~" : "", total_of(report, counter));
        has_estimates |= counter->is_estimate;
        add_sparkline(&table, report, counter);
    }
    table_end(&table);
    if (has_estimates)
        page_line(page, "~ marks an estimate, which can be far from the count: the kernel sampled "
                        "the event at a frequency, or multiplexed it.");
    if (thread_counter_count > THREAD_COUNTERS_SHOWN)
        page_line(page,
                  "... and %zu more of single threads; --thread, --counter or --top N shows them.",
                  thread_counter_count - THREAD_COUNTERS_SHOWN);
}

/* `kinds` has a letter for each title: f for a figure, n for a name and t for text. */
static void add_columns(struct table *table, const char *titles, const char *kinds)
{
    table_columns(table, titles);
    VEC_EACH (column, table->columns) {
        char kind = kinds[column - table->columns.at];
        column->kind = kind == 'f' ? COLUMN_FIGURE : kind == 'n' ? COLUMN_PATH : COLUMN_TEXT;
    }
}

static bool has_run_column(const struct report *report)
{
    return report->several_runs || !page_is_for_people(report->page);
}

static void write_series(const struct report *report)
{
    struct table table = {report->page};
    add_columns(&table, "counter seconds value unit cpu tid", "nfftff");
    if (has_run_column(report))
        table_column(&table, "run", COLUMN_TEXT);
    size_t row_count = 0;
    VEC_EACH (counter, report->counters) {
        VEC_EACH (id, counter->series) {
            const struct counter *series = &report->profile->counters.at[*id];
            VEC_EACH (point, series->points) {
                if (report->top && row_count++ >= report->top)
                    break;
                table_text(&table, text_of(report, series->name));
                add_seconds(&table, point->time_ns);
                add_value(&table, point->value);
                table_text(&table, text_of(report, series->unit));
                table_count(&table, series->cpu);
                table_count(&table, series->tid);
                if (has_run_column(report))
                    table_text(&table, run_name(report, series->run));
            }
        }
    }
    table_end(&table);
}

static void write_markers(const struct report *report, uint32_t count)
{
    struct table table = {report->page};
    add_columns(&table, "seconds duration tid channel text", "ffftt");
    if (has_run_column(report))
        table_column(&table, "run", COLUMN_TEXT);
    for (const struct marker *marker = report->markers.at; count--; marker++) {
        add_seconds(&table, marker->time_ns);
        if (marker->duration_ns)
            add_seconds(&table, marker->duration_ns);
        else
            table_text(&table, "");
        table_count(&table, marker->tid);
        table_text(&table, text_of(report, marker->channel));
        table_text(&table, text_of(report, marker->text));
        if (has_run_column(report))
            table_text(&table, run_name(report, marker->run));
    }
    table_end(&table);
}

static void write_summary_for_people(const struct report *report)
{
    struct page *page = report->page;
    const struct counter_summary *counters = report->counters.at;
    for (uint32_t first = 0, end = 0; first < report->counters.count; first = end) {
        while (end < report->counters.count && counters[end].run == counters[first].run)
            end++;
        if (first)
            page_gap(page);
        write_run_for_people(report, counters + first, counters + end);
    }
    uint32_t markers = report->markers.count;
    if (!markers)
        return;
    page_gap(page);
    page_title(page, "Markers: %s", number_grouped(markers, 0).text);
    page_gap(page);
    uint32_t shown_count = (uint32_t)MIN(markers, report->top ? report->top : MARKERS_SHOWN);
    write_markers(report, shown_count);
    if (markers > shown_count) {
        page_gap(page);
        page_line(page, "%s more. --markers lists them all.",
                  number_grouped(markers - shown_count, 0).text);
    }
}

static const char *why_empty(const struct report *report, const pk_counter_options *options)
{
    if (options->part == PK_COUNTERS_MARKERS)
        return report->markers.count ? nullptr : "There are no markers in what was selected.";
    if (report->counters.count)
        return nullptr;
    if (report->profile->counters.count && options->thread)
        return "No counter belongs to these threads. Without --thread, those of the whole system "
               "are shown.";
    return report->profile->counters.count
               ? "No counter has values in what was selected."
               : "These captures have no counters. gator captures and CSV logs do, and perf "
                 "captures with CPU numbers or context switches.";
}

static pk_error *select_rows(struct report *report, const pk_counter_options *options)
{
    const struct profile *profile = report->profile;
    struct arena *arena = &report->page->arena;
    PATTERN_LIST(patterns);
    TRY(pattern_list_add(&patterns, options->counter, "--counter"));
    number_map tids = {};
    if (options->thread)
        TRY(match_threads(profile, options->thread, arena, &tids));
    const counter_summaries all = counters_summarize(profile, arena);
    VEC_EACH (counter, all)
        if ((!options->counter ||
             pattern_list_matches(&patterns, profile_get_text(profile, counter->name))) &&
            (!options->thread || map_get(&tids, (uint32_t)counter->tid) != NONE))
            VEC_PUSH(arena, report->counters, *counter);
    VEC_EACH (marker, profile->markers)
        if (!options->thread || map_get(&tids, (uint32_t)marker->tid) != NONE)
            VEC_PUSH(arena, report->markers, *marker);
    return nullptr;
}

pk_error *counters_report(struct page *page, const struct profile *profile,
                          const pk_counter_options *options)
{
    struct report report = {page, profile, .several_runs = profile->runs.count > 1,
                            .limits_thread_counters =
                                !options->top && !options->thread && !options->counter,
                            .top = options->top};
    TRY(select_rows(&report, options));
    if (report.top)
        report.counters.count = (uint32_t)MIN(report.counters.count, report.top);
    const note_vec notes = profile_notes(profile, &page->arena);
    page_notes(page, &notes);
    const char *empty = why_empty(&report, options);
    if (empty)
        (page_is_for_people(page) ? page_line : page_warn)(page, "%s", empty);
    if (options->part == PK_COUNTERS_SUMMARY)
        (page_is_for_people(page) ? write_summary_for_people : write_summary_for_programs)(&report);
    else if (empty && page_is_for_people(page))
        return nullptr;
    else if (options->part == PK_COUNTERS_SERIES)
        write_series(&report);
    else
        write_markers(&report,
                      (uint32_t)MIN(report.markers.count, report.top ? report.top : SIZE_MAX));
    page_explain(page, "counters");
    return nullptr;
}
