#include "load.h"

#include "run_scan.h"
#include "run_sum.h"
#include "saturation.h"
#include "value_reader.h"

/* A dictionary of the selected runs. */
struct dictionary_use {
    struct dictionary dictionary;
    bool has_splits, is_read;
    run_id_vec run_ids; /* of the selected runs that need its records */
    uint32_t sum_run;   /* the builder's run that got the values of all its runs, or NONE */
};

struct run_loader {
    struct shared_reader shared;
    number_map dictionary_indexes;
    VEC(struct dictionary_use) dictionaries;
    uint32_t *run_dictionaries; /* by selected run: its index in `dictionaries` */
    bool *is_summarized;        /* by selected run */
    stored_metric_vec metrics;  /* of the current run */
    number_map function_samples;
    struct run_scan runs, labels, metadata, diagnostics, modules;
};

static void start_scans(struct run_loader *loader)
{
    struct store *store = loader->shared.store;
    loader->runs = run_scan_start(
        store,
        RUN_SCAN_SQL(
            "path, format, real_path, writer, content_hash, device, inode, mtime_ns, start_ns, "
            "duration_ns, period_ns, from_ns, to_ns, default_metric, inclusive_method, flags",
            "run", "id"));
    loader->labels = run_scan_start(store, RUN_SCAN_SQL("key, value", "label", "run"));
    loader->metadata = run_scan_start(store, RUN_SCAN_SQL("key, value", "fact", "run"));
    loader->diagnostics =
        run_scan_start(store, RUN_SCAN_SQL("severity, text", "diagnostic", "run"));
    loader->modules = run_scan_start(
        store, RUN_SCAN_SQL("module, address IS NOT NULL, address", "run_module", "run"));
}

static void run_loader_deinit(struct run_loader *loader)
{
    struct run_scan *scans[] = {&loader->runs, &loader->labels, &loader->metadata,
                                &loader->diagnostics, &loader->modules};
    for (size_t i = 0; i < ARRAY_SIZE(scans); i++)
        run_scan_end(scans[i]);
    arena_deinit(&loader->shared.arena);
}

static uint32_t get_dictionary_index(struct run_loader *loader, int64_t id)
{
    struct arena *arena = &loader->shared.arena;
    uint32_t *index = map_slot(arena, &loader->dictionary_indexes, (uint64_t)id);
    if (*index != NONE)
        return *index;
    struct dictionary_use use = {dictionary_open(loader->shared.store, id), .sum_run = NONE};
    const struct id_table *stacks = &use.dictionary.stacks;
    use.has_splits =
        STORE_EXECUTE(loader->shared.store,
                      "SELECT 1 FROM split WHERE bin_stack >= ? AND bin_stack < ? LIMIT 1",
                      sql_integer(stacks->first), sql_integer(stacks->first + stacks->count)) == 1;
    VEC_PUSH(arena, loader->dictionaries, use);
    return *index = loader->dictionaries.count - 1;
}

/* Function costs add up to those of the merged runs only if they come from stacks or have no
 * totals. They must also be integers that are not negative. */
static bool can_summarize(struct run_loader *loader, int64_t run_id, int64_t method, int64_t flags,
                          const struct dictionary_use *use)
{
    if ((method != INCLUSIVE_NONE && method != INCLUSIVE_STACKS) || (flags & RUN_COUNTS_CALLS) ||
        use->has_splits)
        return false;
    /* An image may have any of the unresolved addresses of an address space. */
    if (method == INCLUSIVE_NONE &&
        STORE_EXECUTE(loader->shared.store,
                      "SELECT 1 FROM run_module u JOIN module m ON m.id = u.module "
                      "WHERE u.run = ? AND m.binary_id IS NULL AND m.flags & ?",
                      sql_integer(run_id), sql_integer(MODULE_IS_ADDRESS_SPACE)) == 1)
        return false;
    return STORE_EXECUTE(loader->shared.store,
                         "SELECT 1 FROM run_metric WHERE run = ? AND total < magnitude",
                         sql_integer(run_id)) != 1;
}

