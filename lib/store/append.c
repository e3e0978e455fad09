#include "append.h"

#include "run_encoder.h"
#include "run_partition.h"
#include "run_range.h"
#include "run_sum.h"
#include "sort.h"
#include "step_progress.h"
#include "workers.h"

/* Large enough to amortize starting a thread; bounds the memory of the encoded rows. */
enum { BATCH_COST_ROW_COUNT = 1 << 14 };

struct appender {
    struct store *store;
    const struct profile *profile;
    int64_t *store_ids;
    unsigned jobs;
    struct arena arena;
    struct dictionary_writer *dictionary;
    int64_t *metric_ids;       /* by metric; 0 until it is interned */
    struct groups diagnostics; /* by run */
    struct inserter run_rows, metadata_rows, diagnostic_rows, module_rows, metric_rows, cost_rows,
        point_rows, marker_rows, block_rows[BLOCK_CALL_COSTS + 1];

    /* Used by the encoding thread while it runs. */
    struct arena projector_arena;
    struct run_projector projector;
    const index_vec *runs;
    uint32_t encoded_run_count;
    struct encoded_batch encoding, inserting;
    uint32_t run_count, done_run_count; /* of all groups */
    struct background background;
};

static void appender_release(struct appender **pointer)
{
    struct appender *appender = *pointer;
    background_deinit(&appender->background);
    encoded_batch_deinit(&appender->encoding);
    encoded_batch_deinit(&appender->inserting);
    arena_deinit(&appender->projector_arena);
    arena_deinit(&appender->arena);
}

/* The set of the modules on the stacks of `run`. */
static number_map find_sampled_modules(const struct profile *profile, uint32_t run,
                                       struct arena *arena)
{
    number_map modules = {}, visited_nodes = {};
    VEC_EACH (metric, profile->metrics)
        VEC_EACH_OF_RUN (entry, metric->samples.entries, run)
            for (uint32_t node = profile->samples.at[entry->row].stack;
                 node != NONE && !++*map_slot(arena, &visited_nodes, node);
                 node = profile->stacks.at[node].parent)
                *map_slot(arena, &modules,
                          profile->locations.at[profile->stacks.at[node].location].module) = 0;
    return modules;
}

int64_t compute_symbol_score(const struct profile *profile, uint32_t run)
{
    SCRATCH(scratch);
    /* A module may have a binary only because another run sampled it. That must not outweigh
     * unwound stacks. */
    const bool has_stack_copies = profile->runs.at[run].flags & RUN_HAS_STACK_COPIES;
    const number_map sampled_modules =
        has_stack_copies ? find_sampled_modules(profile, run, &scratch) : (number_map){};
    int64_t score = 0;
    VEC_EACH_OF_RUN (use, profile->run_modules, run) {
        const struct module *module = &profile->modules.at[use->module];
        if (module->binary_id &&
            (!has_stack_copies || map_get(&sampled_modules, use->module) != NONE))
            score +=
                1 + !!(module->flags & MODULE_HAS_SYMBOLS) + !!(module->flags & MODULE_HAS_LINES);
    }
    return score ? 2 * score - !!(profile->runs.at[run].flags & RUN_IS_RESOLVED_LATE) : 0;
}

/* NULL for NONE. */
static struct sql_value get_metric_id(struct appender *appender, uint32_t metric)
{
    if (metric == NONE)
        return sql_text("");
    if (!appender->metric_ids[metric])
        appender->metric_ids[metric] = store_intern_metric(appender->store, appender->profile,
                                                           &appender->profile->metrics.at[metric]);
    return sql_integer(appender->metric_ids[metric]);
}

static void insert_run_attributes(struct appender *appender, uint32_t run)
{
    const struct profile *profile = appender->profile;
    const struct dictionary_writer *dictionary = appender->dictionary;
    const struct sql_value id = sql_integer(appender->store_ids[run]);
    int64_t position = 0;
    VEC_EACH_OF_RUN (item, profile->metadata, run)
        INSERT_ROW(&appender->metadata_rows, id, sql_integer(position++),
                   sql_string(profile, item->key), sql_string(profile, item->value));
    for (uint32_t i = appender->diagnostics.start[run]; i < appender->diagnostics.start[run + 1];
         i++) {
        const struct diagnostic *diagnostic =
            &profile->diagnostics.at[appender->diagnostics.members[i]];
        INSERT_ROW(&appender->diagnostic_rows, id, sql_integer(position++),
                   sql_integer(diagnostic->severity), sql_string(profile, diagnostic->text));
    }
    VEC_EACH_OF_RUN (use, profile->run_modules, run) {
        uint32_t location = dictionary->module_locations[use->module];
        INSERT_ROW(&appender->module_rows, id, sql_integer(position++),
                   sql_integer(dictionary->module_ids[use->module]),
                   location == NONE ? sql_text("")
                                    : sql_unsigned(profile->locations.at[location].address));
    }
}

