#include "run_encoder.h"

#include "call_graph.h"
#include "run_range.h"
#include "value_codec.h"
#include <math.h>

/* SQLite parses a whole JSON object before it returns the first member. */
enum { MEMBERS_PER_BLOCK = 4096 };

/* These bound the memory of a run that has many samples. */
enum { SAMPLES_PER_CHUNK = 1 << 16, BATCHED_SAMPLE_COUNT_MAX = 1 << 19 };

struct encoder {
    struct encoded_batch *batch;
    const struct dictionary_writer *writer;
    const struct profile *profile;
    uint32_t run;
};

void encoded_batch_deinit(struct encoded_batch *batch)
{
    out_deinit(&batch->data);
    arena_deinit(&batch->arena);
    *batch = (struct encoded_batch){};
}

/* Ends the block that starts at `offset`, unless it is empty. Returns where the next one starts. */
static size_t end_block(const struct encoder *encoder, enum block_kind kind, uint32_t metric,
                        uint32_t context, size_t offset)
{
    struct encoded_batch *batch = encoder->batch;
    if (batch->data.size == offset)
        return offset;
    if (kind != BLOCK_ARCS)
        out_char(&batch->data, '}');
    VEC_PUSH(&batch->arena, batch->blocks,
             {kind, encoder->run, metric, context, offset, batch->data.size - offset});
    return batch->data.size;
}

static struct sample_cursor create_column_cursor(const struct column *column, uint32_t run)
{
    const struct run_range logs = VEC_RUN_RANGE(column->logs, run),
                           entries = VEC_RUN_RANGE(column->entries, run);
    if (logs.first == logs.end)
        return (struct sample_cursor){column, run, NONE, entries.end - entries.first,
                                      entries.first};
    const struct sample_log *log = &column->logs.at[logs.first];
    return (struct sample_cursor){column,     run,  NONE,
                                  log->count, NONE, sample_log_create_reader(log)};
}

struct sample_cursor create_sample_cursor(const struct profile *profile, uint32_t run,
                                          uint32_t metric)
{
    struct sample_cursor cursor = create_column_cursor(&profile->metrics.at[metric].samples, run);
    cursor.metric = metric;
    return cursor;
}

static struct logged_sample read_next_sample(struct sample_cursor *cursor)
{
    cursor->remaining_count--;
    if (cursor->entry_index == NONE)
        return sample_log_read_next(&cursor->log);
    const struct entry *entry = &cursor->column->entries.at[cursor->entry_index];
    return (struct logged_sample){
        entry->value, column_get_time(cursor->column, cursor->entry_index++), entry->row};
}

void encode_sample_chunk(struct encoded_batch *batch, const struct dictionary_writer *writer,
                         struct sample_cursor *cursor)
{
    const struct profile *profile = writer->profile, *recorded = profile_get_recorded(profile);
    const struct encoder encoder = {batch, writer, profile, cursor->run};
    const uint32_t count = MIN(cursor->remaining_count, SAMPLES_PER_CHUNK);
    SCRATCH(scratch);
    struct stored_sample *samples = NEW(&scratch, struct stored_sample, count);
    struct keyed *order = NEW(&scratch, struct keyed, count);
    for (uint32_t i = 0; i < count; i++) {
        const struct logged_sample sample = read_next_sample(cursor);
        const struct sample *row = &profile->samples.at[sample.row];
        samples[i] = (struct stored_sample){
            id_subset_get_index(&writer->stacks, row->stack),
            id_subset_get_index(&writer->stacks, recorded->samples.at[sample.row].stack),
            sample.value, sample.time_ns};
        order[i] = (struct keyed){id_subset_get_index(&writer->contexts, row->context), i};
    }
    sort_keyed(order, count);
    size_t offset = batch->data.size;
    for (uint32_t i = 0; i < count; i++) {
        encode_sample(&batch->data, offset, &samples[order[i].id]);
        if (i + 1 == count || order[i + 1].key != order[i].key || (i + 1) % MEMBERS_PER_BLOCK == 0)
            offset =
                end_block(&encoder, BLOCK_SAMPLES, cursor->metric, (uint32_t)order[i].key, offset);
    }
}

