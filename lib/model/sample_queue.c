#include "sample_queue.h"

/* Enough to amortize starting a thread, and few enough to stay in the processor's cache. */
enum { BATCH_COUNT_MAX = 128, LOCATION_COUNT_MAX = 1 << 17 };

void sample_queue_deinit(struct sample_queue *queue)
{
    background_deinit(&queue->background);
    arena_deinit(&queue->arena);
}

/* Always inlined, since a compiler removes calls of a function that only prefetches. */
__attribute__((always_inline)) static inline void
prefetch_value(const struct profile_builder *builder, uint32_t metric, uint32_t row)
{
    if (metric != NONE && row < builder->metrics.at[metric].samples.run_values.count)
        __builtin_prefetch(&builder->metrics.at[metric].samples.run_values.at[row], 1);
}

static void add_batch(struct profile_builder *builder, struct queued_batch *batch)
{
    const struct queued_sample *samples = batch->samples;
    const uint32_t count = builder_intern_sample_batch(builder, &batch->stacks);
    const uint32_t *rows = batch->stacks.samples;
    for (uint32_t i = 0; i < count; i++) {
        prefetch_value(builder, samples[i].count_metric, rows[i]);
        prefetch_value(builder, samples[i].amount_metric, rows[i]);
    }
    for (uint32_t i = 0; i < count; i++) {
        const struct queued_sample *sample = &samples[i];
        if (sample->count_metric != NONE)
            builder_add_sample_value(builder, sample->count_metric, rows[i], 1, sample->time_ns);
        if (sample->amount_metric != NONE)
            builder_add_sample_value(builder, sample->amount_metric, rows[i], sample->amount,
                                     sample->time_ns);
    }
}

static pk_error *add_submitted_batches(void *argument)
{
    const struct sample_queue *queue = argument;
    struct profile_builder *builder = queue->builder;
    VEC_EACH (batch, queue->submitted)
        add_batch(builder, batch);
    return nullptr;
}

void sample_queue_pause(struct sample_queue *queue)
{
    if (background_wait(&queue->background))
        memory_exhausted();
}

static void submit_batches(struct sample_queue *queue, unsigned jobs)
{
    sample_queue_pause(queue);
    queued_batch_vec empty_batches = queue->submitted;
    queue->submitted = queue->filling;
    queue->filling = empty_batches;
    queue->location_count = queue->full_batch_count = 0;
    background_start(&queue->background, jobs, add_submitted_batches, queue);
}

void sample_queue_close_batch(struct sample_queue *queue)
{
    queue->location_count += queue->filling.at[queue->full_batch_count].stacks.locations.count;
    if (++queue->full_batch_count == BATCH_COUNT_MAX || queue->location_count >= LOCATION_COUNT_MAX)
        submit_batches(queue, queue->jobs);
}

void sample_queue_add_idle(struct sample_queue *queue, struct queued_sample sample, int32_t cpu)
{
    struct profile_builder *builder = queue->builder;
    if (!queue->idle_name) {
        queue->idle_name = builder_intern_string(builder, "[idle]");
        struct module module = {.path = queue->idle_name, .kind = MODULE_IDLE};
        queue->idle_location = builder_intern_address(
            builder, builder_intern_module(builder, module), 0, LOCATION_CODE);
    }
    sample.context = builder_intern_context(
        builder, (struct context){0, 0, cpu, queue->idle_name, queue->idle_name});
    sample_queue_add(queue, &sample, &(index_vec){&queue->idle_location, 1});
}

void sample_queue_flush(struct sample_queue *queue)
{
    submit_batches(queue, 1);
    sample_queue_pause(queue);
}
