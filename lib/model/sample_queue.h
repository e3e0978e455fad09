/* Adding many samples: batches are interned on a second thread while the reader continues. The
 * profile is the same as with one thread. */
#pragma once

#include "run_builder.h"
#include "workers.h"

struct queued_sample {
    uint32_t context;
    uint32_t count_metric, amount_metric; /* receive 1 and `amount`; either may be NONE */
    int64_t amount, time_ns;
};

struct queued_batch {
    struct sample_batch stacks;
    struct queued_sample samples[SAMPLE_BATCH_SIZE];
};

typedef VEC(struct queued_batch) queued_batch_vec;

/* Zero-initialize all but the first two fields. It must not be moved. */
struct sample_queue {
    struct profile_builder *builder;
    unsigned jobs;
    struct arena arena;
    string_id idle_name;
    uint32_t idle_location;
    queued_batch_vec filling, submitted;
    uint32_t full_batch_count; /* of `filling` */
    size_t location_count;     /* in those batches */
    struct background background;
};

void sample_queue_deinit(struct sample_queue *queue);

/* The part of sample_queue_add() for a batch that has become full. */
void sample_queue_close_batch(struct sample_queue *queue);

/* `locations` are innermost first. An empty stack becomes one unknown location. */
static inline void sample_queue_add(struct sample_queue *queue, const struct queued_sample *sample,
                                    const index_vec *locations)
{
    VEC_EXTEND(&queue->arena, queue->filling, (size_t)queue->full_batch_count + 1);
    struct queued_batch *batch = &queue->filling.at[queue->full_batch_count];
    batch->samples[batch->stacks.count] = *sample;
    if (sample_batch_add(queue->builder, &queue->arena, &batch->stacks, sample->context, locations))
        sample_queue_close_batch(queue);
}

/* Adds a sample of an idle `cpu`. `sample.context` is ignored. */
void sample_queue_add_idle(struct sample_queue *queue, struct queued_sample sample, int32_t cpu);

/* Waits for the second thread. The builder's stacks, samples and metrics may be accessed only
 * between this call and the next sample. */
void sample_queue_pause(struct sample_queue *queue);

/* Adds all queued samples to the builder, and pauses. */
void sample_queue_flush(struct sample_queue *queue);
