#include "history_points.h"

#include "run_range.h"
#include "sort.h"

enum { LISTED_KEYS_MAX = 20, LISTED_VALUES_MAX = 8 };

struct label_summary {
    string_id key;
    uint32_t value_count;
    const char *listed_values;
};

/* "commit (a1, b2 and 3 more), host (x)", or "" if no run has a label. */
static const char *list_labels(const struct profile *profile, struct arena *arena)
{
    TABLE(struct label_summary) summaries = {};
    number_map seen_pairs = {};
    VEC_EACH (label, profile->labels) {
        uint32_t *seen = map_slot(arena, &seen_pairs, pair_key(label->key, label->value));
        if (!label->value || *seen != NONE)
            continue;
        *seen = 0;
        struct label_summary key = {label->key, 0, ""};
        uint32_t id = TABLE_INTERN(arena, summaries, &key, sizeof key.key);
        struct label_summary *summary = &summaries.at[id];
        if (summary->value_count++ < LISTED_VALUES_MAX)
            summary->listed_values =
                JOIN(arena, summary->listed_values, summary->value_count > 1 ? ", " : "",
                     profile_get_text(profile, label->value));
    }
    const char *list = "";
    for (uint32_t i = 0; i < MIN(summaries.count, LISTED_KEYS_MAX); i++) {
        const struct label_summary *summary = &summaries.at[i];
        list = JOIN(arena, list, i ? ", " : "", profile_get_text(profile, summary->key), " (",
                    summary->listed_values,
                    summary->value_count > LISTED_VALUES_MAX
                        ? arena_printf(arena, " and %" PRIu32 " more",
                                       summary->value_count - LISTED_VALUES_MAX)
                        : "",
                    ")");
    }
    return summaries.count > LISTED_KEYS_MAX ? arena_printf(arena, "%s and %" PRIu32 " more keys",
                                                            list, summaries.count - LISTED_KEYS_MAX)
                                             : list;
}

static pk_error *create_point_count_error(const struct view *view,
                                          const struct history_points *points, uint32_t value_count)
{
    SCRATCH(scratch);
    const char *labels = list_labels(view->profile, &scratch);
    if (!*labels)
        return error_create(PK_ERROR_MISMATCH,
                            "no run has the label '%s', or any other. Add the runs to a store with "
                            "'profkit import STORE INPUT... --label %s=VALUE'",
                            points->key, points->key);
    if (!value_count)
        return error_create(PK_ERROR_MISMATCH,
                            "no run has the label '%s'. The keys and their values are: %s",
                            points->key, labels);
    return error_create(PK_ERROR_MISMATCH,
                        "a history needs at least 2 values of '%s' whose runs measured %s, and the "
                        "inputs have %" PRIu32 ". The keys and their values are: %s",
                        points->key, profile_get_text(view->profile, view_metric(view)->name),
                        points->values.count, labels);
}

static bool run_has_values(const struct column *column, uint32_t run)
{
    VEC_EACH_OF_RUN (entry, column->entries, run)
        if (entry->value)
            return true;
    return false;
}

/* By run: its value of `key`, or 0. */
static string_id *find_run_values(const struct profile *profile, const char *key,
                                  struct arena *arena)
{
    string_id *values = NEW(arena, string_id, profile->runs.count);
    VEC_EACH (label, profile->labels)
        if (strcmp(profile_get_text(profile, label->key), key) == 0)
            values[label->run] = label->value;
    return values;
}

pk_error *history_points_build(struct history_points *points, struct arena *arena,
                               const struct view *view, const char *key)
{
    SCRATCH(scratch);
    const struct profile *profile = view->profile;
    *points = (struct history_points){.key = key,
                                      .is_unlabelled = NEW(arena, bool, profile->runs.count),
                                      .is_empty = NEW(arena, bool, profile->runs.count)};
    const string_id *run_values = find_run_values(profile, key, &scratch);
    TABLE(string_id) values = {};
    uint32_t *value_of_run = arena_indexes(&scratch, profile->runs.count);
    for (uint32_t run = 0; run < profile->runs.count; run++) {
        const bool measures_code = profile->runs.at[run].default_metric != NONE;
        points->is_unlabelled[run] = measures_code && !run_values[run];
        if (!measures_code || !run_values[run])
            continue;
        uint32_t value = TABLE_INTERN(&scratch, values, &run_values[run], sizeof(string_id));
        points->is_empty[run] = !run_has_values(&view_metric(view)->samples, run);
        value_of_run[run] = points->is_empty[run] ? NONE : value;
    }
    const struct groups groups =
        group_by(&scratch, value_of_run, sizeof *value_of_run, profile->runs.count, values.count);
    for (uint32_t value = 0; value < values.count; value++) {
        const char *text = profile_get_text(profile, values.at[value]);
        uint32_t run_count = groups.start[value + 1] - groups.start[value];
        points->empty_newest_value = run_count ? nullptr : text;
        if (!run_count)
            continue;
        VEC_PUSH(arena, points->values, text);
        VEC_PUSH(arena, points->first_run, points->runs.count);
        VEC_APPEND(arena, points->runs, groups.members + groups.start[value], run_count);
    }
    VEC_PUSH(arena, points->first_run, points->runs.count);
    return points->values.count >= 2 ? nullptr
                                     : create_point_count_error(view, points, values.count);
}
