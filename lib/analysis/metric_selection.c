#include "metric_selection.h"

#include "calls_metric.h"

static const char *get_metric_name(const struct profile *profile, uint32_t metric)
{
    return profile_get_text(profile, profile->metrics.at[metric].name);
}

static const char *list_metrics(struct arena *arena, const struct profile *profile)
{
    const char *list = get_metric_name(profile, 0);
    for (uint32_t id = 1; id < profile->metrics.count; id++)
        list = JOIN(arena, list, ", ", get_metric_name(profile, id));
    return profile_can_derive_calls_metric(profile) ? JOIN(arena, list, ", ", METRIC_CALLS) : list;
}

/* The sample count of a run's default metric, which runs with and without a rate have in common. */
static uint32_t get_count_metric(const struct profile *profile, const struct run *run)
{
    return profile_find_metric(
        profile, profile_get_text(profile, profile->metrics.at[run->default_metric].counted_by));
}

/* Sets `*metric` even if it fails. */
static pk_error *select_default_metric(const struct profile *profile, uint32_t *metric)
{
    SCRATCH(scratch);
    const struct run *first = nullptr;
    *metric = 0;
    VEC_EACH (run, profile->runs) {
        if (run->default_metric == NONE)
            continue;
        if (!first) {
            first = run;
            *metric = run->default_metric;
        }
        if (run->default_metric == first->default_metric)
            continue;
        uint32_t count_metric = get_count_metric(profile, run);
        if (count_metric == NONE || count_metric != get_count_metric(profile, first) ||
            (count_metric != run->default_metric && count_metric != first->default_metric))
            return error_create(
                PK_ERROR_MISMATCH, "%s measures %s, but %s measures %s. Choose with --metric: %s",
                profile_get_text(profile, first->path),
                get_metric_name(profile, first->default_metric),
                profile_get_text(profile, run->path), get_metric_name(profile, run->default_metric),
                list_metrics(&scratch, profile));
        *metric = count_metric;
    }
    return nullptr;
}

/* For a `name` such as "cpu_core/cycles/P", returns the metric "cycles"; else NONE. */
static uint32_t find_metric_without_pmu(const struct profile *profile, const char *name)
{
    SCRATCH(scratch);
    const char *first_slash = strchr(name, '/');
    if (strchr(name, ',') || first_slash == strrchr(name, '/'))
        return NONE;
    return profile_find_metric(
        profile, arena_copy(&scratch, first_slash + 1, strcspn(first_slash + 1, ":/")));
}

pk_error *select_metric(const struct profile *profile, const char *name, uint32_t *metric)
{
    SCRATCH(scratch);
    if (!profile->metrics.count)
        return error_create(PK_ERROR_MISMATCH,
                            "the inputs measure no code. If they hold counters, see those with "
                            "'profkit counters'");
    if (!name)
        return select_default_metric(profile, metric);
    *metric = profile_find_metric(profile, name);
    if (*metric != NONE)
        return nullptr;
    struct metric_list list;
    const char *unknown_name = metric_list_parse(&list, profile, name, &scratch);
    const uint32_t joined_metric = unknown_name ? find_metric_without_pmu(profile, name) : NONE;
    if (joined_metric != NONE && strlen(unknown_name) == strcspn(name, "/"))
        return error_create(
            PK_ERROR_MISMATCH,
            "the inputs have no metric '%s'. Their '%s' adds all PMUs. For one PMU, run 'profkit "
            "flat' with --cpu, or on the capture itself with the recorded event name",
            name, get_metric_name(profile, joined_metric));
    if (unknown_name)
        return error_create(
            PK_ERROR_MISMATCH, "the inputs have no metric '%s'%s. They have: %s", unknown_name,
            strcmp(unknown_name, name) == 0 ? "" : JOIN(&scratch, " (in '", name, "')"),
            list_metrics(&scratch, profile));
    return error_create(PK_ERROR_USAGE,
                        "this report takes one metric, but --metric '%s' is a list or a ratio. "
                        "'profkit flat' without --spread and 'profkit annotate' take those",
                        name);
}

pk_error *select_metric_list(const struct profile *profile, const char *text, struct arena *arena,
                             struct metric_list *list)
{
    if (text && !metric_list_parse(list, profile, text, arena))
        return nullptr;
    uint32_t metric = 0;
    TRY(select_metric(profile, text, &metric));
    *list = (struct metric_list){};
    VEC_PUSH(arena, list->operands, {metric});
    VEC_PUSH(arena, list->columns, {get_metric_name(profile, metric), 0, NONE});
    return nullptr;
}

const char *get_fallback_metric_name(const struct profile *profile)
{
    uint32_t metric;
    pk_error_destroy(select_default_metric(profile, &metric));
    return get_metric_name(profile, metric);
}