static void assign_dictionaries(struct run_loader *loader, const run_id_vec *run_ids,
                                bool allows_summaries)
{
    struct store *store = loader->shared.store;
    struct arena *arena = &loader->shared.arena;
    loader->run_dictionaries = NEW(arena, uint32_t, run_ids->count);
    loader->is_summarized = NEW(arena, bool, run_ids->count);
    QUERY(row, store, "SELECT dictionary, inclusive_method, flags, from_ns FROM run WHERE id >= ?",
          sql_integer(0));
    for (uint32_t i = 0; i < run_ids->count; i++) {
        if (!i || run_ids->at[i] != run_ids->at[i - 1] + 1)
            query_restart(&row, run_ids->at[i]);
        if (!query_next(&row)) {
            store_fail_corrupt(store, "run");
            return;
        }
        loader->run_dictionaries[i] = get_dictionary_index(loader, query_read_integer(&row));
        struct dictionary_use *use = &loader->dictionaries.at[loader->run_dictionaries[i]];
        const int64_t method = query_read_integer(&row), flags = query_read_integer(&row);
        if (query_read_integer(&row) == RUN_POSSIBLY_PARTIAL)
            *map_slot(arena, &loader->shared.version_1_dictionaries, (uint64_t)use->dictionary.id) =
                0;
        loader->is_summarized[i] =
            allows_summaries && can_summarize(loader, run_ids->at[i], method, flags, use);
        if (!loader->is_summarized[i])
            VEC_PUSH(arena, use->run_ids, run_ids->at[i]);
    }
}

/* Fills `ambiguous_module_names`, which determines the functions that dictionaries can share. */
static void preload_modules(struct run_loader *loader, const run_id_vec *run_ids)
{
    for (uint32_t first = 0, last = 0; first < run_ids->count; first = ++last) {
        while (last + 1 < run_ids->count && run_ids->at[last + 1] == run_ids->at[last] + 1)
            last++;
        QUERY(row, loader->shared.store,
              "SELECT id FROM module WHERE id IN (SELECT module FROM run_module WHERE run BETWEEN "
              "? AND ?)",
              sql_integer(run_ids->at[first]), sql_integer(run_ids->at[last]));
        while (query_next(&row))
            shared_reader_get_module(&loader->shared, query_read_integer(&row));
    }
}

static void read_dictionary(struct run_loader *loader, struct dictionary_use *use)
{
    if (use->is_read)
        return;
    use->is_read = true;
    dictionary_allocate(&use->dictionary, &loader->shared.arena);
    if (use->run_ids.count == use->dictionary.run_count)
        dictionary_mark_all(&use->dictionary);
    else
        VEC_EACH (id, use->run_ids)
            mark_run_records(loader->shared.store, *id, &use->dictionary);
    dictionary_read(&use->dictionary, &loader->shared);
}

static void begin_run(struct run_loader *loader, int64_t id, bool is_summarized,
                      bool checks_metrics)
{
    struct profile_builder *builder = loader->shared.builder;
    struct query *row = &loader->runs.row;
    if (!run_scan_next(&loader->runs, id)) {
        store_fail_corrupt(loader->shared.store, "run");
        return;
    }
    const char *path = query_read_text(row);
    builder_begin_run(builder, path, query_read_text(row));
    struct run *run = builder_get_run(builder);
    run->store_id = id;
    run->real_path = query_read_string(row, builder);
    run->writer = query_read_string(row, builder);
    run->content_hash = (uint64_t)query_read_integer(row);
    run->device = (uint64_t)query_read_integer(row);
    run->inode = (uint64_t)query_read_integer(row);
    run->mtime_ns = query_read_integer(row);
    run->start_ns = query_read_integer(row);
    run->duration_ns = query_read_integer(row);
    run->period_ns = query_read_integer(row);
    run->from_ns = query_read_optional(row, INT64_MIN);
    run->to_ns = query_read_optional(row, INT64_MAX);
    const int64_t default_metric = query_read_optional(row, -1);
    if (default_metric >= 0)
        run->default_metric = shared_reader_get_metric(&loader->shared, default_metric);
    if (query_read_integer(row) == INCLUSIVE_STACKS && is_summarized)
        run->inclusive_method = INCLUSIVE_STACKS;
    run->flags = query_read_u32(row) &
                 (RUN_IS_SUM | RUN_COUNTS_CALLS | RUN_HAS_STACK_COPIES | RUN_IS_RESOLVED_LATE);
    if (checks_metrics && default_metric >= 0 &&
        !stored_metrics_contain(&loader->metrics, default_metric))
        store_fail_corrupt(loader->shared.store, "run_metric");
}

