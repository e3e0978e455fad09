/* Reading the records that all runs of a store share into a builder, each on first use. A store may
 * come from anywhere, so every reader checks each id and code. */
#pragma once

#include "run_builder.h"
#include "statement.h"

/* Set the first three fields, and zero-initialize the others. */
struct shared_reader {
    struct store *store;
    struct profile_builder *builder;
    bool has_other_inputs; /* of the profile, besides this store */
    struct arena arena;
    number_map metrics, modules, files, functions; /* from the store's ids to the builder's */
    number_map first_module_paths;                 /* by base name */
    /* The set of base names that module_names_assign() may replace with several names. It must be
     * complete, by reading the modules of all selected runs, before any function is read. */
    number_map ambiguous_module_names;
    /* The set of dictionaries in which one function may stand for several files of one base name.
     */
    number_map version_1_dictionaries;
};

/* Each returns the builder's id of the record, or records a corruption and returns NONE. */
uint32_t shared_reader_get_metric(struct shared_reader *reader, int64_t id);
uint32_t shared_reader_get_module(struct shared_reader *reader, int64_t id);

/* The function has the attributes that it has in `dictionary`. `module_id` is the builder's id of a
 * module that contains it. The builder needs module_names_assign() afterwards. */
uint32_t shared_reader_get_function(struct shared_reader *reader, int64_t dictionary, int64_t id,
                                    uint32_t module_id);

/* A cache key that is equal for the dictionaries that share the builder's function. It may change
 * when the function is first read. */
uint64_t shared_reader_get_function_key(const struct shared_reader *reader, int64_t dictionary,
                                        int64_t id);

/* An `id` of 0 is "". */
string_id shared_reader_get_file(struct shared_reader *reader, int64_t id);

static inline string_id query_read_string(struct query *query, struct profile_builder *builder)
{
    return builder_intern_string(builder, query_read_text(query));
}

/* Reads a code in [0, last], or records a corruption of `table` and returns 0. */
static inline uint32_t query_read_code(struct query *query, const char *table, uint32_t last)
{
    uint32_t code = query_read_index(query, table, 0, last + 1, false);
    return code == NONE ? 0 : code;
}

/* These read the columns that follow the id, in the order that both format versions have. */
uint32_t query_read_metric(struct query *query, struct profile_builder *builder);
uint32_t query_read_module(struct query *query, struct profile_builder *builder);
uint32_t query_read_context(struct query *query, struct profile_builder *builder);

/* These read the columns that follow `run` and any position, and add to the current run. */
void query_read_marker(struct query *query, struct profile_builder *builder);
void query_read_counter(struct query *query, struct profile_builder *builder);
