#include "version_1.h"

#include "shared_reader.h"
#include "sort.h"

/* The writer that version 1 records for a sum. */
#define SUM_WRITER "profkit"

struct stored_value {
    int64_t value, time_ns;
    uint32_t run, metric, row; /* the builder's metric and row; the metric of calls is NONE */
};

typedef VEC(struct stored_value) stored_value_vec;

/* A text that `run_count` runs share. Only the first of them was recorded. */
struct stored_diagnostic {
    string_id text;
    uint32_t severity;
    int64_t first_run, remaining_count;
    string_id format; /* of the first run, once that has been read */
};

/* Each index_vec maps the ids of a table to those of the builder. */
struct reader {
    struct store *store;
    struct profile_builder *builder;
    struct arena arena;
    index_vec metrics, modules, functions, frames, locations, stacks, contexts, samples, arcs;
    number_map run_indexes; /* from a run's id to its position in the table */
    stored_value_vec sample_values, arc_values;
    VEC(struct stored_diagnostic) diagnostics;
    uint32_t *stack_last_runs; /* by the builder's stack */
};

/* Reads an id of the table that `ids` maps. */
static uint32_t read_id(struct query *row, const char *table, const index_vec *ids,
                        bool is_optional)
{
    uint32_t id = query_read_index(row, table, 0, ids->count, is_optional);
    return id == NONE ? NONE : ids->at[id];
}

static uint32_t read_metric(struct reader *reader, struct query *row)
{
    return query_read_metric(row, reader->builder);
}

static uint32_t read_module(struct reader *reader, struct query *row)
{
    return query_read_module(row, reader->builder);
}

static uint32_t read_context(struct reader *reader, struct query *row)
{
    return query_read_context(row, reader->builder);
}

static uint32_t read_function(struct reader *reader, struct query *row)
{
    struct function function = {.module = query_read_string(row, reader->builder)};
    function.name = query_read_string(row, reader->builder);
    function.scope = query_read_string(row, reader->builder);
    function.instance = query_read_u32(row);
    function.linkage = query_read_u32(row);
    function.file = query_read_string(row, reader->builder);
    function.line = query_read_u32(row);
    function.address = (uint64_t)query_read_integer(row);
    return builder_intern_function(reader->builder, function);
}

static uint32_t read_frame(struct reader *reader, struct query *row)
{
    struct frame frame = {read_id(row, "frame", &reader->functions, false)};
    frame.file = query_read_string(row, reader->builder);
    frame.line = query_read_u32(row);
    frame.inlined_into = read_id(row, "frame", &reader->frames, true);
    return builder_intern_frame(reader->builder, frame);
}

static uint32_t read_location(struct reader *reader, struct query *row)
{
    struct location location = {(uint64_t)query_read_integer(row)};
    location.module = read_id(row, "location", &reader->modules, false);
    location.span = query_read_u32(row);
    location.kind = query_read_u32(row);
    location.presymbolized_frame = read_id(row, "location", &reader->frames, true);
    struct location_symbols symbols = {read_id(row, "location", &reader->frames, false)};
    query_read_integer(row); /* the function, which follows from the frame */
    symbols.link_address = (uint64_t)query_read_integer(row);
    symbols.line_start = (uint64_t)query_read_integer(row);
    if (reader->store->error)
        return NONE;
    uint32_t id = builder_intern_location(reader->builder, location);
    builder_add_location_symbols(reader->builder, id, symbols);
    return id;
}

static uint32_t read_stack(struct reader *reader, struct query *row)
{
    uint32_t parent = read_id(row, "stack", &reader->stacks, true);
    uint32_t location = read_id(row, "stack", &reader->locations, false);
    return reader->store->error ? NONE
                                : builder_intern_stack_node(reader->builder, parent, location);
}

static uint32_t read_sample(struct reader *reader, struct query *row)
{
    uint32_t context = read_id(row, "sample", &reader->contexts, false);
    uint32_t stack = read_id(row, "sample", &reader->stacks, false); /* before pruning */
    return reader->store->error ? NONE : builder_intern_sample(reader->builder, context, stack);
}