static void encode_samples(const struct encoder *encoder, struct encoded_metric *metric)
{
    struct sample_cursor cursor =
        create_sample_cursor(encoder->profile, encoder->run, metric->metric);
    VEC_EACH_OF_RUN (entry, cursor.column->entries, encoder->run)
        metric->total = add_saturating(metric->total, entry->value);
    metric->sample_count = cursor.remaining_count;
    metric->has_deferred_samples = metric->sample_count > BATCHED_SAMPLE_COUNT_MAX;
    while (cursor.remaining_count && !metric->has_deferred_samples)
        encode_sample_chunk(encoder->batch, encoder->writer, &cursor);
}

/* Returns the number of values. */
static uint32_t encode_arc_values(const struct encoder *encoder, uint32_t metric,
                                  const struct column *column)
{
    const size_t offset = encoder->batch->data.size;
    uint32_t previous_arc = 0, count = 0;
    VEC_EACH_OF_RUN (entry, column->entries, encoder->run) {
        uint32_t arc = id_subset_get_index(&encoder->writer->arcs, entry->row);
        encode_arc_value(&encoder->batch->data, previous_arc,
                         (struct stored_arc_value){arc, entry->value});
        previous_arc = arc;
        count++;
    }
    end_block(encoder, BLOCK_ARCS, metric, NONE, offset);
    return count;
}

static int64_t get_function_id(const struct encoder *encoder, const struct graph *graph,
                               uint32_t row)
{
    return encoder->writer->function_ids[graph->view->rows.at[row].function];
}

static void encode_function_costs(const struct encoder *encoder, const struct graph *graph,
                                  struct encoded_metric *metric)
{
    SCRATCH(scratch);
    struct keyed *order = NEW(&scratch, struct keyed, graph->row_count);
    for (uint32_t row = 0; row < graph->row_count; row++)
        order[row] = (struct keyed){(uint64_t)get_function_id(encoder, graph, row), row};
    sort_keyed(order, graph->row_count);
    for (uint32_t i = 0; i < graph->row_count; i++) {
        const struct node *node = &graph->nodes.at[order[i].id];
        if (node->self == 0 && node->children == 0)
            continue;
        VEC_PUSH(&encoder->batch->arena, encoder->batch->costs,
                 {encoder->run, metric->metric, (int64_t)order[i].key, node->self,
                  graph->totals == TOTALS_NONE ? NAN : node_total(node)});
        metric->function_count++;
    }
}

static void encode_call_costs(const struct encoder *encoder, const struct graph *graph,
                              uint32_t metric)
{
    SCRATCH(scratch);
    int64_t *attributed_calls = NEW(&scratch, int64_t, graph->row_count); /* to another row */
    size_t offset = encoder->batch->data.size;
    for (uint32_t i = 0; i < graph->edges.count; i++) {
        const struct edge *edge = &graph->edges.at[i];
        if (edge->caller != edge->callee)
            attributed_calls[edge->callee] =
                add_saturating(attributed_calls[edge->callee], edge->calls);
        encode_call(&encoder->batch->data, offset, get_function_id(encoder, graph, edge->caller),
                    get_function_id(encoder, graph, edge->callee),
                    graph->has_calls ? edge->calls : -1,
                    edge_has_cost(graph, edge) ? edge_total(edge) : NAN);
        if ((i + 1) % MEMBERS_PER_BLOCK == 0)
            offset = end_block(encoder, BLOCK_CALL_COSTS, metric, NONE, offset);
    }
    for (uint32_t row = 0; row < graph->row_count; row++)
        if (graph->nodes.at[row].calls > attributed_calls[row])
            encode_call(&encoder->batch->data, offset, -1, get_function_id(encoder, graph, row),
                        graph->nodes.at[row].calls - attributed_calls[row], NAN);
    end_block(encoder, BLOCK_CALL_COSTS, metric, NONE, offset);
}

/* Whether `metric` is the run's default metric or its sample count. */
static bool is_primary_metric(const struct encoder *encoder, uint32_t metric)
{
    const struct metric *metrics = encoder->profile->metrics.at;
    uint32_t default_metric = encoder->profile->runs.at[encoder->run].default_metric;
    return default_metric != NONE &&
           (metric == default_metric || metrics[metric].name == metrics[default_metric].counted_by);
}

/* Without a `projector`, no costs are computed. */
static void encode_metric(const struct encoder *encoder, struct run_projector *projector,
                          struct encoded_metric *metric)
{
    encode_samples(encoder, metric);
    metric->arc_count = encode_arc_values(encoder, metric->metric,
                                          &encoder->profile->metrics.at[metric->metric].arcs);
    if (!projector)
        return;
    VIEW(view);
    GRAPH(graph);
    run_view_init(&view, projector, encoder->run, metric->metric);
    graph_build(&graph, &view);
    metric->magnitude = view.whole;
    metric->is_estimate = view_has_estimates(&view);
    encode_function_costs(encoder, &graph, metric);
    if (is_primary_metric(encoder, metric->metric))
        encode_call_costs(encoder, &graph, metric->metric);
}

