#include "import.h"

#include "append.h"
#include "binary_loader.h"
#include "build_change.h"
#include "editing.h"
#include "embedding.h"
#include "import_labels.h"
#include "incomplete_capture.h"
#include "late_symbols.h"
#include "listener.h"
#include "run_identity.h"
#include "statement.h"
#include "stored_runs.h"

/* A capture that has samples which the stored run lacks, but lacks some of its samples or symbols.
 */
struct deferred_run {
    const char *path;
    struct run_identity stored;
    int64_t from_ns, to_ns; /* the range that covers both */
    struct build_change change;
};

struct importer {
    const struct import_request *request;
    struct arena arena;
    struct store store;
    struct import_labels labels;
    VEC(struct deferred_run) deferred_runs;
    incomplete_run_vec incomplete_runs;
    size_t added_count;
    struct run_warning skipped, repaired;
    struct run_warning partial; /* the repaired runs that have only a time range of their capture */
    struct run_warning changed_builds, retained_builds;
    bool has_deleted_runs;
    bool ignores_build_changes; /* the explicit binaries include some that the user did not name */
};

static void importer_deinit(struct importer *importer)
{
    store_close(&importer->store);
    arena_deinit(&importer->arena);
}

struct open_request create_import_open_request(const struct import_request *request,
                                               const char *const *inputs)
{
    return (struct open_request){inputs,
                                 request->options,
                                 DIMENSIONS_ALL | DIMENSION_SAMPLE_LOGS,
                                 .rejects_corruption = true,
                                 .allows_symbols_only = path_is_file(request->store_path),
                                 .store_path = request->store_path};
}

pk_error *check_import_labels(const struct import_request *request)
{
    SCRATCH(scratch);
    return import_labels_init(&(struct import_labels){}, &scratch, request->store_path,
                              request->labels);
}

static void record_time_range(struct importer *importer, const struct run_identity *run,
                              const char *path)
{
    const bool has_start = run->from_ns > RUN_POSSIBLY_PARTIAL, has_end = run->to_ns < INT64_MAX;
    if (!has_start && !has_end)
        return;
    SCRATCH(scratch);
    run_warning_add(
        &importer->partial, &importer->arena, path,
        JOIN(&scratch, "the run now has the time range ",
             has_start ? arena_printf(&scratch, "%.15g", (double)run->from_ns / 1e9) : "", ":",
             has_end ? arena_printf(&scratch, "%.15g", (double)run->to_ns / 1e9) : "",
             ", the shortest that covers all its imports"));
}

static bool covers_range(const struct run_identity *outer, const struct run_identity *inner)
{
    return outer->from_ns <= inner->from_ns && outer->to_ns >= inner->to_ns;
}

enum run_action { ACTION_SKIP, ACTION_REPLACE, ACTION_DEFER };

static enum run_action select_action(const struct run_identity *stored,
                                     const struct run_identity *candidate)
{
    const bool has_more_samples = !covers_range(stored, candidate);
    if (covers_range(candidate, stored) && candidate->symbol_score >= stored->symbol_score)
        return has_more_samples || candidate->symbol_score > stored->symbol_score ? ACTION_REPLACE
                                                                                  : ACTION_SKIP;
    /* A run of version 1 is most likely whole. */
    return has_more_samples && stored->from_ns != RUN_POSSIBLY_PARTIAL ? ACTION_DEFER : ACTION_SKIP;
}

/* The new build replaces the stored one whatever its score, but the capture is first read again if
 * that may retain samples, or the symbols of other modules. */
static enum run_action select_build_change_action(const struct run_identity *stored,
                                                  const struct run_identity *candidate,
                                                  bool may_defer)
{
    return covers_range(candidate, stored) &&
                   (candidate->symbol_score >= stored->symbol_score || !may_defer)
               ? ACTION_REPLACE
               : ACTION_DEFER;
}

static int64_t replace_run(struct importer *importer, int64_t id)
{
    store_delete_run(&importer->store, id);
    importer->has_deleted_runs = true;
    return id;
}

