#include "embedding.h"

#include "disassemble.h"
#include "embedded_codec.h"
#include "embedded_sources.h"
#include "embedded_tables.h"
#include "listener.h"
#include "run_range.h"
#include "stored_runs.h"

struct embedder {
    struct store *store;
    const struct profile *profile;
    struct arena arena;
    struct line_collector collector;
    struct embeddable_sources sources;
    struct code_listing code;
    int64_t *code_item_ids;     /* by function; 0 until it is interned */
    number_map excerpt_indexes; /* from the hash of a file's index and a line range */
    VEC(int64_t) excerpt_item_ids;
    struct out buffer;
};

static void embedder_deinit(struct embedder *embedder)
{
    out_deinit(&embedder->buffer);
    listing_deinit(&embedder->code);
    embeddable_sources_deinit(&embedder->sources);
    arena_deinit(&embedder->collector.arena);
    arena_deinit(&embedder->arena);
}

/* Lines of one file that belong to one function. */
struct excerpt {
    uint32_t source, function;
    struct line_range range;
};

typedef VEC(struct excerpt) excerpt_vec;

static int compare_excerpts(const void *left, const void *right)
{
    const struct excerpt *a = left, *b = right;
    return a->source != b->source       ? ORDER(a->source, b->source)
           : a->function != b->function ? ORDER(a->function, b->function)
                                        : ORDER(a->range.first, b->range.first);
}

/* Appends the span of the sampled lines for each function whose first line is unknown. */
static void add_body_ranges(const struct embedder *embedder, struct arena *arena,
                            excerpt_vec *excerpts)
{
    const struct line_collector *collector = &embedder->collector;
    number_map unlocated_functions = {};
    VEC_EACH (function, collector->functions)
        if (!embedder->profile->functions.at[*function].line)
            *map_slot(arena, &unlocated_functions, *function) = 0;
    TABLE(struct excerpt) bodies = {};
    VEC_EACH (id, collector->line_ids) {
        const struct sampled_line *line = &collector->lines.at[*id];
        const struct excerpt key = {
            find_embeddable_source(&embedder->sources, line->build, line->file), line->function};
        if (key.source == NONE || map_get(&unlocated_functions, line->function) == NONE)
            continue;
        const uint32_t index = TABLE_INTERN(arena, bodies, &key, offsetof(struct excerpt, range));
        line_range_extend(&bodies.at[index].range, line->line);
    }
    VEC_EACH (body, bodies)
        VEC_PUSH(
            arena, *excerpts,
            {body->source, body->function,
             source_check_body_range(&embedder->sources.files.at[body->source].file, body->range)});
}

/* The excerpts of the sampled lines, and the lines that a listing of instructions shows. */
static excerpt_vec list_excerpts(struct embedder *embedder, struct arena *arena)
{
    const struct embeddable_sources *sources = &embedder->sources;
    excerpt_vec excerpts = {};
    VEC_EACH (id, embedder->collector.line_ids) {
        const struct sampled_line *line = &embedder->collector.lines.at[*id];
        const uint32_t source = find_embeddable_source(sources, line->build, line->file);
        if (source != NONE)
            VEC_PUSH(
                arena, excerpts,
                {source, line->function,
                 source_find_excerpt(&sources->files.at[source].file, line->line, line->is_entry)});
    }
    VEC_EACH (function, embedder->collector.functions) {
        const struct function_code *code = listing_find_code(&embedder->code, *function);
        for (uint32_t i = 0; code && i < code->instructions.count; i++) {
            const struct instruction *instruction = &code->instructions.at[i];
            if (i && instruction->line == instruction[-1].line &&
                instruction->file == instruction[-1].file)
                continue;
            const uint32_t source =
                find_embeddable_source(sources, code->binary_id, instruction->file);
            if (source != NONE &&
                source_has_line(&sources->files.at[source].file, instruction->line))
                VEC_PUSH(arena, excerpts,
                         {source, *function, {instruction->line, instruction->line}});
        }
    }
    return excerpts;
}

