/* Encoding the values of runs, and computing their function costs. It runs no SQL, so it can work
 * on a second thread while the first inserts. */
#pragma once

#include "dictionary_writer.h"
#include "out.h"
#include "run_view.h"

/* A row of run_metric. Metric ids are the profile's. */
struct encoded_metric {
    uint32_t run, metric, source;
    int64_t factor, total;
    double magnitude;
    bool is_estimate;
    uint32_t sample_count, arc_count, function_count;
    bool has_deferred_samples; /* too many for a batch: the caller uses encode_sample_chunk() */
};

enum block_kind { BLOCK_SAMPLES, BLOCK_ARCS, BLOCK_CALL_COSTS };

/* A row of run_sample, run_arc or call_cost. */
struct encoded_block {
    enum block_kind kind;
    uint32_t run, metric; /* the metric of call counts is NONE */
    uint32_t context;     /* an index in the dictionary */
    size_t offset, size;  /* in the batch's `data` */
};

/* A row of function_cost. */
struct encoded_cost {
    uint32_t run, metric;
    int64_t function_id;
    double self, total;
};

/* Zero-initialize it. */
struct encoded_batch {
    struct arena arena;
    struct out data;
    VEC(struct encoded_metric) metrics;
    VEC(struct encoded_block) blocks;
    VEC(struct encoded_cost) costs;
};

void encoded_batch_deinit(struct encoded_batch *batch);

/* Reads the values of one run and metric in order, from the column's log or its entries. */
struct sample_cursor {
    const struct column *column;
    uint32_t run, metric, remaining_count;
    uint32_t entry_index; /* NONE if `log` is in use */
    struct sample_log_reader log;
};

struct sample_cursor create_sample_cursor(const struct profile *profile, uint32_t run,
                                          uint32_t metric);

/* Appends the blocks of a bounded number of the cursor's next samples to `batch`. */
void encode_sample_chunk(struct encoded_batch *batch, const struct dictionary_writer *writer,
                         struct sample_cursor *cursor);

/* Appends the rows of `run`, which belongs to the writer's current dictionary, to `batch`. */
void encode_run(struct encoded_batch *batch, const struct dictionary_writer *writer,
                struct run_projector *projector, uint32_t run);

/* The same for a result of create_run_sum(), which gets no function costs. */
void encode_run_sum(struct encoded_batch *batch, const struct dictionary_writer *writer,
                    const struct profile *sum, uint32_t first_run);