/* Returns the element of `store_ids` for a run that the store has. */
static int64_t update_known_run(struct importer *importer, const struct run_identity *stored,
                                const struct run_identity *candidate, const pk_profile *handle,
                                uint32_t run, bool may_defer)
{
    SCRATCH(scratch);
    struct store *store = &importer->store;
    const char *path = profile_get_text(&handle->recorded, handle->recorded.runs.at[run].path);
    const struct build_change change =
        candidate->id < 0 && !importer->ignores_build_changes
            ? find_build_change(store, stored->id, handle, run, &importer->arena)
            : (struct build_change){};
    const enum run_action action = !change.file ? select_action(stored, candidate)
                                   : change.is_rebuilt_in_place
                                       ? ACTION_SKIP
                                       : select_build_change_action(stored, candidate, may_defer);
    if (change.is_rebuilt_in_place)
        run_warning_add(&importer->retained_builds, &importer->arena, path,
                        JOIN(&scratch, "the run retains its symbols, since ", change.file,
                             " was rebuilt after the capture was written. To replace them, "
                             "name a copy of the binary at another path"));
    if (action == ACTION_REPLACE) {
        if (change.file)
            run_warning_add(&importer->changed_builds, &importer->arena, path,
                            JOIN(&scratch, "replaced the run's symbols from ", change.stored_file,
                                 " with those of another build, ", change.file));
        else
            run_warning_add(&importer->repaired, &importer->arena, path, "");
        record_time_range(importer, candidate, path);
        return replace_run(importer, stored->id);
    }
    if (candidate->id < 0)
        store_set_capture_location(store, stored->id, candidate);
    if (action == ACTION_SKIP)
        run_warning_add(&importer->skipped, &importer->arena, path, "");
    else if (may_defer && candidate->id < 0)
        VEC_PUSH(&importer->arena, importer->deferred_runs,
                 {arena_strdup(&importer->arena, path), *stored,
                  MIN(stored->from_ns, candidate->from_ns), MAX(stored->to_ns, candidate->to_ns),
                  change});
    else
        listener_warn(
            &importer->request->options->listener,
            "%s: the store has only a part of this run, and replacing it would lose samples "
            "or symbols. Import the whole capture with its binaries",
            path);
    return RUN_ID_SKIP;
}

/* Returns the element of `store_ids` for a run that the store lacks, or has only truncated. */
static int64_t assign_new_run(struct importer *importer, const struct run_identity *candidate,
                              const char *path)
{
    const int64_t id = candidate->id < 0
                           ? find_incomplete_run(&importer->incomplete_runs, candidate->real_path)
                           : -1;
    if (id < 0) {
        importer->added_count++;
        return RUN_ID_NEXT;
    }
    VEC_EACH (run, importer->incomplete_runs)
        if (run->id == id)
            run->fingerprint = "";
    run_warning_add(&importer->repaired, &importer->arena, path, "");
    return replace_run(importer, id);
}

static pk_error *add_runs(struct importer *importer, pk_profile *handle, bool may_defer)
{
    SCRATCH(scratch);
    struct snapshot *snapshot;
    TRY(profile_handle_get_snapshot(handle, SNAPSHOT_LINES, &snapshot));
    const struct profile *profile = snapshot_get_profile(snapshot);
    const uint32_t run_count = profile->runs.count;
    run_identity_vec candidates = {}, known = {};
    number_map mtimes = {}, first_runs = {};
    for (uint32_t run = 0; run < run_count; run++) {
        struct run_identity identity = get_run_identity(profile, &profile->runs.at[run]);
        identity.symbol_score = compute_symbol_score(profile, run);
        VEC_PUSH(&scratch, candidates, identity);
        if (!++*map_slot(&scratch, &mtimes, (uint64_t)identity.mtime_ns))
            store_find_runs_by_mtime(&importer->store, identity.mtime_ns, &importer->arena, &known);
    }
    uint32_t *matches = NEW(&scratch, uint32_t, run_count);
    int64_t *store_ids = NEW(&scratch, int64_t, run_count);
    bool *is_duplicate = NEW(&scratch, bool, run_count);
    match_run_identities(&known, &candidates, matches);
    for (uint32_t run = 0; run < run_count; run++) {
        const char *path = profile_get_text(profile, profile->runs.at[run].path);
        is_duplicate[run] =
            ++*map_slot(&scratch, &first_runs, hash_run_identity(&candidates.at[run]));
        if (is_duplicate[run])
            run_warning_add(&importer->skipped, &importer->arena, path, "");
        store_ids[run] = is_duplicate[run] ? RUN_ID_SKIP
                         : matches[run] >= known.count
                             ? assign_new_run(importer, &candidates.at[run], path)
                             : update_known_run(importer, &known.at[matches[run]],
                                                &candidates.at[run], handle, run, may_defer);
    }
    store_append_runs(&importer->store, &snapshot->names, store_ids, handle->jobs);
    for (uint32_t run = 0; run < run_count; run++)
        if (!is_duplicate[run]) {
            store_ids[run] =
                matches[run] >= known.count ? store_ids[run] : known.at[matches[run]].id;
            import_labels_apply(&importer->labels, &importer->store, profile, run, store_ids[run],
                                matches[run] < known.count);
        }
    TRY(embed_imported_runs(&importer->store, handle, store_ids,
                            importer->request->options->embed));
    TRY(symbolizer_check_binaries(&handle->symbolizer));
    return store_take_error(&importer->store);
}