/* Whether each of the run's entries in `column` is `*factor` times the one in `source`. A `*factor`
 * of 0 is set from the first entry. */
static bool is_proportional(const struct column *column, const struct column *source, uint32_t run,
                            int64_t *factor)
{
    struct sample_cursor cursor = create_column_cursor(column, run),
                         source_cursor = create_column_cursor(source, run);
    if (cursor.remaining_count != source_cursor.remaining_count)
        return false;
    while (cursor.remaining_count) {
        const struct logged_sample sample = read_next_sample(&cursor),
                                   source_sample = read_next_sample(&source_cursor);
        if (!*factor && source_sample.value > 0)
            *factor = sample.value / source_sample.value;
        int64_t product;
        if (*factor <= 0 || ckd_mul(&product, source_sample.value, *factor) ||
            product != sample.value || sample.row != source_sample.row ||
            sample.time_ns != source_sample.time_ns)
            return false;
    }
    return true;
}

/* Sets `source` and `factor` if the metric is a multiple of its sample count, as CPU time usually
 * is. Only the count is then stored. */
static void find_source_metric(const struct encoder *encoder, struct encoded_metric *result)
{
    const struct profile *profile = encoder->profile;
    const struct metric *metric = &profile->metrics.at[result->metric];
    uint32_t source_id =
        profile_find_metric(profile, profile_get_text(profile, metric->counted_by));
    if (source_id == NONE || source_id == result->metric)
        return;
    const struct metric *source = &profile->metrics.at[source_id];
    int64_t factor = 0;
    if (source->counted_by == source->name &&
        is_proportional(&metric->samples, &source->samples, encoder->run, &factor) &&
        is_proportional(&metric->arcs, &source->arcs, encoder->run, &factor) &&
        (factor || is_primary_metric(encoder, source_id))) {
        result->source = source_id;
        result->factor = MAX(factor, 1);
    }
}

static bool run_has_metric(const struct encoder *encoder, uint32_t id)
{
    const struct metric *metric = &encoder->profile->metrics.at[id];
    struct run_range samples = VEC_RUN_RANGE(metric->samples.entries, encoder->run);
    struct run_range arcs = VEC_RUN_RANGE(metric->arcs.entries, encoder->run);
    return encoder->profile->runs.count == 1 || is_primary_metric(encoder, id) ||
           samples.first < samples.end || arcs.first < arcs.end;
}

static void encode_columns(const struct encoder encoder, struct run_projector *projector)
{
    struct encoded_batch *batch = encoder.batch;
    const uint32_t first_metric = batch->metrics.count;
    encode_arc_values(&encoder, NONE, &encoder.profile->calls);
    for (uint32_t id = 0; id < encoder.profile->metrics.count; id++) {
        if (!run_has_metric(&encoder, id))
            continue;
        struct encoded_metric metric = {encoder.run, id, id, .factor = 1};
        find_source_metric(&encoder, &metric);
        if (metric.source == id)
            encode_metric(&encoder, projector, &metric);
        VEC_PUSH(&batch->arena, batch->metrics, metric);
    }
    for (uint32_t i = first_metric; i < batch->metrics.count; i++) {
        struct encoded_metric *metric = &batch->metrics.at[i];
        for (uint32_t k = first_metric; k < batch->metrics.count; k++) {
            struct encoded_metric scaled = batch->metrics.at[k];
            if (k == i || scaled.metric != metric->source)
                continue;
            scaled.metric = metric->metric;
            scaled.factor = metric->factor;
            scaled.has_deferred_samples = false;
            scaled.total = multiply_saturating(scaled.total, metric->factor);
            scaled.magnitude *= (double)metric->factor;
            *metric = scaled;
        }
    }
}

void encode_run(struct encoded_batch *batch, const struct dictionary_writer *writer,
                struct run_projector *projector, uint32_t run)
{
    encode_columns((struct encoder){batch, writer, writer->profile, run}, projector);
}

void encode_run_sum(struct encoded_batch *batch, const struct dictionary_writer *writer,
                    const struct profile *sum, uint32_t first_run)
{
    encode_columns((struct encoder){batch, writer, sum, first_run}, nullptr);
}
