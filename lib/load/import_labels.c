#include "import_labels.h"

#include "editing.h"
#include "run_range.h"
#include "statement.h"

pk_error *import_labels_init(struct import_labels *labels, struct arena *arena,
                             const char *store_path, const char *const *texts)
{
    *labels = (struct import_labels){arena, store_path};
    for (; texts && *texts; texts++) {
        struct label_condition label;
        TRY(parse_label(arena, *texts, "--label", &label));
        VEC_PUSH(arena, labels->options, label);
    }
    return nullptr;
}

static bool has_label_option(const struct import_labels *labels, const char *key)
{
    VEC_EACH (label, labels->options)
        if (strcmp(label->key, key) == 0)
            return true;
    return false;
}

/* Returns whether run `store_id` has the label `key`, and records a conflict with `value`. */
static bool check_stored_label(struct import_labels *labels, struct store *store, int64_t store_id,
                               const char *key, const char *value)
{
    QUERY(row, store, "SELECT value FROM label WHERE run = ? AND +key = ?", sql_integer(store_id),
          sql_text(key));
    if (!query_next(&row))
        return false;
    SCRATCH(scratch);
    const char *stored_value = query_read_text(&row);
    if (strcmp(stored_value, value) != 0 && !has_label_option(labels, key))
        run_warning_add(&labels->conflicts, labels->arena, labels->store_path,
                        arena_printf(&scratch,
                                     "run %" PRId64 " retains its label %s=%s, which "
                                     "conflicts with the merged store's %s=%s",
                                     store_id, key, stored_value, key, value));
    return true;
}

void import_labels_apply(struct import_labels *labels, struct store *store,
                         const struct profile *profile, uint32_t run, int64_t store_id,
                         bool is_known_run)
{
    VEC_EACH_OF_RUN (label, profile->labels, run) {
        const char *key = profile_get_text(profile, label->key),
                   *value = profile_get_text(profile, label->value);
        if (is_known_run && check_stored_label(labels, store, store_id, key, value))
            continue;
        store_set_label(store, store_id, key, value);
        labels->has_merged |= is_known_run;
    }
    VEC_EACH (label, labels->options)
        store_set_label(store, store_id, label->key, label->value);
}
