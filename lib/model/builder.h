/* Building a profile. An `intern` function returns the id of the record with the given key,
 * inserting it if absent. Values, metadata and diagnostics belong to the current run: see
 * run_builder.h. */
#pragma once

#include "column_builder.h"
#include "function_table.h"
#include "stack_table.h"

/* A reader rejects a deeper stack as corrupt. */
enum { STACK_DEPTH_MAX = 1 << 20 };

/* The recorded fields of struct module, and the binary that a store has assigned to it. */
struct module_key {
    uint64_t low, high;
    int64_t mtime;
    uint64_t inode;
    string_id path, build_id, base_symbol, binary_id;
    uint32_t addressing, kind, word_size, big_endian;
};

static_assert(sizeof(struct module_key) == 4 * sizeof(uint64_t) + 8 * sizeof(uint32_t),
              "a key has no padding");

struct metric_builder {
    struct column_builder samples, arcs, callee_costs;
};

/* Initialize it with {.profile.plan = plan}, and end it with builder_deinit(). */
struct profile_builder {
    /* The records so far. Its columns are empty until builder_finish(). */
    struct profile profile;
    struct arena arena; /* for the fields below */
    TABLE(struct module_key) module_keys;
    index_vec module_last_runs; /* by module: the last run that used it, plus 1 */
    index_vec function_modules; /* by module: the cache of builder_get_function_module() */
    struct function_table functions;
    struct stack_table stacks;
    number_map
        split_bins; /* from a stack to the call of builder_add_splits() that added its splits */
    struct index context_index, arc_index;
    VEC(struct metric_builder) metrics;
    struct column_builder calls;
    bool run_has_timed_values, run_has_untimed_values; /* tracked only with a time range */
};

void builder_deinit(struct profile_builder *builder);
#define PROFILE_BUILDER(name, load_plan) \
    CLEANUP(builder_deinit) struct profile_builder name = {.profile.plan = (load_plan)}

/* Moves the result to `*profile`, and leaves the builder empty with the same plan. */
void builder_finish(struct profile_builder *builder, struct profile *profile);

static inline bool builder_retains(const struct profile_builder *builder, enum dimension dimension)
{
    return load_plan_retains(&builder->profile.plan, dimension);
}

static inline const char *builder_get_text(const struct profile_builder *builder, string_id id)
{
    return profile_get_text(&builder->profile, id);
}

string_id builder_intern_bytes(struct profile_builder *builder, struct bytes text);

/* `text` may be nullptr, which is "". */
string_id builder_intern_string(struct profile_builder *builder, const char *text);

PRINTF_LIKE(2)
string_id builder_intern_printf(struct profile_builder *builder, const char *format, ...);

/* Interns `data` as lower-case hex. */
string_id builder_intern_hex(struct profile_builder *builder, struct bytes data);

/* `counted_by` names the metric with the sample counts of this one; nullptr if it is exact. If a
 * metric of another unit has `name`, "/unit" is appended to it. */
uint32_t builder_intern_metric(struct profile_builder *builder, const char *name, const char *unit,
                               const char *counted_by);

static inline void builder_set_metric_alias(struct profile_builder *builder, uint32_t metric,
                                            string_id alias)
{
    VEC_MUTABLE(builder->profile.metrics)[metric].alias = alias;
}

/* Also records that the current run uses the module. */
uint32_t builder_intern_module(struct profile_builder *builder, struct module module);

/* The same without that record. */
uint32_t builder_intern_shared_module(struct profile_builder *builder, struct module module);

/* Only that record. */
void builder_use_module(struct profile_builder *builder, uint32_t module);
/* For a module that only the current run uses, when later records correct its description. */
void builder_replace_module(struct profile_builder *builder, uint32_t id, struct module module);

static inline void builder_mark_main_module(struct profile_builder *builder, uint32_t module)
{
    VEC_MUTABLE(builder->profile.modules)[module].flags |= MODULE_IS_MAIN;
}

/* The `module` field for a pre-symbolized function of `module`. It identifies the module's file
 * until module_names_assign() replaces it with the module's name. */
string_id builder_get_function_module(struct profile_builder *builder, uint32_t module);

static inline uint32_t builder_intern_function(struct profile_builder *builder,
                                               struct function function)
{
    return function_table_intern(&builder->functions, &builder->arena, &builder->profile, function);
}

