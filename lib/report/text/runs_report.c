#include "runs_report.h"

#include "bin_text.h"
#include "explain.h"
#include "heading.h"
#include "sort.h"
#include "spread.h"
#include "units.h"
#include <math.h>

enum { OUTLIERS_NAMED = 5 };

const char *outlier_reason(struct labels *labels, const struct run_survey *survey,
                           const struct run_summary *run)
{
    if (run->outlier.kind == OUTLIER_NONE)
        return "";
    const char *function =
        run->outlier.item == NONE ? nullptr : labels_row(labels, run->outlier.item);
    if (run->outlier.kind == OUTLIER_SHAPE)
        return arena_printf(labels->arena, "shape: %s takes %s, usually %s", function,
                            percentage(run->outlier.share, 1).text,
                            percentage(run->outlier.median_share, 1).text);
    const char *size = survey->median_total > 0
                           ? arena_printf(labels->arena, "%sx the median",
                                          number_fixed(run->total / survey->median_total, 2).text)
                           : "the median is 0";
    return arena_printf(labels->arena, function ? "%s: %s, mostly in %s" : "%s: %s",
                        run->outlier.kind == OUTLIER_SLOW ? "slow" : "fast", size, function);
}

static const char *labels_of(struct page *page, const struct profile *profile,
                             const struct groups *labels, uint32_t run)
{
    const char *text = "";
    for (uint32_t i = labels->start[run]; i < labels->start[run + 1]; i++) {
        const struct run_attribute *label = &profile->labels.at[labels->members[i]];
        text = arena_printf(&page->arena, "%s%s%s=%s", text, *text ? " " : "",
                            profile_get_text(profile, label->key),
                            profile_get_text(profile, label->value));
    }
    return text;
}

static int compare_runs(const void *context, uint32_t left, uint32_t right)
{
    const struct run_summary *a = (const struct run_summary *)context + left,
                             *b = (const struct run_summary *)context + right;
    int order = ORDER(a->outlier.kind == OUTLIER_NONE, b->outlier.kind == OUTLIER_NONE);
    return order ? order : ORDER(b->total, a->total);
}

struct run_list {
    struct page *page;
    const struct view *view;
    struct run_survey survey;
    struct labels names;
    struct groups labels;
    index_vec notable;        /* all runs: the outliers, then the costliest */
    const bool *is_saturated; /* by run: its total is a lower bound */
    uint32_t count;
    bool in_order;
};

static const struct run_summary *run_at(const struct run_list *list, uint32_t i)
{
    return &list->survey.runs.at[list->in_order ? i : list->notable.at[i]];
}

static const char *path_of(const struct run_list *list, const struct run_summary *run)
{
    return profile_get_text(list->view->profile, list->view->profile->runs.at[run->run].path);
}

/* When the run started, or else when its file was written. */
static struct number format_run_date(const struct run *run, const char *format)
{
    return format_utc_time(run->start_ns > 0 ? run->start_ns : run->mtime_ns, format);
}

static const bool *find_saturated_runs(const struct view *view, struct arena *arena)
{
    SCRATCH(scratch);
    bool *is_saturated = NEW(arena, bool, view->profile->runs.count);
    const struct column *column = find_saturated_column(view);
    const struct run_costs counts =
        column ? run_costs_build(view, column, &scratch) : (struct run_costs){};
    VEC_EACH (count, counts.costs)
        is_saturated[counts.runs.at[count->run]] = true;
    return is_saturated;
}

static void write_for_programs(struct run_list *list)
{
    struct table table = {.page = list->page};
    table_columns(&table, "run total outlier labels top_function top_self unit run_id date");
    table_columns(&table, get_saturated_column_title(list->view));
    for (uint32_t i = 0; i < list->count; i++) {
        const struct run_summary *run = run_at(list, i);
        table_text(&table, path_of(list, run));
        table_number(&table, run->total);
        table_text(&table, outlier_reason(&list->names, &list->survey, run));
        table_text(&table, labels_of(list->page, list->view->profile, &list->labels, run->run));
        table_text(&table,
                   run->top_row == NONE ? "" : row_parts(list->view, run->top_row).function);
        table_number(&table, run->top_cost);
        table_text(&table, view_unit(list->view));
        const struct run *record = &list->view->profile->runs.at[run->run];
        if (record->store_id >= 0)
            table_number(&table, (double)record->store_id);
        else
            table_number(&table, NAN);
        table_text(&table, format_run_date(record, "%FT%TZ").text);
        table_add_saturated_cell(&table, list->view, list->is_saturated[run->run]);
    }
    table_end(&table);
}

