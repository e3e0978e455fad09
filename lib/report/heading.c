#include "heading.h"

#include "spread.h"

#include "bin_text.h"
#include "coverage.h"
#include "listener.h"
#include "units.h"

static constexpr double UNRESOLVED_SHARE_MAX = 0.05;
enum { MODULES_NAMED = 4 };

/* The diagnostics that have one text and severity. */
struct diagnostic_group {
    string_id text;
    uint32_t severity;
    uint32_t first_run, last_run, run_count;
};

note_vec profile_notes(const struct profile *profile, struct arena *arena)
{
    SCRATCH(scratch);
    TABLE(struct diagnostic_group) groups = {};
    VEC_EACH (diagnostic, profile->diagnostics) {
        struct diagnostic_group key = {diagnostic->text, diagnostic->severity, diagnostic->run,
                                       NONE};
        uint32_t id =
            TABLE_INTERN(&scratch, groups, &key, offsetof(struct diagnostic_group, first_run));
        groups.at[id].run_count += groups.at[id].last_run != diagnostic->run;
        groups.at[id].last_run = diagnostic->run;
    }
    note_vec notes = {};
    VEC_EACH (group, groups) {
        const char *text = profile_get_text(profile, group->text);
        if (group->first_run != NONE && group->severity >= SEVERITY_WARNING) {
            const char *path = profile_get_text(profile, profile->runs.at[group->first_run].path);
            text = group->run_count > 1 ? arena_printf(arena, "%s and %" PRIu32 " more: %s", path,
                                                       group->run_count - 1, text)
                                        : arena_printf(arena, "%s: %s", path, text);
        }
        if (group->severity == SEVERITY_CORRUPTION)
            text = arena_printf(arena, "%s. Only its whole records are used", text);
        VEC_PUSH(arena, notes, {group->severity, text});
    }
    return notes;
}

static const char *const total_marks[] = {"", "~", ">=", ">=~"};

const char *get_total_mark(const struct view *view)
{
    return total_marks[2 * view_has_lower_bounds(view) +
                       (view_has_estimates(view) || view->estimated_classes)];
}

const char *get_per_call_mark(const struct view *view)
{
    return total_marks[2 * view_has_per_call_lower_bounds(view) +
                       (view_has_estimates(view) || view->estimated_classes)];
}

void add_mixed_run_notes(const struct view *view, struct arena *arena, note_vec *notes)
{
    uint32_t count;
    unsigned classes = view->recorded_classes & get_method_classes(INCLUSIVE_ESTIMATE);
    if (view_has_estimates(view) && classes != view->recorded_classes)
        VEC_PUSH(arena, *notes,
                 {SEVERITY_HEADER, JOIN(arena, "totals include estimates from the call counts of ",
                                        profile_list_runs(view->profile, run_is_in_classes,
                                                          &classes, arena, &count))});
    if (!view_has_lower_bounds(view))
        return;
    classes = view->recorded_classes & get_method_classes(INCLUSIVE_NONE);
    const char *runs = profile_list_runs(view->profile, run_is_in_classes, &classes, arena, &count);
    VEC_PUSH(
        arena, *notes,
        {SEVERITY_HEADER, JOIN(arena, "totals are lower bounds: they have only the self costs of ",
                               count ? runs : "some runs", ", without call stacks")});
}

static const char *subject_of(const struct view *view, const struct coverage *coverage)
{
    const struct profile *profile = view->profile;
    const struct module *main = nullptr;
    VEC_EACH (module, profile->modules)
        if ((module->flags & MODULE_IS_MAIN) && (module->file || module->path) &&
            module_may_be_program(profile, module) &&
            (!main || strcmp(profile_get_text(profile, module->name),
                             profile_get_text(profile, main->name)) < 0))
            main = module;
    if (main)
        return profile_get_text(profile, main->name);
    if (profile->runs.count == 1)
        return profile_get_text(profile, profile->runs.at[0].path);
    const string_id program = find_program_name(view, coverage);
    return program ? profile_get_text(profile, program) : "the captures";
}

