#include "profile.h"

enum { LISTED_RUNS_MAX = 5 };

void profile_deinit(struct profile *profile)
{
    arena_deinit(&profile->arena);
    *profile = (struct profile){};
}

int64_t profile_get_period_ns(const struct profile *profile)
{
    int64_t period_ns = profile->runs.count ? profile->runs.at[0].period_ns : 0;
    VEC_EACH (run, profile->runs)
        period_ns = run->period_ns == period_ns ? period_ns : 0;
    return period_ns;
}

uint32_t profile_find_metric(const struct profile *profile, const char *name)
{
    uint32_t alias_match = NONE;
    for (uint32_t id = 0; *name && id < profile->metrics.count; id++) {
        if (strcmp(profile_get_text(profile, profile->metrics.at[id].name), name) == 0)
            return id;
        /* "cpu-clock" also matches "cpu-clock:u". */
        const char *alias = profile_get_text(profile, profile->metrics.at[id].alias);
        if (bytes_start_with(bytes_of(alias), name) && strchr(":", alias[strlen(name)]))
            alias_match = id;
    }
    return alias_match;
}

uint32_t profile_find_location(const struct profile *profile, const struct location *location)
{
    uint32_t id = NONE;
    for (const struct profile *layer = profile; layer && id == NONE; layer = layer->base)
        id = index_find(&layer->location_index, profile->locations.at, sizeof *location, location,
                        sizeof *location);
    return id;
}

const struct profile *profile_get_recorded(const struct profile *profile)
{
    while (profile->base)
        profile = profile->base;
    return profile;
}

value_vec profile_get_class_totals(const struct profile *profile, const struct column *column,
                                   unsigned run_class)
{
    return column->class_totals                      ? column->class_totals[run_class]
           : profile->run_classes == 1U << run_class ? column->totals
                                                     : (value_vec){};
}

struct profile *profile_copy_shallow(const struct profile *profile, struct arena *arena)
{
    struct profile *copy = NEW(arena, struct profile, 1);
    *copy = *profile;
    copy->arena = (struct arena){};
    return copy;
}

const struct profile *profile_select_class(const struct profile *profile, unsigned run_class,
                                           struct arena *arena)
{
    struct metric *metrics = NEW(arena, struct metric, profile->metrics.count);
    for (uint32_t id = 0; id < profile->metrics.count; id++) {
        const struct metric *metric = &profile->metrics.at[id];
        metrics[id] = *metric;
        metrics[id].samples =
            (struct column){profile_get_class_totals(profile, &metric->samples, run_class)};
        metrics[id].callee_costs =
            (struct column){profile_get_class_totals(profile, &metric->callee_costs, run_class)};
        metrics[id].arcs =
            (struct column){profile_get_class_totals(profile, &metric->arcs, run_class)};
    }
    struct profile *selection = profile_copy_shallow(profile, arena);
    selection->run_classes = 1U << run_class;
    selection->metrics.at = metrics;
    selection->calls =
        (struct column){profile_get_class_totals(profile, &profile->calls, run_class)};
    return selection;
}

const char *profile_list_runs(const struct profile *profile,
                              bool (*is_listed)(const struct run *run, const void *context),
                              const void *context, struct arena *arena, uint32_t *count)
{
    const char *list = "";
    *count = 0;
    VEC_EACH (run, profile->runs)
        if (is_listed(run, context) && (*count)++ < LISTED_RUNS_MAX)
            list = arena_printf(arena, "%s%s'%s' (format %s)", list, *list ? ", " : "",
                                profile_get_text(profile, run->path),
                                profile_get_text(profile, run->format));
    return *count > LISTED_RUNS_MAX
               ? arena_printf(arena, "%s and %" PRIu32 " more", list, *count - LISTED_RUNS_MAX)
               : list;
}