/* Joins adjacent excerpts only within a function, so that its content is equal across builds. */
static void join_excerpts(excerpt_vec *excerpts)
{
    sort_array(excerpts->at, excerpts->count, sizeof *excerpts->at, compare_excerpts);
    uint32_t count = 0;
    VEC_EACH (excerpt, *excerpts) {
        struct excerpt *previous = count ? &excerpts->at[count - 1] : nullptr;
        if (!excerpt->range.first)
            continue;
        if (previous && previous->source == excerpt->source &&
            previous->function == excerpt->function &&
            excerpt->range.first <= previous->range.last + 1)
            previous->range.last = MAX(previous->range.last, excerpt->range.last);
        else
            excerpts->at[count++] = *excerpt;
    }
    excerpts->count = count;
}

static int64_t intern_excerpt(struct embedder *embedder, const struct excerpt *excerpt)
{
    const uint64_t key =
        hash_mix(hash_mix(0, excerpt->source), pair_key(excerpt->range.first, excerpt->range.last));
    uint32_t *index = map_slot(&embedder->arena, &embedder->excerpt_indexes, key);
    if (*index == NONE) {
        const struct embeddable_source *source = &embedder->sources.files.at[excerpt->source];
        struct embedded_item item = source->item;
        item.first_line = excerpt->range.first;
        embedder->buffer.size = 0;
        encode_source_lines(&embedder->buffer, &source->file, excerpt->range);
        *index = embedder->excerpt_item_ids.count;
        VEC_PUSH(
            &embedder->arena, embedder->excerpt_item_ids,
            store_intern_embedded_item(embedder->store, item, out_contents(&embedder->buffer)));
    }
    return embedder->excerpt_item_ids.at[*index];
}

static int64_t intern_code(struct embedder *embedder, const struct function_code *code)
{
    int64_t *id = &embedder->code_item_ids[code->function];
    if (*id)
        return *id;
    const struct embedded_item item = {
        EMBEDDED_CODE, profile_get_text(embedder->profile, code->binary_id),
        format_embedded_function_name(embedder->profile, code->function, &embedder->arena), ""};
    embedder->buffer.size = 0;
    encode_instructions(&embedder->buffer, &embedder->code, embedder->profile, code);
    return *id = store_intern_embedded_item(embedder->store, item, out_contents(&embedder->buffer));
}

static void embed_run(struct embedder *embedder, uint32_t run, int64_t run_id)
{
    SCRATCH(scratch);
    struct store *store = embedder->store;
    store_unlink_deleted_items(store, run_id);
    const embedded_version_table versions = store_find_embedded_versions(store, run_id, &scratch);
    collect_sampled_lines(&embedder->collector, run);
    excerpt_vec excerpts = list_excerpts(embedder, &scratch);
    add_body_ranges(embedder, &scratch, &excerpts);
    join_excerpts(&excerpts);
    VEC_EACH (excerpt, excerpts) {
        struct embeddable_source *source = &embedder->sources.files.at[excerpt->source];
        if (embedded_versions_conflict(&versions, &source->item))
            source->has_conflict = true;
        else
            store_link_embedded_item(store, run_id, intern_excerpt(embedder, excerpt));
    }
    VEC_EACH (function, embedder->collector.functions) {
        const struct function_code *code = listing_find_code(&embedder->code, *function);
        if (code)
            store_link_embedded_item(store, run_id, intern_code(embedder, code));
    }
}