static uint32_t read_arc(struct reader *reader, struct query *row)
{
    uint32_t caller = read_id(row, "arc", &reader->locations, true);
    uint32_t callee = read_id(row, "arc", &reader->locations, false);
    uint32_t context = read_id(row, "arc", &reader->contexts, false);
    uint32_t call_site = read_id(row, "arc", &reader->locations, true);
    uint32_t arc = builder_intern_arc(reader->builder, context, caller, callee);
    if (call_site != caller)
        builder_set_call_site(reader->builder, arc, call_site);
    return arc;
}

static void read_table(struct reader *reader, const char *table, int column_count, index_vec *ids,
                       uint32_t (*read)(struct reader *reader, struct query *row))
{
    QUERY(row, reader->store, JOIN(&reader->store->arena, "SELECT * FROM ", table));
    while (query_next(&row)) {
        if (sqlite3_column_count(row.statement) != column_count ||
            query_read_optional(&row, -1) != ids->count)
            store_fail_corrupt(reader->store, table);
        else
            VEC_PUSH(&reader->arena, *ids, read(reader, &row));
    }
}

static void read_splits(struct reader *reader)
{
    VEC(struct split) splits = {};
    QUERY(row, reader->store, "SELECT whole, part, share FROM split");
    while (query_next(&row)) {
        struct split split = {read_id(&row, "split", &reader->stacks, false)};
        split.part_stack = read_id(&row, "split", &reader->stacks, false);
        split.share = query_read_real(&row);
        if (!(split.share >= 0 && split.share <= 1))
            store_fail_corrupt(reader->store, "split");
        VEC_PUSH(&reader->arena, splits, split);
    }
    if (!reader->store->error)
        builder_add_splits(reader->builder, splits.at, splits.count);
}

/* The values of a run whose row was deleted get the run NONE. */
static void read_values(struct reader *reader, const char *table, const index_vec *rows,
                        stored_value_vec *values)
{
    QUERY(row, reader->store, JOIN(&reader->store->arena, "SELECT * FROM ", table));
    while (query_next(&row)) {
        struct stored_value value = {
            .metric = read_id(&row, table, &reader->metrics, rows == &reader->arcs)};
        value.row = read_id(&row, table, rows, false);
        value.value = query_read_integer(&row);
        value.run = map_get(&reader->run_indexes, (uint64_t)query_read_integer(&row));
        value.time_ns = query_read_optional(&row, NO_TIME);
        VEC_PUSH(&reader->arena, *values, value);
    }
}

static void read_diagnostics(struct reader *reader)
{
    QUERY(row, reader->store, "SELECT text, severity, run, run_count FROM diagnostic");
    while (query_next(&row)) {
        struct stored_diagnostic diagnostic = {query_read_string(&row, reader->builder)};
        diagnostic.severity = query_read_code(&row, "diagnostic", SEVERITY_CORRUPTION);
        diagnostic.first_run = query_read_optional(&row, -1);
        diagnostic.remaining_count = query_read_integer(&row);
        VEC_PUSH(&reader->arena, reader->diagnostics, diagnostic);
    }
}

static void use_location(struct reader *reader, uint32_t location)
{
    if (location != NONE)
        builder_use_module(reader->builder, reader->builder->profile.locations.at[location].module);
}

static void add_sample_value(struct reader *reader, const struct stored_value *value)
{
    const struct profile *profile = &reader->builder->profile;
    builder_record_sample_value(reader->builder, value->metric, value->row, value->value,
                                value->time_ns);
    for (uint32_t stack = profile->samples.at[value->row].stack;
         stack != NONE && reader->stack_last_runs[stack] != value->run;
         stack = profile->stacks.at[stack].parent) {
        reader->stack_last_runs[stack] = value->run;
        use_location(reader, profile->stacks.at[stack].location);
    }
}

static void add_arc_value(struct reader *reader, const struct stored_value *value)
{
    if (value->metric == NONE)
        builder_add_calls(reader->builder, value->row, value->value);
    else
        builder_add_arc_value(reader->builder, value->metric, value->row, value->value);
    use_location(reader, reader->builder->profile.arcs.at[value->row].caller);
    use_location(reader, reader->builder->profile.arcs.at[value->row].callee);
}

