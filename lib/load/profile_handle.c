#include "profile_handle.h"

#include "calls_metric.h"
#include "loader.h"
#include "lock.h"
#include "stored_runs.h"
#include "unwind.h"
#include "workers.h"

static pk_error *configure_symbolizer(pk_profile *handle, const struct input_list *inputs,
                                      const pk_open_options *options)
{
    struct symbolizer *symbolizer = &handle->symbolizer;
    symbolizer->binaries.jobs = handle->jobs;
    symbolizer->options = (struct match_options){.allow_mismatch = options->trust_symbols,
                                                 .has_load_address = options->has_load_address,
                                                 .load_address = options->load_address};
    if (options->debuginfod)
        TRY(debuginfod_session_open(&symbolizer->binaries.debuginfod, options));
    VEC_EACH (binary, inputs->binaries) {
        if (binary->is_named)
            TRY(binary_index_add_search_path(&symbolizer->binaries, binary->path));
        else
            binary_index_add_file(&symbolizer->binaries, binary->path);
    }
    for (const char *const *path = options->symbols; path && *path; path++)
        TRY(error_prefix(binary_index_add_search_path(&symbolizer->binaries, *path), "--symbols"));
    return nullptr;
}

static struct function_bounds find_function_bounds(void *symbolizer, const struct profile *partial,
                                                   uint32_t module, struct arena *arena)
{
    return symbolizer_find_function_bounds(symbolizer, partial, module, arena);
}

static enum addressing get_offset_addressing(pk_offsets offsets)
{
    return offsets == PK_OFFSETS_FILE      ? ADDRESS_FILE_OFFSET
           : offsets == PK_OFFSETS_SEGMENT ? ADDRESS_SEGMENT_OFFSET
                                           : ADDRESS_NONE;
}

static pk_error *load_inputs(pk_profile *handle, const struct input_list *inputs,
                             const struct open_request *request, const pk_open_options *options,
                             const struct run_selector *selector)
{
    CLEANUP(unwind_tables_deinit) struct unwind_tables tables = {.symbolizer = &handle->symbolizer};
    const struct unwinder unwinder = unwinder_create(&tables);
    struct loader_options loader_options = {
        .plan = load_plan_create(options, request->extra_dimensions),
        .read = {.maps_path = options->maps,
                 .offsets = get_offset_addressing(options->offsets),
                 .time_column = options->time_column,
                 .counter_offset_ns = round_saturating(options->counter_offset_seconds * 1e9),
                 .has_several_binaries = inputs->binaries.count > 1,
                 .jobs = handle->jobs,
                 .unwinder = &unwinder},
        .selector = selector,
        .symbolizer = &handle->symbolizer,
        .rejects_corruption = request->rejects_corruption,
        .keep_going = options->keep_going,
        .lock_policy = {&handle->listener, options->lock_timeout_seconds},
        .listener = &handle->listener};
    loader_options.plan.run_metric = request->run_metric;
    /* Only stores can be read a second time, should their summaries not suffice. */
    handle->may_have_summaries &= !load_plan_retains(&loader_options.plan, DIMENSION_CALLERS);
    VEC_EACH (input, inputs->captures)
        handle->may_have_summaries &= input->kind == INPUT_STORE;
    loader_options.allows_summaries = handle->may_have_summaries;
    /* Only a single capture's modules retain their ids in the merged profile. */
    if (inputs->captures.count == 1 &&
        !load_plan_retains(&loader_options.plan, DIMENSION_RAW_ADDRESSES)) {
        loader_options.read.find_function_bounds = find_function_bounds;
        loader_options.read.context = &handle->symbolizer;
    }
    TRY(load_profile(&loader_options, &inputs->captures, &handle->recorded,
                     &handle->skipped_input_count));
    return handle->recorded.runs.count || !inputs->captures.count
               ? nullptr
               : run_selector_explain_no_match(selector);
}

static bool run_lacks_timestamps(const struct run *run, const void *)
{
    return run->flags & RUN_LACKS_TIMESTAMPS;
}