static void read_run_attributes(struct run_loader *loader, int64_t id)
{
    struct profile_builder *builder = loader->shared.builder;
    while (run_scan_next(&loader->labels, id)) {
        const char *key = query_read_text(&loader->labels.row);
        builder_add_label(builder, key, query_read_text(&loader->labels.row));
    }
    while (run_scan_next(&loader->metadata, id)) {
        const char *key = query_read_text(&loader->metadata.row);
        builder_add_metadata(builder, key, "%s", query_read_text(&loader->metadata.row));
    }
    while (run_scan_next(&loader->diagnostics, id)) {
        enum severity severity =
            query_read_code(&loader->diagnostics.row, "diagnostic", SEVERITY_CORRUPTION);
        VEC_PUSH(&builder->profile.arena, builder->profile.diagnostics,
                 {query_read_string(&loader->diagnostics.row, builder), severity,
                  builder->profile.runs.count - 1, NONE});
    }
}

static void read_run_modules(struct run_loader *loader, int64_t id, bool is_summarized)
{
    struct profile_builder *builder = loader->shared.builder;
    struct query *row = &loader->modules.row;
    while (run_scan_next(&loader->modules, id)) {
        uint32_t module = shared_reader_get_module(&loader->shared, query_read_integer(row));
        if (module == NONE)
            return;
        builder_use_module(builder, module);
        /* One address lets the symbolizer find out whether it could now resolve the module. */
        if (query_read_integer(row) && is_summarized &&
            !builder->profile.modules.at[module].binary_id)
            builder_intern_address(builder, module, (uint64_t)query_read_integer(row),
                                   LOCATION_CODE);
    }
}

static void read_timeline(struct run_loader *loader, int64_t id)
{
    struct store *store = loader->shared.store;
    struct profile *profile = &loader->shared.builder->profile;
    QUERY(counter, store,
          "SELECT name, unit, kind, cpu, tid, start_ns, is_estimate, id FROM counter WHERE run = ?",
          sql_integer(id));
    while (query_next(&counter)) {
        query_read_counter(&counter, loader->shared.builder);
        struct counter *series = VEC_MUTABLE(profile->counters) + profile->counters.count - 1;
        series->is_estimate = query_read_integer(&counter);
        QUERY(point, store, "SELECT time_ns, value FROM counter_point WHERE counter = ?",
              sql_integer(query_read_integer(&counter)));
        while (query_next(&point)) {
            int64_t time_ns = query_read_integer(&point);
            VEC_PUSH(&profile->arena, series->points, {time_ns, query_read_real(&point)});
        }
    }
    QUERY(marker, store,
          "SELECT tid, time_ns, duration_ns, channel, text FROM marker WHERE run = ?",
          sql_integer(id));
    while (query_next(&marker))
        query_read_marker(&marker, loader->shared.builder);
}

/* A time range filters entries, and a sampling period derives one metric's from another's. */
static void mark_omitted_entries(struct run_loader *loader)
{
    struct profile_builder *builder = loader->shared.builder;
    const struct load_plan *plan = &builder->profile.plan;
    if (!plan->run_metric || plan->has_time_range || plan->period_ns)
        return;
    const uint32_t retained = *plan->run_metric
                                  ? profile_find_metric(&builder->profile, plan->run_metric)
                                  : builder_get_run(builder)->default_metric;
    /* It marks the runs in which the retained metric is a lower bound. */
    const uint32_t saturated = profile_find_metric(&builder->profile, METRIC_SATURATED);
    VEC_EACH (metric, loader->metrics)
        metric->omits_entries =
            metric->metric != retained && (saturated == NONE || metric->metric != saturated);
}

static bool can_read_sum(struct run_loader *loader, const struct dictionary_use *use)
{
    const struct load_plan *plan = &loader->shared.builder->profile.plan;
    return use->run_ids.count == use->dictionary.run_count && !plan->has_time_range &&
           (plan->dimensions & (DIMENSION_STACKS | DIMENSION_RUN_SAMPLES | DIMENSION_RUN_ARCS)) ==
               DIMENSION_STACKS &&
           STORE_EXECUTE(loader->shared.store, "SELECT 1 FROM run_metric WHERE run = ?",
                         sql_integer(get_sum_run_id(use->dictionary.id))) == 1;
}