static void insert_timeline(struct appender *appender, uint32_t run)
{
    const struct profile *profile = appender->profile;
    const struct sql_value id = sql_integer(appender->store_ids[run]);
    VEC_EACH_OF_RUN (counter, profile->counters, run) {
        int64_t counter_id =
            STORE_EXECUTE(appender->store,
                          "INSERT INTO counter VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                          id, sql_string(profile, counter->name),
                          sql_string(profile, counter->unit), sql_integer(counter->kind),
                          sql_optional(counter->cpu, -1), sql_optional(counter->tid, -1),
                          sql_integer(counter->start_ns), sql_integer(counter->is_estimate));
        VEC_EACH (point, counter->points)
            INSERT_ROW(&appender->point_rows, sql_integer(counter_id),
                       sql_integer(point - counter->points.at), sql_integer(point->time_ns),
                       sql_real(point->value));
    }
    int64_t position = 0;
    VEC_EACH_OF_RUN (marker, profile->markers, run)
        INSERT_ROW(&appender->marker_rows, id, sql_integer(position++),
                   sql_optional(marker->tid, -1), sql_integer(marker->time_ns),
                   sql_integer(marker->duration_ns), sql_string(profile, marker->channel),
                   sql_string(profile, marker->text));
}

static void insert_batch(struct appender *appender, const struct encoded_batch *batch)
{
    const int64_t *store_ids = appender->store_ids;
    VEC_EACH (metric, batch->metrics)
        get_metric_id(appender, metric->metric); /* so that they get ids in this order */
    VEC_EACH (metric, batch->metrics)
        INSERT_ROW(&appender->metric_rows, sql_integer(store_ids[metric->run]),
                   get_metric_id(appender, metric->metric), get_metric_id(appender, metric->source),
                   sql_integer(metric->factor), sql_integer(metric->total),
                   sql_real(metric->magnitude), sql_integer(metric->is_estimate),
                   sql_integer(metric->sample_count), sql_integer(metric->arc_count),
                   sql_integer(metric->function_count));
    VEC_EACH (cost, batch->costs)
        INSERT_ROW(&appender->cost_rows, sql_integer(store_ids[cost->run]),
                   get_metric_id(appender, cost->metric), sql_integer(cost->function_id),
                   sql_real(cost->self), sql_real(cost->total));
    VEC_EACH (block, batch->blocks) {
        struct inserter *rows = &appender->block_rows[block->kind];
        const struct sql_value null = sql_text(""), run = sql_integer(store_ids[block->run]),
                               metric = get_metric_id(appender, block->metric),
                               data = sql_bytes(
                                   block->kind == BLOCK_ARCS ? SQLITE_BLOB : SQLITE_TEXT,
                                   (struct bytes){batch->data.buffer + block->offset, block->size});
        if (block->kind == BLOCK_SAMPLES)
            INSERT_ROW(rows, null, run, metric,
                       sql_integer(appender->dictionary->first_context + block->context), data);
        else
            INSERT_ROW(rows, null, run, metric, data);
    }
    for (size_t kind = 0; kind < ARRAY_SIZE(appender->block_rows); kind++)
        inserter_flush(&appender->block_rows[kind]);
}

static void insert_deferred_samples(struct appender *appender, const struct profile *profile,
                                    const struct encoded_metric *metric)
{
    struct sample_cursor cursor = create_sample_cursor(profile, metric->run, metric->metric);
    while (cursor.remaining_count && !appender->store->error) {
        CLEANUP(encoded_batch_deinit) struct encoded_batch chunk = {};
        encode_sample_chunk(&chunk, appender->dictionary, &cursor);
        insert_batch(appender, &chunk);
    }
}

/* `batch` was encoded from `profile`. */
static void insert_values(struct appender *appender, const struct profile *profile,
                          const struct encoded_batch *batch)
{
    insert_batch(appender, batch);
    VEC_EACH (metric, batch->metrics)
        if (metric->has_deferred_samples)
            insert_deferred_samples(appender, profile, metric);
}

static void insert_run_sum(struct appender *appender, const index_vec *runs)
{
    SCRATCH(scratch);
    const struct profile *sum = create_run_sum(&scratch, appender->profile, runs);
    if (!sum)
        return;
    CLEANUP(encoded_batch_deinit) struct encoded_batch batch = {};
    encode_run_sum(&batch, appender->dictionary, sum, runs->at[0]);
    int64_t *store_id = &appender->store_ids[runs->at[0]];
    const int64_t first_run_id = *store_id;
    *store_id = get_sum_run_id(appender->dictionary->id);
    insert_values(appender, sum, &batch);
    *store_id = first_run_id;
}