static pk_error *check_timestamps(const struct profile *profile)
{
    SCRATCH(scratch);
    uint32_t count;
    const char *runs = profile_list_runs(profile, run_lacks_timestamps, nullptr, &scratch, &count);
    return !count
               ? nullptr
               : error_create(PK_ERROR_MISMATCH,
                              "--time requires sample timestamps, but %s %s none. perf and gator "
                              "captures have them",
                              runs, count == 1 ? "has" : "have");
}

static void record_input_files(pk_profile *handle, const struct input_list *inputs,
                               const pk_open_options *options)
{
    file_set_merge(&handle->input_files, &handle->arena, &inputs->files);
    file_set_add_path(&handle->input_files, &handle->arena, options->maps);
    for (const char *const *path = options->symbols; path && *path; path++)
        if (path_is_file(*path))
            file_set_add_path(&handle->input_files, &handle->arena, *path);
}

static pk_profile *create_handle(const pk_open_options *options)
{
    SCRATCH(arena);
    pk_profile *handle = NEW(&arena, pk_profile, 1);
    handle->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    handle->listener = options->listener;
    handle->step_listener = get_step_listener(options);
    handle->jobs = workers_count(options->jobs);
    handle->demangling = options->demangling;
    handle->objdump = options->objdump ? arena_strdup(&arena, options->objdump) : nullptr;
    for (const char *const *path = options->sources; path && *path; path++)
        VEC_PUSH(&arena, handle->source_directories, arena_strdup(&arena, *path));
    arena_adopt(&handle->arena, &arena);
    return handle;
}

static pk_error *open_inputs(const struct open_request *request, bool allows_summaries,
                             pk_profile **result)
{
    static const pk_open_options default_options = {};
    const pk_open_options *options = request->options ? request->options : &default_options;
    pk_profile *handle = *result = create_handle(options);
    STEP_GUARD(handle->step_listener, PK_STEP_READ);
    handle->may_have_summaries = allows_summaries;
    bool has_names = request->inputs && *request->inputs;
    bool has_symbols = options->symbols && *options->symbols;
    SCRATCH(scratch);
    struct run_selector selector;
    TRY(run_selector_init(&selector, &scratch, options->where, options->runs));
    INPUT_LIST(inputs);
    TRY(input_list_init(&inputs, request->inputs,
                        &(struct discovery_options){
                            request->store_path ? request->store_path : options->output,
                            request->allows_symbols_only && (has_symbols || has_names),
                            handle->jobs, &handle->listener, request->retains_named_inputs,
                            .selector = &selector, .destination_store_path = request->store_path,
                            .lock_policy = {&handle->listener, options->lock_timeout_seconds}}));
    record_input_files(handle, &inputs, options);
    TRY(check_output_spares_set(options->output, &handle->input_files));
    TRY(configure_symbolizer(handle, &inputs, options));
    TRY(load_inputs(handle, &inputs, request, options, &selector));
    handle->skipped_input_count += inputs.stored_duplicate_count;
    if (!handle->recorded.runs.count &&
        (inputs.captures.count || !request->allows_symbols_only ||
         !(has_symbols || inputs.binaries.count || inputs.stored_duplicate_count)))
        return error_create(PK_ERROR_MISMATCH, "%s: there are no runs: no capture was found there",
                            has_names ? *request->inputs : ".");
    TRY(check_timestamps(&handle->recorded));
    STEP_GUARD(handle->step_listener, PK_STEP_SYMBOLS);
    SCOPED_ERROR(error) = symbolizer_bind(&handle->symbolizer, &handle->recorded,
                                          !request->allows_binary_mismatch, &handle->bound);
    TRY(symbolizer_check_binaries(&handle->symbolizer));
    return error_take(&error);
}