/* Reads the capture again, over the combined time range, and with the stored run's binaries too. */
static pk_error *complete_deferred_run(struct importer *importer, const struct deferred_run *run,
                                       const pk_profile *original)
{
    SCRATCH(scratch);
    string_vec inputs = {};
    VEC_PUSH(&scratch, inputs, run->path);
    VEC_EACH (module, original->bound.profile.modules)
        if (is_binary_file(profile_get_text(&original->bound.profile, module->file)))
            VEC_PUSH(&scratch, inputs, profile_get_text(&original->bound.profile, module->file));
    QUERY(
        row, &importer->store,
        "SELECT DISTINCT m.file FROM run_module u JOIN module m ON m.id = u.module WHERE u.run = ?",
        sql_integer(run->stored.id));
    while (query_next(&row)) {
        const char *file = arena_strdup(&scratch, query_read_text(&row));
        if (is_binary_file(file) &&
            !(run->change.file && strcmp(file, run->change.stored_file) == 0))
            VEC_PUSH(&scratch, inputs, file);
    }
    VEC_PUSH(&scratch, inputs, nullptr);
    pk_open_options options = *importer->request->options;
    options.has_time_range = run->from_ns > RUN_POSSIBLY_PARTIAL || run->to_ns < INT64_MAX;
    options.from_seconds = (double)run->from_ns / 1e9;
    options.to_seconds = (double)run->to_ns / 1e9;
    struct import_request request = *importer->request;
    request.options = &options;
    const struct open_request open_request = create_import_open_request(&request, inputs.at);
    PROFILE_HANDLE(handle);
    TRY(profile_handle_open(&open_request, &handle));
    importer->ignores_build_changes = !run->change.file;
    return add_runs(importer, handle, false);
}

static void report_warnings(const struct importer *importer)
{
    const pk_listener *listener = &importer->request->options->listener;
    static const char *const suffixes[2][2] = {
        {"", ", except for the embedded content"},
        {", except for the labels", ", except for the labels and the embedded content"}};
    run_warning_report_known(&importer->skipped, listener, "skipped",
                             suffixes[importer->labels.options.count || importer->labels.has_merged]
                                     [importer->request->options->embed]);
    run_warning_report_known(&importer->repaired, listener, "updated",
                             " with fewer samples or symbols");
    run_warning_report_detail(&importer->changed_builds, listener, "run");
    run_warning_report_detail(&importer->retained_builds, listener, "run");
    run_warning_report_detail(&importer->partial, listener, "partial run");
    run_warning_report_detail(&importer->labels.conflicts, listener, "label conflict");
}

pk_error *import_profile(const struct import_request *request, pk_profile *handle,
                         pk_merge_result *result)
{
    STEP_GUARD(handle->step_listener, PK_STEP_IMPORT);
    CLEANUP(importer_deinit) struct importer importer = {request};
    struct store *store = &importer.store;
    struct run_selector selector;
    TRY(run_selector_init(&selector, &importer.arena, request->options->where,
                          request->options->runs));
    TRY(import_labels_init(&importer.labels, &importer.arena, request->store_path,
                           request->labels));
    TRY(open_store_for_writing(store, request->store_path, STORE_CREATE, request->options));
    importer.incomplete_runs = list_incomplete_runs(store, &importer.arena);
    TRY(add_runs(&importer, handle, true));
    for (uint32_t i = 0; i < importer.deferred_runs.count; i++)
        TRY(complete_deferred_run(&importer, &importer.deferred_runs.at[i], handle));
    /* The binaries that accompany a skipped sum or conversion are not meant for every stored run.
     */
    const bool has_only_binaries = !handle->recorded.runs.count && !handle->skipped_input_count;
    size_t resolved_count = 0;
    if (has_only_binaries || handle->recorded.runs.count)
        TRY(resolve_stored_runs(store, handle, &selector, &importer.has_deleted_runs,
                                &resolved_count));
    if (request->options->embed && has_only_binaries)
        TRY(embed_stored_runs(store, handle, &selector));
    if (importer.has_deleted_runs)
        store_delete_unused_rows(store);
    TRY(symbolizer_check_binaries(&handle->symbolizer));
    report_warnings(&importer);
    TRY(store_commit(store));
    *result = (pk_merge_result){
        importer.added_count + importer.repaired.count + importer.changed_builds.count,
        handle->skipped_input_count + importer.skipped.count, resolved_count};
    return nullptr;
}
