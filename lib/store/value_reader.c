#include "value_reader.h"

#include "value_codec.h"

#define SELECT_SAMPLE_BLOCKS "SELECT metric, context, data FROM run_sample WHERE run = ?"
#define SELECT_ARC_BLOCKS "SELECT metric, data FROM run_arc WHERE run = ?"

bool stored_metrics_contain(const stored_metric_vec *metrics, int64_t id)
{
    VEC_EACH (metric, *metrics)
        if (metric->id == id)
            return true;
    return false;
}

/* Values are stored under metric `id`, so the run must have its row. */
static void require_run_metric(struct store *store, const stored_metric_vec *metrics, int64_t id)
{
    if (!stored_metrics_contain(metrics, id))
        store_fail_corrupt(store, "run_metric");
}

void read_run_metrics(struct shared_reader *reader, int64_t run_id, stored_metric_vec *metrics)
{
    metrics->count = 0;
    QUERY(row, reader->store,
          "SELECT metric, source, factor, sample_count, arc_count, function_count "
          "FROM run_metric WHERE run = ?",
          sql_integer(run_id));
    while (query_next(&row)) {
        const int64_t id = query_read_integer(&row);
        struct stored_metric metric = {shared_reader_get_metric(reader, id), id};
        metric.source_id = query_read_integer(&row);
        metric.factor = query_read_integer(&row);
        metric.sample_count = query_read_integer(&row);
        metric.arc_count = query_read_integer(&row);
        metric.function_count = query_read_integer(&row);

        if (metric.metric != NONE)
            VEC_PUSH(&reader->arena, *metrics, metric);
    }
    VEC_EACH (metric, *metrics)
        require_run_metric(reader->store, metrics, metric->source_id);
}

void mark_run_records(struct store *store, int64_t run_id, struct dictionary *dictionary)
{
    QUERY(samples, store, SELECT_SAMPLE_BLOCKS, sql_integer(run_id));
    while (query_next(&samples)) {
        query_read_integer(&samples);
        id_table_mark(&dictionary->contexts, (uint64_t)query_read_integer(&samples) -
                                                 (uint64_t)dictionary->contexts.first);
        struct bytes data = query_read_bytes(&samples);
        for (struct stored_sample sample; decode_sample(&data, &sample);)
            id_table_mark(&dictionary->stacks, sample.unpruned_stack);
    }
    QUERY(arcs, store, SELECT_ARC_BLOCKS, sql_integer(run_id));
    while (query_next(&arcs)) {
        query_read_integer(&arcs);
        struct cursor in = {.data = query_read_bytes(&arcs)};
        for (uint32_t arc = 0; cursor_left(&in) && !in.failed;)
            id_table_mark(&dictionary->arcs, arc = decode_arc_value(&in, arc).arc);
    }
}

static inline void add_stored_value(struct profile_builder *builder,
                                    const struct stored_metric *metric, uint32_t sample,
                                    int64_t stored_value, int64_t time_ns)
{
    const int64_t value = multiply_saturating(stored_value, metric->factor);
    if (metric->omits_entries)
        column_builder_add(&builder->metrics.at[metric->metric].samples, &builder->profile.arena,
                           sample, value);
    else
        builder_record_sample_value(builder, metric->metric, sample, value, time_ns);
}

static void read_sample_block(struct shared_reader *reader, struct query *row,
                              stored_metric_vec *remaining, const struct dictionary *dictionary)
{
    struct store *store = reader->store;
    const int64_t source_id = query_read_integer(row);
    require_run_metric(store, remaining, source_id);
    const uint32_t context =
        id_table_get(&dictionary->contexts,
                     (uint64_t)query_read_integer(row) - (uint64_t)dictionary->contexts.first,
                     store, "run_sample");
    struct bytes data = query_read_bytes(row);
    for (struct stored_sample stored; !store->error && decode_sample(&data, &stored);) {
        uint32_t stack =
            id_table_get(&dictionary->stacks, stored.unpruned_stack, store, "run_sample");
        if (stack == NONE)
            return;
        uint32_t sample = builder_intern_sample(reader->builder, context, stack);
        VEC_EACH (metric, *remaining) {
            if (metric->source_id != source_id)
                continue;
            add_stored_value(reader->builder, metric, sample, stored.value, stored.time_ns);
            metric->sample_count--;
        }
    }
    if (data.size)
        store_fail_corrupt(store, "run_sample");
}

/* Returns the number of values. `metric` is nullptr for call counts. */
static int64_t read_arc_block(struct shared_reader *reader, struct bytes data,
                              const struct stored_metric *metric, const struct id_table *arcs)
{
    struct cursor in = {.data = data};
    int64_t count = 0;
    for (struct stored_arc_value stored = {}; cursor_left(&in); count++) {
        stored = decode_arc_value(&in, stored.arc);
        uint32_t arc = id_table_get(arcs, in.failed ? NONE : stored.arc, reader->store, "run_arc");
        if (arc == NONE)
            break;
        if (metric)
            builder_add_arc_value(reader->builder, metric->metric, arc,
                                  multiply_saturating(stored.value, metric->factor));
        else
            builder_add_calls(reader->builder, arc, stored.value);
    }
    return count;
}

