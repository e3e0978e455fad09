#include "loader.h"

#include "incomplete_capture.h"
#include "inherited_counts.h"

#include "listener.h"
#include "merge.h"
#include "module_names.h"
#include "run_identity.h"
#include "store_overlap.h"
#include "stored_runs.h"
#include "workers.h"

/* A range of the inputs that one thread reads. Merging the shards in order gives the profile that
 * reading all inputs in order would. */
struct shard {
    uint32_t first_input, end_input;
    struct profile_builder builder;
    struct arena arena;
    string_vec skip_reasons;
    const char *first_unrecognized_path;
    uint32_t unrecognized_count;
    bool is_on_caller_thread;
};

struct loader {
    const struct loader_options *options;
    struct read_options read_options;
    const input_vec *inputs;
    struct arena arena;
    VEC(struct shard) shards;
    struct progress progress;
    const struct input_exclusion *exclusions; /* by input; may be nullptr */
};

static void loader_deinit(struct loader *loader)
{
    VEC_EACH (shard, loader->shards) {
        builder_deinit(&shard->builder);
        arena_deinit(&shard->arena);
    }
    arena_deinit(&loader->arena);
}

static pk_error *check_for_corruption(const struct profile *profile, uint32_t first_diagnostic)
{
    for (uint32_t id = first_diagnostic; id < profile->diagnostics.count; id++)
        if (profile->diagnostics.at[id].severity == SEVERITY_CORRUPTION)
            return error_create(PK_ERROR_TRUNCATED, "%s",
                                profile_get_text(profile, profile->diagnostics.at[id].text));
    return nullptr;
}

static pk_error *read_run(const struct loader *loader, const struct input *input, struct file *file,
                          const struct input_contents *contents, struct profile_builder *builder)
{
    uint32_t first_diagnostic = builder->profile.diagnostics.count;
    builder_begin_run(builder, input->path, contents->format->name);
    set_run_identity(builder, input, file);
    if (contents->is_truncated)
        builder_add_corruption(builder, create_truncated_stream_error(file));
    TRY(contents->format->read(
        &(struct capture){input->path, contents->data, file, &loader->read_options}, builder));
    builder_end_run(builder);
    if (!loader->options->rejects_corruption)
        return nullptr;
    pk_error *error = check_for_corruption(&builder->profile, first_diagnostic);
    if (!error || loader->options->keep_going)
        return error;
    if (loader->inputs->count > 1)
        return input->kind == INPUT_FILE
                   ? error_advise(error, "To store its readable part, import it alone")
                   : error;
    if (!record_incomplete_capture(builder, input, file))
        return error;
    pk_error_destroy(error);
    return nullptr;
}

/* A capture need not identify its build, so the definition of each function serves as its `build`.
 * Runs then share a function only if they agree on its file, line and address. */
static pk_error *read_run_with_own_definitions(const struct loader *loader,
                                               const struct input *input, struct file *file,
                                               const struct input_contents *contents,
                                               struct profile_builder *builder)
{
    PROFILE_BUILDER(run_builder, builder->profile.plan);
    TRY(read_run(loader, input, file, contents, &run_builder));
    for (uint32_t id = 0; id < run_builder.profile.functions.count; id++) {
        struct function *function = builder_edit_function(&run_builder, id);
        if (function->file || function->line || function->address)
            function->build = builder_intern_printf(&run_builder, "%s:%" PRIu32 ":%" PRIx64,
                                                    builder_get_text(&run_builder, function->file),
                                                    function->line, function->address);
    }
    PROFILE(profile);
    builder_finish(&run_builder, &profile);
    builder_merge_profile(builder, &profile);
    return nullptr;
}

static pk_error *read_capture(const struct loader *loader, struct shard *shard,
                              const struct input *input, struct file *file,
                              struct profile_builder *builder)
{
    SCRATCH(scratch);
    struct input_contents contents;
    TRY(input_open(input, file, &scratch, &contents));
    if (contents.format) {
        const bool separates_definitions = contents.format->has_function_definitions &&
                                           loader->inputs->count > 1 &&
                                           builder_retains(builder, DIMENSION_BUILDS);
        pk_error *error = separates_definitions ? read_run_with_own_definitions(loader, input, file,
                                                                                &contents, builder)
                                                : read_run(loader, input, file, &contents, builder);
        return error_prefix(error, "%s", input->path);
    }
    if (!shard->unrecognized_count++)
        shard->first_unrecognized_path = input->path;
    return nullptr;
}

static pk_error *read_store(const struct loader *loader, const struct shard *shard,
                            const struct input *input, const run_id_vec *excluded_ids,
                            struct profile_builder *builder)
{
    SCRATCH(scratch);
    STORE(store);
    struct lock_policy lock_policy = loader->options->lock_policy;
    lock_policy.listener = shard->is_on_caller_thread ? lock_policy.listener : nullptr;
    TRY(store_open(&store, input->path, STORE_READ, lock_policy));
    run_id_vec ids = store_select_runs(&store, loader->options->selector, &scratch);
    uint32_t count = 0, next_excluded = 0;
    VEC_EACH (id, ids) {
        while (next_excluded < excluded_ids->count && excluded_ids->at[next_excluded] < *id)
            next_excluded++;
        if (next_excluded == excluded_ids->count || excluded_ids->at[next_excluded] != *id)
            ids.at[count++] = *id;
    }
    ids.count = count;
    const struct store_load_options options = {.allows_summaries =
                                                   loader->options->allows_summaries,
                                               .has_other_inputs = loader->inputs->count > 1};
    return read_stored_runs(&store, &ids, options, builder);
}