static void write_summary(struct run_list *list)
{
    const struct run_survey *survey = &list->survey;
    struct number median = quantity(view_unit(list->view), survey->median_total);
    if (survey->runs.count < OUTLIER_RUNS_MIN) {
        page_line(list->page, "It takes %d runs to tell an outlier.", OUTLIER_RUNS_MIN);
        return;
    }
    page_line(list->page, "The median run has %s. %s run%s.", median.text,
              survey->outlier_count ? number_grouped(survey->outlier_count, 0).text : "No",
              survey->outlier_count > 1 ? "s are outliers" : " is an outlier");
    for (uint32_t i = 0; i < MIN(survey->outlier_count, OUTLIERS_NAMED) && list->in_order; i++) {
        const struct run_summary *run = &survey->runs.at[list->notable.at[i]];
        page_line(list->page, "- %s (%s)", path_of(list, run),
                  outlier_reason(&list->names, survey, run));
    }
}

static void write_for_people(struct run_list *list)
{
    const struct profile *profile = list->view->profile;
    write_summary(list);
    page_gap(list->page);
    struct value_range range = {};
    VEC_EACH (run, list->survey.runs)
        range_add(&range, run->total);
    struct scale scale = scale_for(view_unit(list->view), range);
    struct table table = {.page = list->page};
    bool is_stored = false;
    VEC_EACH (run, profile->runs)
        is_stored |= run->store_id >= 0;
    if (is_stored) {
        table_column(&table, "id", COLUMN_FIGURE);
        table_column(&table, "date (UTC)", COLUMN_FIGURE);
    }
    table_column(&table, "run", COLUMN_PATH);
    if (profile->labels.count)
        table_column(&table, "labels", COLUMN_PATH);
    table_column(&table,
                 arena_printf(&list->page->arena, *scale.name ? "total %s" : "total", scale.name),
                 COLUMN_FIGURE);
    table_column(&table, "top %", COLUMN_FIGURE);
    table_column(&table, "top function", COLUMN_NAME);
    if (list->survey.outlier_count)
        table_column(&table, "outlier", COLUMN_CODE);
    for (uint32_t i = 0; i < list->count; i++) {
        const struct run_summary *run = run_at(list, i);
        const struct run *record = &profile->runs.at[run->run];
        if (is_stored) {
            table_text(&table, record->store_id < 0 ? ""
                                                    : arena_printf(&list->page->arena, "%" PRId64,
                                                                   record->store_id));
            table_text(&table, format_run_date(record, "%F %R").text);
        }
        table_text(&table, path_of(list, run));
        if (profile->labels.count)
            table_text(&table, labels_of(list->page, profile, &list->labels, run->run));
        const bool is_saturated = list->is_saturated[run->run];
        table_text(&table, mark_number(is_saturated ? ">=" : "", scaled(scale, run->total)).text);
        table_text(
            &table,
            mark_number(is_saturated ? "~" : "", percentage(run->top_cost, run->total)).text);
        table_text(&table, run->top_row == NONE ? "" : labels_row(&list->names, run->top_row));
        if (list->survey.outlier_count) {
            table_color(&table, COLOR_HOT);
            table_text(&table, outlier_reason(&list->names, &list->survey, run));
        }
    }
    table_end(&table);
}

void runs_report(struct page *page, const struct view *view, size_t top)
{
    struct run_list list = {page, view, run_survey_build(view, &page->arena), .in_order = !top};
    list.labels = VEC_GROUP_BY(&page->arena, view->profile->labels, run, view->profile->runs.count);
    list.is_saturated = find_saturated_runs(view, &page->arena);
    list.count = top ? (uint32_t)MIN(top, list.survey.runs.count) : list.survey.runs.count;
    VEC_EACH (run, list.survey.runs)
        VEC_PUSH(&page->arena, list.notable, list.notable.count);
    const index_vec rows = list_survey_rows(&list.survey, &page->arena);
    sort_ids(list.notable.at, list.notable.count, compare_runs, list.survey.runs.at);
    labels_init(&list.names, page, view, rows.at, rows.count);
    page_heading(page, view, "Runs");
    (page_is_for_people(page) ? write_for_people : write_for_programs)(&list);
    page_explain(page, "runs");
}
