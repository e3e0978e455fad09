/* Reading the values of one run into a builder's current run. */
#pragma once

#include "dictionary_reader.h"

/* A row of run_metric. */
struct stored_metric {
    uint32_t metric;   /* the builder's id */
    int64_t id;        /* the store's id */
    int64_t source_id; /* the store's id of the metric under which its values are stored */
    int64_t factor;
    int64_t sample_count, arc_count, function_count; /* that remain to be read */
    bool omits_entries;                              /* only the totals over all runs are needed */
};

typedef VEC(struct stored_metric) stored_metric_vec;

/* Replaces the contents of `*metrics` with those of run `run_id`. */
void read_run_metrics(struct shared_reader *reader, int64_t run_id, stored_metric_vec *metrics);

/* `id` is the store's id of a metric. */
bool stored_metrics_contain(const stored_metric_vec *metrics, int64_t id);

/* Marks the records of `dictionary` that the values of run `run_id` refer to. */
void mark_run_records(struct store *store, int64_t run_id, struct dictionary *dictionary);

/* Adds the samples, arcs and calls. `dictionary` has been read. */
void read_run_values(struct shared_reader *reader, int64_t run_id, stored_metric_vec *metrics,
                     const struct dictionary *dictionary);

/* Adds only a sample for each function, with its self cost and the cost of its callees, from
 * function_cost. `samples` caches the builder's samples by shared_reader_get_function_key(). */
void read_run_function_costs(struct shared_reader *reader, int64_t run_id,
                             stored_metric_vec *metrics, int64_t dictionary_id,
                             number_map *samples);
