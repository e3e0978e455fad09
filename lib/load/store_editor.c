#include "store_editor.h"

#include "editing.h"
#include "file.h"
#include "statement.h"
#include "stored_runs.h"
#include "workers.h"

/* Opens the store, and selects at least one run. `command` names the operation in messages. */
static pk_error *open_selection(struct store *store, const char *path, const char *command,
                                const pk_open_options *options, struct arena *arena,
                                run_id_vec *run_ids)
{
    struct run_selector selector;
    TRY(run_selector_init(&selector, arena, options->where, options->runs));
    if (run_selector_is_empty(&selector))
        return error_create(PK_ERROR_USAGE, "%s requires --where KEY=VALUE or --run ID", command);
    struct stat status;
    if (stat(path, &status) != 0)
        return error_from_errno("%s", path);
    TRY(open_store_for_writing(store, path, STORE_UPDATE, options));
    *run_ids = store_select_runs(store, &selector, arena);
    TRY(store_take_error(store));
    VEC_EACH (id, selector.run_ids)
        if (run_ids->count &&
            STORE_EXECUTE(store, "SELECT 1 FROM run WHERE id = ?", sql_integer(*id)) != 1)
            return error_create(PK_ERROR_MISMATCH,
                                "%s: no run has the id %" PRId64
                                ", so nothing was changed. 'profkit runs' lists the ids",
                                path, *id);
    return run_ids->count ? nullptr
                          : error_prefix(run_selector_explain_no_match(&selector), "%s", path);
}

/* Gives the remaining runs of each affected dictionary a new one, without the others' records. */
static pk_error *rewrite_stale_dictionaries(struct store *store, unsigned jobs)
{
    SCRATCH(scratch);
    const run_groups groups = store_find_stale_dictionaries(store, &scratch);
    VEC_EACH (group, groups) {
        PROFILE(profile);
        TRY(load_stored_profile(store, group, &profile));
        rewrite_stored_runs(store, &(struct symbolized_profile){profile}, jobs);
    }
    return store_take_error(store);
}

pk_error *remove_stored_runs(const char *path, const pk_open_options *options, size_t *run_count)
{
    SCRATCH(scratch);
    STORE(store);
    run_id_vec run_ids = {};
    TRY(open_selection(&store, path, "remove", options, &scratch, &run_ids));
    /* Should the process be killed before the VACUUM below, the deleted rows are zeros already. */
    store_run_script(&store, "PRAGMA secure_delete = 1");
    VEC_EACH (id, run_ids)
        store_delete_run(&store, *id);
    TRY(rewrite_stale_dictionaries(&store, workers_count(options->jobs)));
    store_delete_unused_rows(&store);
    TRY(store_commit(&store));
    *run_count = run_ids.count;
    return store_vacuum(&store);
}

pk_error *label_stored_runs(const char *path, const char *const *labels,
                            const pk_open_options *options, size_t *run_count)
{
    SCRATCH(scratch);
    VEC(struct label_condition) changes = {};
    for (; labels && *labels; labels++) {
        struct label_condition label;
        TRY(parse_label(&scratch, *labels, "the label", &label));
        VEC_PUSH(&scratch, changes, label);
    }
    if (!changes.count)
        return error_create(PK_ERROR_USAGE, "label requires KEY=VALUE, or KEY= to remove a label");
    STORE(store);
    run_id_vec run_ids = {};
    TRY(open_selection(&store, path, "label", options, &scratch, &run_ids));
    VEC_EACH (id, run_ids)
        VEC_EACH (label, changes)
            store_set_label(&store, *id, label->key, *label->value ? label->value : nullptr);
    TRY(store_commit(&store));
    *run_count = run_ids.count;
    return nullptr;
}
