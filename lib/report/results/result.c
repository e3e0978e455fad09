#include "result.h"

#include "report_runner.h"
#include <math.h>

struct result_job {
    const struct result_type *type;
    struct result_request request;
    bool has_out;
    struct result *result;
};

static struct result *allocate_result(size_t size)
{
    SCRATCH(arena);
    struct result *result = arena_alloc(&arena, 1, size);
    arena_adopt(&result->arena, &arena);
    return result;
}

static pk_error *check_and_build(void *argument)
{
    struct result_job *job = argument;
    const struct result_type *type = job->type;
    const struct result_request *request = &job->request;
    if (!request->handle || !job->has_out)
        return error_create(PK_ERROR_USAGE, "%s: %s is NULL", type->function_name,
                            job->has_out ? "the profile" : "out");
    if (request->flags & ~type->valid_flags)
        return error_create(PK_ERROR_USAGE, "%s: flags is %#x, and only the bits %#x are valid",
                            type->function_name, request->flags, type->valid_flags);
    TRY(query_check(request->query));
    job->result = allocate_result(type->size);
    TRY(type->build(job->result, request));
    return check_handle_binaries(request->handle);
}

pk_error *result_create(const struct result_type *type, struct result_request request, void *out)
{
    static const pk_query default_query = {};
    request.query = request.query ? request.query : &default_query;
    struct result_job job = {type, request, out != nullptr};
    pk_error *error = memory_guard(check_and_build, &job);
    if (error || !out)
        result_destroy(job.result);
    else /* all pointers to structures have one representation */
        memcpy(out, (const void *)&job.result, sizeof(struct result *));
    return error;
}

void result_destroy(void *object)
{
    if (!object)
        return;
    struct arena arena = ((struct result *)object)->arena;
    arena_deinit(&arena);
}

const pk_summary *result_get_summary(const void *object)
{
    return object ? &((const struct result *)object)->summary.record : nullptr;
}

unsigned get_totals_flags(const struct view *view)
{
    return (view_uses_method(view, INCLUSIVE_STACKS) ? PK_TOTALS_EXACT : 0U) |
           (view_uses_method(view, INCLUSIVE_ARC_COSTS) ? PK_TOTALS_MEASURED : 0U) |
           (view_has_estimates(view) || view->estimated_classes ? PK_TOTALS_ESTIMATED : 0U) |
           (view_uses_method(view, INCLUSIVE_NONE) ? PK_TOTALS_LOWER_BOUND : 0U);
}

void summary_add_diagnostic(struct result_summary *summary, struct arena *arena, struct note note)
{
    static const pk_severity severities[] = {[SEVERITY_DETAIL] = PK_SEVERITY_DETAIL,
                                             [SEVERITY_HEADER] = PK_SEVERITY_NOTE,
                                             [SEVERITY_WARNING] = PK_SEVERITY_WARNING,
                                             [SEVERITY_CORRUPTION] = PK_SEVERITY_CORRUPTION};
    /* A note of SEVERITY_IF_EMPTY is part of the heading's explanation, where it applies. */
    if (!note.text || note.severity == SEVERITY_IF_EMPTY)
        return;
    VEC_PUSH(arena, summary->diagnostics, {severities[note.severity], note.text});
    summary->record.diagnostic_count = summary->diagnostics.count;
}

void summary_init(struct result_summary *summary, struct arena *arena, const struct view *view,
                  unsigned totals)
{
    const struct heading heading = heading_build(view, arena);
    summary->record =
        (pk_summary){.metric = profile_get_text(view->profile, view_metric(view)->name),
                     .unit = view_unit(view),
                     .grand_total = view->whole,
                     .filtered_total = view->shown,
                     .sample_count = view_sample_total(view),
                     .totals = totals,
                     .subject = heading.subject,
                     .description = heading.amount,
                     .percent_base = view->percent_base,
                     .has_estimated_filters = view->estimated_classes,
                     .column_count = 1};
    VEC_PUSH(arena, summary->columns,
             {summary->record.metric, summary->record.unit, false, view->whole, view->shown,
              view->percent_base, totals});
    summary_add_diagnostic(summary, arena, (struct note){SEVERITY_WARNING, heading.empty});
    VEC_EACH (note, heading.notes)
        summary_add_diagnostic(summary, arena, *note);
}

void summary_init_without_metric(struct result_summary *summary, struct arena *arena,
                                 const struct profile *profile)
{
    summary->record =
        (pk_summary){"", "", NAN, NAN, NAN, .subject = "", .description = "", .percent_base = NAN};
    const note_vec notes = profile_notes(profile, arena);
    VEC_EACH (note, notes)
        summary_add_diagnostic(summary, arena, *note);
}