static pk_error *read_input(const struct loader *loader, struct shard *shard,
                            const struct input *input, struct file *file,
                            struct profile_builder *builder)
{
    const struct input_exclusion exclusion = loader->exclusions
                                                 ? loader->exclusions[input - loader->inputs->at]
                                                 : (struct input_exclusion){};
    if (input->kind == INPUT_STORE)
        return read_store(loader, shard, input, &exclusion.run_ids, builder);
    if (exclusion.is_excluded || !run_selector_accepts_captures(loader->options->selector))
        return nullptr;
    return file_check_read(file, read_capture(loader, shard, input, file, builder));
}

/* Reads into a separate builder, so that a failure leaves nothing in the shard. */
static void read_input_or_skip(const struct loader *loader, struct shard *shard,
                               const struct input *input, struct file *file)
{
    PROFILE_BUILDER(builder, loader->options->plan);
    SCOPED_ERROR(error) = read_input(loader, shard, input, file, &builder);
    if (error == error_out_of_memory())
        memory_exhausted();
    if (error)
        VEC_PUSH(&shard->arena, shard->skip_reasons,
                 arena_strdup(&shard->arena, pk_error_message(error)));
    else
        builder_merge(&shard->builder, &builder);
}

static pk_error *read_shard(void *context, uint32_t shard_index, unsigned worker)
{
    struct loader *loader = context;
    struct shard *shard = &loader->shards.at[shard_index];
    shard->is_on_caller_thread = worker == 0;
    CLEANUP(file_close) struct file file = {.reports_progress = true};
    for (uint32_t i = shard->first_input; i < shard->end_input; i++) {
        const struct input *input = &loader->inputs->at[i];
        pk_error *error = nullptr;
        if (loader->options->keep_going)
            read_input_or_skip(loader, shard, input, &file);
        else
            error = read_input(loader, shard, input, &file, &shard->builder);
        if (error)
            return loader->inputs->count > 1 ? error_advise(error, "--keep-going skips such inputs")
                                             : error;
        progress_advance(&loader->progress, worker);
    }
    return nullptr;
}

/* Gives each shard an equal share of the bytes, counting a fixed cost for opening a file. */
static void create_shards(struct loader *loader, uint32_t shard_count)
{
    enum { OPEN_COST_BYTES = 32 << 10 };
    const input_vec *inputs = loader->inputs;
    uint64_t total_bytes = 0, assigned_bytes = 0;
    VEC_EACH (input, *inputs)
        total_bytes += input->size + OPEN_COST_BYTES;
    for (uint32_t i = 0, end = 0; i < shard_count; i++) {
        uint32_t first = end;
        while (end < inputs->count &&
               (i + 1 == shard_count || assigned_bytes < total_bytes / shard_count * (i + 1)))
            assigned_bytes += inputs->at[end++].size + OPEN_COST_BYTES;
        VEC_PUSH(&loader->arena, loader->shards,
                 {first, end, {.profile.plan = loader->options->plan}});
    }
}

/* Returns the number of inputs that were skipped. */
static uint32_t warn_of_unread_inputs(const struct loader *loader)
{
    const char *first_unrecognized_path = nullptr;
    uint32_t unrecognized_count = 0, skipped_count = 0;
    VEC_EACH (shard, loader->shards) {
        VEC_EACH (reason, shard->skip_reasons)
            listener_warn(loader->options->listener, "skipped %s", *reason);
        skipped_count += shard->skip_reasons.count;
        if (!unrecognized_count)
            first_unrecognized_path = shard->first_unrecognized_path;
        unrecognized_count += shard->unrecognized_count;
    }
    warn_of_unrecognized_files(loader->options->listener, first_unrecognized_path,
                               unrecognized_count);
    return skipped_count;
}

pk_error *load_profile(const struct loader_options *options, const input_vec *inputs,
                       struct profile *profile, uint32_t *skipped_count)
{
    CLEANUP(loader_deinit)
    struct loader loader = {options, options->read, inputs,
                            .progress = {options->listener, inputs->count}};
    uint32_t shard_count = MAX(MIN(options->read.jobs, inputs->count), 1);
    loader.read_options.jobs /= shard_count;
    find_store_overlaps(inputs, options->selector, options->lock_policy, options->symbolizer,
                        &loader.arena, &loader.exclusions);
    create_shards(&loader, shard_count);
    TRY(workers_run(shard_count, shard_count, read_shard, &loader));
    PROFILE_BUILDER(builder, options->plan);
    VEC_EACH (shard, loader.shards)
        builder_merge(&builder, &shard->builder);
    builder_apply_period(&builder);
    add_inherited_count_diagnostics(&builder);
    module_names_assign(&builder);
    builder_finish(&builder, profile);
    *skipped_count = warn_of_unread_inputs(&loader);
    return nullptr;
}