pk_error *profile_handle_open(const struct open_request *request, pk_profile **handle)
{
    SCOPED_ERROR(error) = open_inputs(request, true, handle);
    /* Summaries lack the addresses that a binary would be checked against, and would resolve. */
    if (!(*handle)->may_have_summaries || !(*handle)->recorded.runs.count ||
        (!error && !has_open_binaries(&(*handle)->bound)))
        return error_take(&error);
    profile_handle_destroy(*handle);
    *handle = nullptr;
    return open_inputs(request, false, handle);
}

void profile_handle_destroy(pk_profile *handle)
{
    if (!handle)
        return;
    for (unsigned flags = 0; flags < SNAPSHOT_VARIANT_COUNT; flags++)
        snapshot_deinit(&handle->snapshots[flags]);
    profile_deinit(&handle->rebound.profile);
    profile_deinit(&handle->bound.profile);
    profile_deinit(&handle->recorded);
    symbolizer_deinit(&handle->symbolizer);
    struct arena arena = handle->arena;
    arena_deinit(&arena);
}

const struct symbolized_profile *profile_handle_open_binaries(pk_profile *handle)
{
    if (!has_unopened_binaries(&handle->bound))
        return &handle->bound;
    if (!handle->rebound.profile.base)
        symbolizer_rebind(&handle->symbolizer, &handle->bound, &handle->rebound);
    return &handle->rebound;
}

static struct snapshot *get_cached_snapshot(pk_profile *handle, unsigned flags)
{
    struct snapshot *snapshot = &handle->snapshots[flags];
    if (snapshot->names.demangled)
        return snapshot;
    STEP_GUARD(handle->step_listener, PK_STEP_SYMBOLS);
    snapshot_deinit(snapshot); /* an earlier attempt may have run out of memory */
    if (flags & SNAPSHOT_CALLS_METRIC)
        snapshot_init_with_calls(
            snapshot, get_cached_snapshot(handle, flags & ~(unsigned)SNAPSHOT_CALLS_METRIC));
    else
        snapshot_init(snapshot,
                      flags & SNAPSHOT_BINARIES ? profile_handle_open_binaries(handle)
                                                : &handle->bound,
                      flags & SNAPSHOT_LINES, handle->jobs);
    snapshot->names.style = handle->demangling;
    return snapshot;
}

pk_error *profile_handle_get_snapshot(pk_profile *handle, unsigned flags,
                                      struct snapshot **snapshot)
{
    if (!has_unopened_binaries(&handle->bound))
        flags &= ~(unsigned)SNAPSHOT_BINARIES;
    if (!profile_can_derive_calls_metric(&handle->recorded))
        flags &= ~(unsigned)SNAPSHOT_CALLS_METRIC;
    LOCK_GUARD(&handle->lock);
    *snapshot = get_cached_snapshot(handle, flags);
    return symbolizer_check_binaries(&handle->symbolizer);
}

pk_error *profile_handle_prepare_cost_query(pk_profile *handle, const pk_query *query,
                                            unsigned extra_dimensions, unsigned extra_flags,
                                            struct snapshot **snapshot)
{
    unsigned dimensions = query_get_dimensions(query) | extra_dimensions;
    /* Without stacks, a stack filter follows each run's own arcs. */
    if ((dimensions & DIMENSION_RUN_SAMPLES) && query_has_stack_filter(query) &&
        get_arc_classes(&handle->recorded))
        dimensions |= DIMENSION_RUN_ARCS;
    TRY(load_plan_check(&handle->recorded.plan, dimensions));
    return profile_handle_get_snapshot(
        handle,
        extra_flags | (query_needs_lines(query) ? SNAPSHOT_LINES : 0U) |
            (query_selects_calls(query) ? SNAPSHOT_CALLS_METRIC : 0U),
        snapshot);
}

pk_error *profile_handle_prepare_query(pk_profile *handle, const pk_query *query,
                                       unsigned extra_dimensions, unsigned extra_flags,
                                       struct snapshot **snapshot)
{
    return profile_handle_prepare_cost_query(handle, query, extra_dimensions | DIMENSION_CALLERS,
                                             extra_flags, snapshot);
}