static pk_error *embed_from_files(struct store *store, const pk_profile *handle,
                                  const struct symbolized_profile *symbolized,
                                  const int64_t *store_ids)
{
    const struct profile *profile = &symbolized->profile;
    CLEANUP(embedder_deinit) struct embedder embedder = {store, profile, .collector = {profile}};
    struct line_collector *collector = &embedder.collector;
    /* By run, since values of opposite sign may cancel in the totals. */
    index_vec functions = {};
    bool *is_listed = NEW(&embedder.arena, bool, profile->functions.count);
    for (uint32_t run = 0; run < profile->runs.count; run++) {
        collect_sampled_lines(collector, run);
        VEC_EACH (function, collector->functions) {
            if (!is_listed[*function])
                VEC_PUSH(&embedder.arena, functions, *function);
            is_listed[*function] = true;
        }
    }
    TRY(embeddable_sources_init(&embedder.sources, symbolized, handle->source_directories,
                                collector));
    TRY(listing_add_code(&embedder.code, symbolized, functions, handle->objdump, handle->jobs));
    VEC_EACH (reason, embedder.code.undecoded_reasons)
        listener_warn(&handle->listener, "%s", *reason);
    embedder.code_item_ids = NEW(&embedder.arena, int64_t, profile->functions.count);
    for (uint32_t run = 0; run < profile->runs.count && !store->error; run++)
        if (store_ids[run] >= 0)
            embed_run(&embedder, run, store_ids[run]);
    warn_of_rejected_sources(&embedder.sources, &handle->listener);
    return store_take_error(store);
}

static void copy_embedded_items(struct store *store, const pk_profile *handle,
                                const int64_t *store_ids)
{
    SCRATCH(scratch);
    const struct profile *profile = &handle->recorded;
    int64_t *item_ids = NEW(&scratch, int64_t, profile->embedded_items.count); /* -1 if invalid */
    uint32_t invalid_count = 0;
    for (uint32_t run = 0; run < profile->runs.count; run++) {
        if (store_ids[run] < 0)
            continue;
        SCRATCH(run_arena);
        const embedded_version_table versions =
            store_find_embedded_versions(store, store_ids[run], &run_arena);
        VEC_EACH_OF_RUN (use, profile->embedded_uses, run) {
            const struct embedded_item *item = &profile->embedded_items.at[use->item];
            if (item->kind == EMBEDDED_SOURCE && embedded_versions_conflict(&versions, item))
                continue;
            int64_t *id = &item_ids[use->item];
            if (!*id) {
                SCRATCH(content_arena);
                struct bytes data;
                const bool is_valid =
                    embedded_content_inflate(&item->content, &content_arena, &data);
                *id = is_valid ? store_intern_embedded_item(store, *item, data) : -1;
                invalid_count += !is_valid;
            }
            if (*id > 0)
                store_link_embedded_item(store, store_ids[run], *id);
        }
    }
    if (invalid_count)
        listener_warn(&handle->listener,
                      "skipped %" PRIu32
                      " embedded items whose rows are missing or corrupt. Import "
                      "their captures again with --embed",
                      invalid_count);
}

pk_error *embed_imported_runs(struct store *store, pk_profile *handle, const int64_t *store_ids,
                              bool reads_files)
{
    if (handle->recorded.embedded_items.count)
        copy_embedded_items(store, handle, store_ids);
    if (!reads_files)
        return nullptr;
    struct snapshot *snapshot;
    TRY(profile_handle_get_snapshot(handle, SNAPSHOT_LINES | SNAPSHOT_BINARIES, &snapshot));
    return embed_from_files(store, handle, &snapshot->symbolized, store_ids);
}

pk_error *embed_stored_runs(struct store *store, pk_profile *handle,
                            const struct run_selector *selector)
{
    SCRATCH(scratch);
    const run_id_vec run_ids = store_select_runs(store, selector, &scratch);
    PROFILE(stored);
    CLEANUP(symbolized_profile_deinit) struct symbolized_profile bound = {};
    CLEANUP(symbolized_profile_deinit) struct symbolized_profile rebound = {};
    CLEANUP(snapshot_deinit) struct snapshot snapshot = {};
    TRY(load_stored_profile(store, &run_ids, &stored));
    symbolizer_forget_matches(&handle->symbolizer);
    TRY(symbolizer_bind(&handle->symbolizer, &stored, false, &bound));
    symbolizer_rebind(&handle->symbolizer, &bound, &rebound);
    snapshot_init(&snapshot, &rebound, true, handle->jobs);
    return embed_from_files(store, handle, &snapshot.symbolized, run_ids.at);
}