static void read_run(struct run_loader *loader, int64_t id, struct dictionary_use *use,
                     bool is_summarized)
{
    struct profile_builder *builder = loader->shared.builder;
    const bool reads_sum = !is_summarized && !use->is_read && can_read_sum(loader, use);
    const int64_t values_id = reads_sum ? get_sum_run_id(use->dictionary.id) : id;
    const uint32_t sum_run = use->sum_run;
    if (reads_sum)
        use->sum_run = builder->profile.runs.count;
    if (sum_run == NONE)
        read_run_metrics(&loader->shared, values_id, &loader->metrics);
    begin_run(loader, id, is_summarized, sum_run == NONE);
    if (loader->shared.store->error)
        return;
    mark_omitted_entries(loader);
    read_run_attributes(loader, id);
    read_run_modules(loader, id, is_summarized);
    if (is_summarized) {
        read_run_function_costs(&loader->shared, id, &loader->metrics, use->dictionary.id,
                                &loader->function_samples);
    } else if (builder_retains(builder, DIMENSION_STACKS) && sum_run == NONE) {
        read_dictionary(loader, use);
        read_run_values(&loader->shared, values_id, &loader->metrics, &use->dictionary);
    }
    if (builder_retains(builder, DIMENSION_COUNTERS))
        read_timeline(loader, id);
    builder_get_run(builder)->flags &= ~(unsigned)RUN_COUNTS_CALLS;
    if (sum_run != NONE) {
        struct run *run = builder_get_run(builder);
        run->inclusive_method = builder->profile.runs.at[sum_run].inclusive_method;
        run->flags |= builder->profile.runs.at[sum_run].flags & RUN_DERIVED_FLAGS;
    } else if (!loader->shared.store->error) {
        builder_end_run(builder);
    }
}

static void read_module_diagnostics(struct run_loader *loader, int64_t dictionary_id)
{
    struct profile_builder *builder = loader->shared.builder;
    QUERY(row, loader->shared.store,
          "SELECT module, severity, text FROM module_diagnostic WHERE dictionary = ?",
          sql_integer(dictionary_id));
    while (query_next(&row)) {
        uint32_t module = map_get(&loader->shared.modules, (uint64_t)query_read_integer(&row));
        enum severity severity = query_read_code(&row, "module_diagnostic", SEVERITY_CORRUPTION);
        if (module != NONE)
            VEC_PUSH(&builder->profile.arena, builder->profile.diagnostics,
                     {query_read_string(&row, builder), severity, NONE, module});
    }
}

/* `remove` reads and rewrites the remaining runs of a dictionary, so it fails if it does not select
 * each corrupt one. This adds their ids to the store's error, which occurred in run `run_id`. */
static void advise_removal(struct store *store, int64_t run_id, int64_t dictionary_id)
{
    enum { LISTED_RUN_COUNT_MAX = 20 };
    if (pk_error_get_kind(store->error) != PK_ERROR_FORMAT)
        return;
    SCOPED_ERROR(error) = error_take(&store->error);
    SCRATCH(scratch);
    const char *selection = "";
    uint32_t count = 0;
    QUERY(row, store, "SELECT id FROM run WHERE dictionary = ? AND id != ? ORDER BY id",
          sql_integer(dictionary_id), sql_integer(run_id));
    while (count++ < LISTED_RUN_COUNT_MAX && query_next(&row))
        selection =
            arena_printf(&scratch, "%s --run %" PRId64, selection, query_read_integer(&row));
    if (count > LISTED_RUN_COUNT_MAX && query_next(&row))
        selection = arena_printf(
            &scratch, "%s, and the rest of 'SELECT id FROM run WHERE dictionary = %" PRId64 "'",
            selection, dictionary_id);
    error_release(&store->error);
    store->error =
        error_advise(error_take(&error), "Reading failed at --run %" PRId64 "%s%s", run_id,
                     *selection ? ". Runs that share its records may be affected too, and one "
                                  "'profkit remove' must select all that are:"
                                : "",
                     selection);
}

void store_load_runs(struct store *store, const run_id_vec *run_ids,
                     struct store_load_options options, struct profile_builder *builder)
{
    CLEANUP(run_loader_deinit)
    struct run_loader loader = {{store, builder, options.has_other_inputs}};
    start_scans(&loader);
    assign_dictionaries(&loader, run_ids,
                        options.allows_summaries && !builder_retains(builder, DIMENSION_CALLERS));
    if (loader.dictionaries.count > 1)
        preload_modules(&loader, run_ids);
    for (uint32_t i = 0; i < run_ids->count && !store->error; i++) {
        struct dictionary_use *use = &loader.dictionaries.at[loader.run_dictionaries[i]];
        read_run(&loader, run_ids->at[i], use, loader.is_summarized[i]);
        if (store->error)
            advise_removal(store, run_ids->at[i], use->dictionary.id);
    }
    VEC_EACH (use, loader.dictionaries)
        read_module_diagnostics(&loader, use->dictionary.id);
}