/* A shared diagnostic goes to its first run and the next runs of the same format. */
static void add_run_diagnostics(struct reader *reader, int64_t run_id)
{
    struct profile *profile = &reader->builder->profile;
    const string_id format = builder_get_run(reader->builder)->format;
    VEC_EACH (diagnostic, reader->diagnostics) {
        if (diagnostic->first_run == run_id)
            diagnostic->format = format;
        if (diagnostic->format && diagnostic->format == format && diagnostic->remaining_count-- > 0)
            VEC_PUSH(&profile->arena, profile->diagnostics,
                     {diagnostic->text, diagnostic->severity, profile->runs.count - 1, NONE});
    }
}

/* Reads the rows of a table that has no index on `run`, in one sorted pass over all runs. */
struct run_cursor {
    struct query rows; /* its first column is the run's id */
    bool has_row;
    int64_t run_id;
};

static void run_cursor_end(struct run_cursor *cursor)
{
    query_end(&cursor->rows);
}

#define RUN_CURSOR(name, store, sql) \
    CLEANUP(run_cursor_end) struct run_cursor name = {query_start(store, sql, SQL_VALUES())}

/* Advances to the next row of run `run_id`, if there is one. */
static bool run_cursor_next(struct run_cursor *cursor, int64_t run_id)
{
    while (!cursor->has_row || cursor->run_id < run_id) {
        cursor->has_row = true;
        cursor->run_id = query_next(&cursor->rows) ? query_read_integer(&cursor->rows) : INT64_MAX;
    }
    cursor->has_row = cursor->run_id != run_id || run_id == INT64_MAX;
    return !cursor->has_row;
}

static void begin_run(struct reader *reader, struct query *row, int64_t id)
{
    struct profile_builder *builder = reader->builder;
    const char *path = query_read_text(row);
    builder_begin_run(builder, path, query_read_text(row));
    struct run *run = builder_get_run(builder);
    run->store_id = id;
    run->real_path = query_read_string(row, builder);
    run->writer = query_read_string(row, builder);
    run->content_hash = (uint64_t)query_read_integer(row);
    run->mtime_ns = query_read_integer(row);
    run->start_ns = query_read_integer(row);
    run->duration_ns = query_read_integer(row);
    run->period_ns = query_read_integer(row);
    run->default_metric = read_id(row, "run", &reader->metrics, true);
    run->flags = strcmp(builder_get_text(builder, run->writer), SUM_WRITER) == 0 ? RUN_IS_SUM : 0;
    run->from_ns = RUN_POSSIBLY_PARTIAL;
}

static void read_counter(struct reader *reader, struct query *row, struct run_cursor *points)
{
    struct profile *profile = &reader->builder->profile;
    query_read_counter(row, reader->builder);
    struct counter *counter = VEC_MUTABLE(profile->counters) + profile->counters.count - 1;
    for (const int64_t id = query_read_integer(row); run_cursor_next(points, id);) {
        int64_t time_ns = query_read_integer(&points->rows);
        VEC_PUSH(&profile->arena, counter->points, {time_ns, query_read_real(&points->rows)});
    }
}