/* For a pre-symbolized function. `file` may be 0. */
uint32_t builder_intern_named_function(struct profile_builder *builder, uint32_t module,
                                       string_id name, string_id file);

/* The caller may set the function's line and address, which are not part of its key. */
static inline struct function *builder_edit_function(struct profile_builder *builder,
                                                     uint32_t function)
{
    return VEC_MUTABLE(builder->profile.functions) + function;
}

static inline uint32_t builder_intern_frame(struct profile_builder *builder, struct frame frame)
{
    return function_table_intern_frame(&builder->functions, &builder->arena, &builder->profile,
                                       frame);
}

uint32_t builder_intern_location(struct profile_builder *builder, struct location location);

static inline uint32_t builder_intern_address(struct profile_builder *builder, uint32_t module,
                                              uint64_t address, enum location_kind kind)
{
    return builder_intern_location(builder, (struct location){address, module, 0, kind, NONE});
}

static inline uint32_t builder_intern_unknown_location(struct profile_builder *builder)
{
    return builder_intern_address(builder, builder_intern_module(builder, (struct module){}), 0,
                                  LOCATION_CODE);
}

/* For a location that only the current run uses, when its name proves to be wrong. */
void builder_clear_presymbolized_frame(struct profile_builder *builder, uint32_t id);

/* For a location that will be interned soon. */
__attribute__((always_inline)) static inline void
builder_prefetch_location(const struct profile_builder *builder, const struct location *location)
{
    index_prefetch(&builder->profile.location_index, hash_key(location, sizeof *location));
}

/* Adds the splits that a store provides, except those of bins that already have some. */
void builder_add_splits(struct profile_builder *builder, const struct split *splits,
                        uint32_t count);

/* Sets the symbolization that a store provides for `location`, unless it has one.
 * `symbols.function` is derived from `symbols.frame`. */
void builder_add_location_symbols(struct profile_builder *builder, uint32_t location,
                                  struct location_symbols symbols);

/* Sets the call site that a store provides for `arc`. */
void builder_set_call_site(struct profile_builder *builder, uint32_t arc, uint32_t location);

/* `parent` is NONE for a root. */
static inline uint32_t builder_intern_stack_node(struct profile_builder *builder, uint32_t parent,
                                                 uint32_t location)
{
    return stack_table_intern_node(&builder->stacks, &builder->profile, parent, location);
}

/* `locations` are innermost first. An empty stack becomes one unknown location. */
uint32_t builder_intern_stack(struct profile_builder *builder, const uint32_t *locations,
                              size_t depth);

#define CONTEXT_UNKNOWN ((struct context){.pid = -1, .tid = -1, .cpu = -1})
uint32_t builder_intern_context(struct profile_builder *builder, struct context context);

static inline uint32_t builder_intern_sample(struct profile_builder *builder, uint32_t context,
                                             uint32_t stack)
{
    return stack_table_intern_sample(&builder->stacks, &builder->profile, context, stack);
}

/* Appends a sample to `batch`, whose memory is in `arena`. Returns whether the batch is full. */
static inline bool sample_batch_add(struct profile_builder *builder, struct arena *arena,
                                    struct sample_batch *batch, uint32_t context,
                                    const index_vec *locations)
{
    VEC_APPEND(arena, batch->locations, locations->at, locations->count);
    if (!locations->count)
        VEC_PUSH(arena, batch->locations, builder_intern_unknown_location(builder));
    batch->contexts[batch->count++] = context;
    batch->starts[batch->count] = batch->locations.count;
    return batch->count == SAMPLE_BATCH_SIZE;
}

/* Fills `batch->samples` and empties the batch. Returns the number of samples. */
static inline uint32_t builder_intern_sample_batch(struct profile_builder *builder,
                                                   struct sample_batch *batch)
{
    return stack_table_intern_batch(&builder->stacks, &builder->profile, batch);
}

uint32_t builder_intern_arc(struct profile_builder *builder, uint32_t context, uint32_t caller,
                            uint32_t callee);

/* Reserves memory for `arc_count` more arcs, and `sample_count` more samples that each have a
 * location of their own. */
void builder_reserve_locations(struct profile_builder *builder, size_t sample_count,
                               size_t arc_count);

/* Reserves the index for `node_count` stack nodes in all. */
void builder_reserve_stack_nodes(struct profile_builder *builder, size_t node_count);