static void insert_run(struct appender *appender, uint32_t run_id)
{
    const struct profile *profile = appender->profile;
    const struct run *run = &profile->runs.at[run_id];
    INSERT_ROW(&appender->run_rows, sql_integer(appender->store_ids[run_id]),
               sql_integer(appender->dictionary->id), sql_string(profile, run->path),
               sql_string(profile, run->real_path), sql_string(profile, run->format),
               sql_string(profile, run->writer), sql_unsigned(run->content_hash),
               sql_unsigned(run->device), sql_unsigned(run->inode), sql_integer(run->mtime_ns),
               sql_integer(run->start_ns), sql_integer(run->duration_ns),
               sql_integer(run->period_ns), sql_optional(run->from_ns, INT64_MIN),
               sql_optional(run->to_ns, INT64_MAX), get_metric_id(appender, run->default_metric),
               sql_integer(run->inclusive_method), sql_integer(run->flags),
               sql_integer(compute_symbol_score(profile, run_id)));
    insert_run_attributes(appender, run_id);
    insert_timeline(appender, run_id);
}

static pk_error *encode_next_batch(void *argument)
{
    struct appender *appender = argument;
    struct encoded_batch *batch = &appender->encoding;
    while (appender->encoded_run_count < appender->runs->count &&
           batch->costs.count + batch->blocks.count < BATCH_COST_ROW_COUNT)
        encode_run(batch, appender->dictionary, &appender->projector,
                   appender->runs->at[appender->encoded_run_count++]);
    return nullptr;
}

static void append_group(struct appender *appender, const index_vec *runs)
{
    dictionary_writer_begin(appender->dictionary, runs);
    appender->runs = runs;
    appender->encoded_run_count = 0;
    background_start(&appender->background, appender->jobs, encode_next_batch, appender);
    dictionary_writer_insert(appender->dictionary);
    for (uint32_t inserted_count = 0; inserted_count < runs->count;) {
        if (background_wait(&appender->background))
            memory_exhausted();
        encoded_batch_deinit(&appender->inserting);
        appender->inserting = appender->encoding;
        appender->encoding = (struct encoded_batch){};
        const uint32_t end = appender->store->error ? runs->count : appender->encoded_run_count;
        if (end < runs->count)
            background_start(&appender->background, appender->jobs, encode_next_batch, appender);
        insert_values(appender, appender->profile, &appender->inserting);
        while (inserted_count < end)
            insert_run(appender, runs->at[inserted_count++]);
        step_advance(PK_STEP_IMPORT, appender->done_run_count + end, appender->run_count);
    }
    appender->done_run_count += runs->count;
    insert_run_sum(appender, runs);
}

static void assign_ids(struct store *store, int64_t *store_ids, uint32_t count)
{
    int64_t last_id =
        STORE_EXECUTE(store, "SELECT seq FROM sqlite_sequence WHERE name = ?", sql_text("run"));
    for (uint32_t run = 0; run < count; run++)
        last_id = MAX(last_id, store_ids[run]);
    for (uint32_t run = 0; run < count; run++)
        if (store_ids[run] == RUN_ID_NEXT)
            store_ids[run] = ++last_id;
}

void store_append_runs(struct store *store, struct names *names, int64_t *store_ids, unsigned jobs)
{
    const struct profile *profile = names->profile;
    assign_ids(store, store_ids, profile->runs.count);
    SCRATCH(scratch);
    struct appender *appender = NEW(&scratch, struct appender, 1);
    *appender = (struct appender){store,
                                  profile,
                                  store_ids,
                                  jobs,
                                  .run_rows = {store, "run"},
                                  .metadata_rows = {store, "fact"},
                                  .diagnostic_rows = {store, "diagnostic"},
                                  .module_rows = {store, "run_module"},
                                  .metric_rows = {store, "run_metric"},
                                  .cost_rows = {store, "function_cost"},
                                  .point_rows = {store, "counter_point"},
                                  .marker_rows = {store, "marker"},
                                  .block_rows = {[BLOCK_SAMPLES] = {store, "run_sample"},
                                                 [BLOCK_ARCS] = {store, "run_arc"},
                                                 [BLOCK_CALL_COSTS] = {store, "call_cost"}}};
    SCOPE_GUARD(appender_release, struct appender *, appender);
    struct arena *arena = &appender->arena;
    appender->dictionary = dictionary_writer_create(arena, store, profile);
    appender->metric_ids = NEW(arena, int64_t, profile->metrics.count);
    appender->diagnostics = VEC_GROUP_BY(arena, profile->diagnostics, run, profile->runs.count);
    appender->projector = run_projector_create(&appender->projector_arena, names,
                                               appender->dictionary->row_functions);
    index_vec runs = {};
    for (uint32_t run = 0; run < profile->runs.count; run++)
        if (store_ids[run] != RUN_ID_SKIP)
            VEC_PUSH(arena, runs, run);
    appender->run_count = runs.count;
    const run_partition groups = partition_runs(arena, appender->dictionary, &runs);
    VEC_EACH (group, groups)
        append_group(appender, group);
    struct inserter *inserters[] = {&appender->run_rows,        &appender->metadata_rows,
                                    &appender->diagnostic_rows, &appender->module_rows,
                                    &appender->metric_rows,     &appender->cost_rows,
                                    &appender->point_rows,      &appender->marker_rows};
    for (size_t i = 0; i < ARRAY_SIZE(inserters); i++)
        inserter_flush(inserters[i]);
}