static void read_runs(struct reader *reader)
{
    struct store *store = reader->store;
    struct profile_builder *builder = reader->builder;
    const uint32_t run_count = reader->run_indexes.count;
    const struct groups samples =
        VEC_GROUP_BY(&reader->arena, reader->sample_values, run, run_count);
    const struct groups arcs = VEC_GROUP_BY(&reader->arena, reader->arc_values, run, run_count);
    const bool reads_timeline = builder_retains(builder, DIMENSION_COUNTERS);
    reader->stack_last_runs = arena_indexes(&reader->arena, builder->profile.stacks.count);
    RUN_CURSOR(labels, store, "SELECT run, key, value FROM label ORDER BY run, id");
    RUN_CURSOR(items, store, "SELECT run, key, value FROM fact ORDER BY run, id");
    RUN_CURSOR(counters, store,
               "SELECT run, name, unit, kind, cpu, tid, start_ns, id FROM counter ORDER BY id");
    RUN_CURSOR(points, store, "SELECT counter, time_ns, value FROM counter_point ORDER BY rowid");
    RUN_CURSOR(markers, store,
               "SELECT run, tid, time_ns, duration_ns, channel, text FROM marker ORDER BY id");
    QUERY(row, store,
          "SELECT id, path, format, real_path, writer, hash, mtime_ns, start_ns, duration_ns, "
          "period_ns, default_metric FROM run ORDER BY id");
    for (uint32_t index = 0; index < run_count && query_next(&row); index++) {
        const int64_t id = query_read_integer(&row);
        begin_run(reader, &row, id);
        while (run_cursor_next(&labels, id)) {
            const char *key = query_read_text(&labels.rows);
            builder_add_label(builder, key, query_read_text(&labels.rows));
        }
        while (run_cursor_next(&items, id)) {
            const char *key = query_read_text(&items.rows);
            builder_add_metadata(builder, key, "%s", query_read_text(&items.rows));
        }
        add_run_diagnostics(reader, id);
        /* Version 1 does not record which run mapped a module that has no samples. */
        for (uint32_t i = 0; run_count == 1 && i < reader->modules.count; i++)
            builder_use_module(builder, reader->modules.at[i]);
        for (uint32_t i = samples.start[index]; i < samples.start[index + 1]; i++)
            add_sample_value(reader, &reader->sample_values.at[samples.members[i]]);
        for (uint32_t i = arcs.start[index]; i < arcs.start[index + 1]; i++)
            add_arc_value(reader, &reader->arc_values.at[arcs.members[i]]);
        while (reads_timeline && run_cursor_next(&counters, id))
            read_counter(reader, &counters.rows, &points);
        while (reads_timeline && run_cursor_next(&markers, id))
            query_read_marker(&markers.rows, builder);
        builder_end_run(builder);
    }
}

/* A diagnostic of no run is the symbolizer's. It goes to the resolved modules that it names or, if
 * it names none, to each resolved program. */
static void add_module_diagnostics(struct reader *reader,
                                   const struct stored_diagnostic *diagnostic)
{
    struct profile *profile = &reader->builder->profile;
    const uint32_t initial_count = profile->diagnostics.count;
    for (int pass = 0; pass < 2 && profile->diagnostics.count == initial_count; pass++) {
        VEC_EACH (id, reader->modules) {
            const struct module *module = &profile->modules.at[*id];
            if (module->binary_id && (pass ? module->flags & MODULE_IS_MAIN
                                           : !!strstr(profile_get_text(profile, diagnostic->text),
                                                      profile_get_text(profile, module->name))))
                VEC_PUSH(&profile->arena, profile->diagnostics,
                         {diagnostic->text, diagnostic->severity, NONE, *id});
        }
    }
}

void store_load_version_1(struct store *store, struct profile_builder *builder)
{
    struct reader reader = {store, builder};
    ARENA_GUARD(&reader.arena);
    read_table(&reader, "metric", 5, &reader.metrics, read_metric);
    read_table(&reader, "module", 19, &reader.modules, read_module);
    read_table(&reader, "function", 9, &reader.functions, read_function);
    read_table(&reader, "frame", 5, &reader.frames, read_frame);
    read_table(&reader, "location", 10, &reader.locations, read_location);
    read_table(&reader, "stack", 3, &reader.stacks, read_stack);
    read_table(&reader, "context", 9, &reader.contexts, read_context);
    read_table(&reader, "sample", 4, &reader.samples, read_sample);
    read_table(&reader, "arc", 5, &reader.arcs, read_arc);
    read_splits(&reader);
    QUERY(run, store, "SELECT id FROM run ORDER BY id");
    for (uint32_t index = 0; query_next(&run); index++)
        *map_slot(&reader.arena, &reader.run_indexes, (uint64_t)query_read_integer(&run)) = index;
    read_values(&reader, "run_sample", &reader.samples, &reader.sample_values);
    read_values(&reader, "run_arc", &reader.arcs, &reader.arc_values);
    read_diagnostics(&reader);
    if (store->error)
        return;
    read_runs(&reader);
    VEC_EACH (diagnostic, reader.diagnostics)
        if (diagnostic->first_run < 0)
            add_module_diagnostics(&reader, diagnostic);
}