void read_run_values(struct shared_reader *reader, int64_t run_id, stored_metric_vec *metrics,
                     const struct dictionary *dictionary)
{
    bool lacks_calls = builder_get_run(reader->builder)->flags & RUN_COUNTS_CALLS;
    QUERY(samples, reader->store, SELECT_SAMPLE_BLOCKS, sql_integer(run_id));
    while (query_next(&samples))
        read_sample_block(reader, &samples, metrics, dictionary);
    QUERY(arcs, reader->store, SELECT_ARC_BLOCKS, sql_integer(run_id));
    while (query_next(&arcs)) {
        const int64_t source_id = query_read_optional(&arcs, -1);
        const struct bytes data = query_read_bytes(&arcs);
        if (source_id >= 0)
            require_run_metric(reader->store, metrics, source_id);
        if (source_id < 0 && read_arc_block(reader, data, nullptr, &dictionary->arcs))
            lacks_calls = false;
        VEC_EACH (metric, *metrics)
            if (metric->source_id == source_id)
                metric->arc_count -= read_arc_block(reader, data, metric, &dictionary->arcs);
    }
    VEC_EACH (metric, *metrics)
        if (metric->sample_count || metric->arc_count)
            store_fail_corrupt(reader->store, metric->sample_count ? "run_sample" : "run_arc");
    if (lacks_calls)
        store_fail_corrupt(reader->store, "run_arc");
}

/* A sample whose stack is one location in the function. */
static uint32_t create_function_sample(struct shared_reader *reader, int64_t dictionary_id,
                                       int64_t function_id)
{
    struct profile_builder *builder = reader->builder;
    const int64_t module_id = STORE_EXECUTE(
        reader->store,
        "SELECT module FROM dictionary_function WHERE dictionary = ? AND function = ?",
        sql_integer(dictionary_id), sql_integer(function_id));
    if (module_id < 0)
        store_fail_corrupt(reader->store, "dictionary_function");
    uint32_t module = shared_reader_get_module(reader, module_id);
    uint32_t function = shared_reader_get_function(reader, dictionary_id, function_id, module);
    if (reader->store->error)
        return NONE;
    uint32_t frame = builder_intern_frame(builder, (struct frame){function, 0, 0, NONE});
    uint32_t location =
        builder_intern_location(builder, (struct location){0, module, 0, LOCATION_CODE, frame});
    return builder_intern_sample(builder, builder_intern_context(builder, CONTEXT_UNKNOWN),
                                 builder_intern_stack_node(builder, NONE, location));
}

static uint32_t get_function_sample(struct shared_reader *reader, int64_t dictionary_id,
                                    int64_t function_id, number_map *samples)
{
    uint32_t sample = map_get(samples, pair_key(0, (uint32_t)function_id));
    if (sample == NONE)
        sample = map_get(samples, pair_key((uint32_t)dictionary_id, (uint32_t)function_id));
    if (sample != NONE)
        return sample;
    sample = create_function_sample(reader, dictionary_id, function_id);
    return *map_slot(&reader->arena, samples,
                     shared_reader_get_function_key(reader, dictionary_id, function_id)) = sample;
}

static void read_metric_costs(struct shared_reader *reader, int64_t run_id,
                              stored_metric_vec *metrics, int64_t source_id, int64_t dictionary_id,
                              number_map *samples)
{
    QUERY(row, reader->store,
          "SELECT function, self, total FROM function_cost WHERE run = ? AND metric = ?",
          sql_integer(run_id), sql_integer(source_id));
    while (query_next(&row)) {
        const int64_t function_id = query_read_integer(&row), self = query_read_integer(&row);
        const int64_t total = query_read_optional(&row, -1);
        const uint32_t sample = get_function_sample(reader, dictionary_id, function_id, samples);
        if (sample == NONE)
            return;
        VEC_EACH (metric, *metrics) {
            if (metric->source_id != source_id)
                continue;
            if (self)
                add_stored_value(reader->builder, metric, sample, self, NO_TIME);
            if (total >= 0 && self >= 0)
                builder_add_callee_cost(reader->builder, metric->metric, sample,
                                        multiply_saturating(total - self, metric->factor));
            metric->function_count--;
        }
    }
}

void read_run_function_costs(struct shared_reader *reader, int64_t run_id,
                             stored_metric_vec *metrics, int64_t dictionary_id, number_map *samples)
{
    for (int64_t id = -1; (id = STORE_EXECUTE(reader->store,
                                              "SELECT metric FROM function_cost WHERE run = ? AND "
                                              "metric > ? ORDER BY metric LIMIT 1",
                                              sql_integer(run_id), sql_integer(id))) >= 0 &&
                          !reader->store->error;)
        require_run_metric(reader->store, metrics, id);
    VEC_EACH (metric, *metrics) {
        const struct stored_metric *first = metrics->at;
        while (first->source_id != metric->source_id)
            first++;
        if (first == metric)
            read_metric_costs(reader, run_id, metrics, metric->source_id, dictionary_id, samples);
        if (metric->function_count)
            store_fail_corrupt(reader->store, "function_cost");
    }
}