static const char *amount_of(const struct view *view, struct arena *arena)
{
    double samples = view_sample_total(view);
    const struct profile *profile = view->profile;
    const struct metric *metric = view_metric(view);
    const char *name = profile_get_text(profile, metric->name);
    struct number whole = quantity(view_unit(view), view->whole);
    const char *text = strcmp(view_unit(view), UNIT_COUNT) == 0
                           ? arena_printf(arena, "%s %s", whole.text, name)
                           : arena_printf(arena, "%s of %s", whole.text,
                                          strcmp(name, METRIC_CPU) == 0 ? "CPU time" : name);
    if (metric->counted_by && metric->counted_by != metric->name)
        text = arena_printf(arena, "%s in %s sample%s", text, number_grouped(samples, 0).text,
                            samples == 1 ? "" : "s");
    int64_t period_ns = profile_get_period_ns(profile);
    if (period_ns && strcmp(profile_get_text(profile, metric->counted_by), METRIC_SAMPLES) == 0)
        text = arena_printf(
            arena, "%s at %s Hz", text,
            number_grouped(1e9 / (double)period_ns, period_ns > 200000000 ? 2 : 0).text);
    if (profile->runs.count > 1)
        text = arena_printf(arena, "%s, from %s runs", text,
                            number_grouped(profile->runs.count, 0).text);
    return text;
}

static const char *why_empty(const struct view *view, const note_vec *notes, struct arena *arena)
{
    if (view->whole > 0) {
        for (uint32_t id = 0; id < view->profile->stacks.count; id++)
            if (view->self[id] != 0)
                return nullptr;
        return "Nothing matches the filters.";
    }
    for (uint32_t i = notes->count; i--;) /* what the binary shows comes last, and says most */
        if (notes->at[i].severity == SEVERITY_IF_EMPTY)
            return arena_printf(arena, "Nothing was measured: %s.", notes->at[i].text);
    return arena_printf(arena,
                        "Nothing was measured: the captures have no %s in what was selected.",
                        profile_get_text(view->profile, view_metric(view)->name));
}

static const char *unresolved_note(const struct view *view, const struct coverage *coverage,
                                   struct arena *arena)
{
    const char *list = "";
    for (uint32_t i = 0; i < coverage->modules.count && coverage->modules.at[i].nameless > 0; i++) {
        const struct module_share *share = &coverage->modules.at[i];
        if (i == MODULES_NAMED) {
            list = arena_printf(arena, "%s and others", list);
            break;
        }
        list = arena_printf(arena, "%s%s%s (%s)", list, i ? ", " : "",
                            profile_get_text(view->profile, (string_id)share->name),
                            percentage(share->nameless, view->whole).text);
    }
    return arena_printf(
        arena, "%s of the profile is unresolved, in %s. %s'profkit info' says more",
        percentage(coverage->nameless, view->whole).text, list,
        coverage->lacks_files ? "Name the unstripped binaries or give --symbols DIR; " : "");
}

struct run_flags_by_id {
    const struct profile *profile;
    const bool *flags;
};

static bool is_flagged_run(const struct run *run, const void *context)
{
    const struct run_flags_by_id *runs = context;
    return runs->flags[run - runs->profile->runs.at];
}

static void add_missing_metric_note(const struct view *view, struct arena *arena, note_vec *notes)
{
    const struct metric *metric = view_metric(view);
    const struct run_flags_by_id runs = {
        view->profile, find_runs_without_metric(view->profile, &metric->samples, arena)};
    uint32_t count;
    const char *paths = profile_list_runs(view->profile, is_flagged_run, &runs, arena, &count);
    if (count)
        VEC_PUSH(arena, *notes,
                 {SEVERITY_WARNING,
                  arena_printf(
                      arena, "%s did not measure %s, and %s left out of the figures per run", paths,
                      profile_get_text(view->profile, metric->name), count == 1 ? "is" : "are")});
}

static void add_estimated_filter_note(const struct view *view, struct arena *arena, note_vec *notes)
{
    if (!view->estimated_classes)
        return;
    uint32_t count;
    const char *runs = profile_list_runs(view->profile, run_is_in_classes, &view->estimated_classes,
                                         arena, &count);
    VEC_PUSH(arena, *notes,
             {SEVERITY_HEADER,
              JOIN(arena, "the filtered costs and calls are estimates, since ", runs,
                   count == 1 ? " has" : " have", " caller-callee pairs and no call stacks")});
}

