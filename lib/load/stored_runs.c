#include "stored_runs.h"

#include "append.h"
#include "editing.h"
#include "embedded_tables.h"
#include "module_names.h"
#include "shared_records.h"
#include "version_1.h"
#include "workers.h"

static constexpr struct load_plan COMPLETE_PLAN = {.dimensions = DIMENSIONS_ALL};

struct lock_policy get_lock_policy(const pk_open_options *options)
{
    return options ? (struct lock_policy){&options->listener, options->lock_timeout_seconds}
                   : (struct lock_policy){};
}

void append_labelled_runs(struct store *store, struct snapshot *snapshot, int64_t *store_ids,
                          unsigned jobs)
{
    const struct profile *profile = snapshot_get_profile(snapshot);
    store_append_runs(store, &snapshot->names, store_ids, jobs);
    VEC_EACH (label, profile->labels)
        if (store_ids[label->run] != RUN_ID_SKIP)
            store_set_label(store, store_ids[label->run], profile_get_text(profile, label->key),
                            profile_get_text(profile, label->value));
}

/* Adds the runs of `profile` under the ids that they were loaded with. */
static void append_with_same_ids(struct store *store, const struct symbolized_profile *profile,
                                 unsigned jobs)
{
    SCRATCH(scratch);
    CLEANUP(snapshot_deinit) struct snapshot snapshot = {};
    snapshot_init(&snapshot, profile, true, jobs);
    int64_t *store_ids = NEW(&scratch, int64_t, profile->profile.runs.count);
    for (uint32_t run = 0; run < profile->profile.runs.count; run++)
        store_ids[run] = profile->profile.runs.at[run].store_id;
    append_labelled_runs(store, &snapshot, store_ids, jobs);
}

void rewrite_stored_runs(struct store *store, const struct symbolized_profile *profile,
                         unsigned jobs)
{
    VEC_EACH (run, profile->profile.runs)
        store_delete_run(store, run->store_id);
    append_with_same_ids(store, profile, jobs);
}

pk_error *load_stored_profile(struct store *store, const run_id_vec *run_ids,
                              struct profile *profile)
{
    PROFILE_BUILDER(builder, COMPLETE_PLAN);
    store_load_runs(store, run_ids, (struct store_load_options){}, &builder);
    TRY(store_take_error(store));
    module_names_assign(&builder);
    builder_finish(&builder, profile);
    return nullptr;
}

/* Writes the runs of `source`, which has format version 1, to `destination`, which may be the same.
 */
static pk_error *convert_version_1(struct store *source, struct store *destination, unsigned jobs)
{
    PROFILE_BUILDER(builder, COMPLETE_PLAN);
    PROFILE(profile);
    store_load_version_1(source, &builder);
    TRY(store_take_error(source));
    builder_finish(&builder, &profile);
    if (source == destination)
        store_reset_schema(destination);
    /* The `metrics` and `modules` views retain their order, and the modules of no known run. */
    VEC_EACH (metric, profile.metrics)
        store_intern_metric(destination, &profile, metric);
    VEC_EACH (module, profile.modules)
        store_intern_module(destination, &profile, module);
    append_with_same_ids(destination, &(struct symbolized_profile){profile}, jobs);
    return store_take_error(destination);
}

pk_error *read_stored_runs(struct store *store, const run_id_vec *run_ids,
                           struct store_load_options options, struct profile_builder *builder)
{
    if (!run_ids->count)
        return store_take_error(store);
    if (store->version == STORE_VERSION) {
        store_load_runs(store, run_ids, options, builder);
        store_load_embedded_items(store, run_ids, builder);
        return store_take_error(store);
    }
    if (STORE_EXECUTE(store, "SELECT count(*) - ?1 OR max(id) + 1 - ?1 FROM run",
                      sql_integer(run_ids->count)) == 0) {
        store_load_version_1(store, builder);
        return store_take_error(store);
    }
    /* Only the current version can tell which records a part of the runs uses. */
    STORE(converted);
    TRY(store_open(&converted, store->path, STORE_MEMORY, (struct lock_policy){}));
    TRY(convert_version_1(store, &converted, 1));
    options.allows_summaries = false;
    store_load_runs(&converted, run_ids, options, builder);
    return store_take_error(&converted);
}

pk_error *open_store_for_writing(struct store *store, const char *path, enum store_mode mode,
                                 const pk_open_options *options)
{
    TRY(store_open(store, path, mode, get_lock_policy(options)));
    return store->version == STORE_VERSION
               ? nullptr
               : convert_version_1(store, store, workers_count(options ? options->jobs : 0));
}