static void add_bin_notes(const struct view *view, struct arena *arena, note_vec *notes)
{
    const struct note candidates[] = {{SEVERITY_WARNING, format_saturation_note(view, arena)},
                                      {SEVERITY_HEADER, format_shared_bin_note(view, arena)}};
    for (size_t i = 0; i < ARRAY_SIZE(candidates); i++)
        if (candidates[i].text)
            VEC_PUSH(arena, *notes, candidates[i]);
}

struct heading heading_build(const struct view *view, struct arena *arena)
{
    struct coverage coverage = coverage_build(view, arena);
    struct heading heading = {subject_of(view, &coverage), amount_of(view, arena),
                              .notes = profile_notes(view->profile, arena)};
    heading.empty = why_empty(view, &heading.notes, arena);
    add_mixed_run_notes(view, arena, &heading.notes);
    add_bin_notes(view, arena, &heading.notes);
    add_estimated_filter_note(view, arena, &heading.notes);
    add_missing_metric_note(view, arena, &heading.notes);
    if (coverage.nameless > UNRESOLVED_SHARE_MAX * view->whole)
        VEC_PUSH(arena, heading.notes, {SEVERITY_WARNING, unresolved_note(view, &coverage, arena)});
    return heading;
}

void page_notes(struct page *page, const note_vec *notes)
{
    VEC_EACH (note, *notes) {
        if (note->severity == SEVERITY_HEADER && page_is_for_people(page))
            page_line(page, "Note: %s.", note->text);
        else if (note->severity >= SEVERITY_HEADER)
            page_warn(page, "%s", note->text);
    }
}

void warn_of_diagnostics(struct names *names, const pk_listener *listener)
{
    SCRATCH(scratch);
    VIEW(view);
    SCOPED_ERROR(error) = view_init(&view, names, &(pk_query){});
    const note_vec notes =
        error ? profile_notes(names->profile, &scratch) : heading_build(&view, &scratch).notes;
    VEC_EACH (note, notes)
        if (note->severity >= SEVERITY_WARNING)
            listener_warn(listener, "%s", note->text);
}

static double sum_counts(const struct metric *metric)
{
    double sum = 0;
    VEC_EACH (total, metric->samples.totals)
        sum += (double)*total;
    return sum;
}

/* Lists the sampled metrics other than that of `view`, with their sample counts. */
static const char *list_other_events(const struct view *view, struct arena *arena)
{
    enum { EVENTS_NAMED = 8 };
    const struct profile *profile = view->profile;
    const string_id own_count = view_metric(view)->counted_by;
    const char *list = "";
    unsigned event_count = 0;
    VEC_EACH (counts, profile->metrics) {
        if (!own_count || counts->name == own_count || counts->counted_by != counts->name)
            continue;
        const double sample_count = sum_counts(counts);
        if (sample_count <= 0 || ++event_count > EVENTS_NAMED)
            continue;
        const struct metric *event = counts;
        VEC_EACH (metric, profile->metrics)
            if (event == counts && metric->counted_by == counts->name)
                event = metric;
        list = arena_printf(arena, "%s%s%s (%s sample%s)", list, *list ? ", " : "",
                            profile_get_text(profile, event->name),
                            number_grouped(sample_count, 0).text, sample_count == 1 ? "" : "s");
    }
    return event_count > EVENTS_NAMED
               ? arena_printf(arena, "%s and %u more", list, event_count - EVENTS_NAMED)
               : list;
}

void page_heading(struct page *page, const struct view *view, const char *title)
{
    struct heading heading = heading_build(view, &page->arena);
    page_title(page, "%s of %s: %s", title, heading.subject, heading.amount);
    if (heading.empty && page_is_for_people(page))
        page_line(page, "%s", heading.empty);
    else if (heading.empty)
        page_warn(page, "%s", heading.empty);
    else if (view->filtered)
        page_line(page, "The filters keep %s%s of it.%s", get_self_mark(view),
                  percentage(view->shown, view->whole).text,
                  view->is_relative ? " Percentages are shares of that part." : "");
    const char *other_events =
        page_is_for_people(page) ? list_other_events(view, &page->arena) : "";
    if (*other_events)
        page_line(page, "Also recorded, for --metric: %s.", other_events);
    page_notes(page, &heading.notes);
}
