#include "dictionary_writer.h"

#include "path.h"
#include "run_range.h"
#include "run_view.h"
#include "value_codec.h"

struct dictionary_writer *dictionary_writer_create(struct arena *arena, struct store *store,
                                                   const struct profile *profile)
{
    struct dictionary_writer *writer = NEW(arena, struct dictionary_writer, 1);
    *writer = (struct dictionary_writer){
        store,
        profile,
        arena,
        index_first_splits(profile, arena),
        .modules = id_subset_create(arena, profile->modules.count),
        .functions = id_subset_create(arena, profile->functions.count),
        .frames = id_subset_create(arena, profile->frames.count),
        .locations = id_subset_create(arena, profile->locations.count),
        .stacks = id_subset_create(arena, profile->stacks.count),
        .contexts = id_subset_create(arena, profile->contexts.count),
        .arcs = id_subset_create(arena, profile->arcs.count),
        .module_locations = arena_indexes(arena, profile->modules.count),
        .function_modules = arena_indexes(arena, profile->functions.count),
        .replacement_files = arena_indexes(arena, profile->functions.count),
        .module_ids = NEW(arena, int64_t, profile->modules.count),
        .function_ids = NEW(arena, int64_t, profile->functions.count),
        .file_ids = NEW(arena, int64_t, (size_t)profile->strings.count + 1),
        .row_functions = NEW(arena, uint32_t, profile->functions.count),
        .unified_functions = unify_functions(arena, profile),
        .function_rows = {store, "dictionary_function"},
        .frame_rows = {store, "frame"},
        .location_rows = {store, "location"},
        .stack_rows = {store, "stack"},
        .split_rows = {store, "split"},
        .context_rows = {store, "context"}};
    for (uint32_t id = 0; id < profile->diagnostics.count; id++)
        if (profile->diagnostics.at[id].module != NONE)
            VEC_PUSH(arena, writer->module_diagnostics, id);
    return writer;
}

static void select_run_records(struct dictionary_writer *writer, uint32_t run)
{
    const struct profile *profile = writer->profile, *recorded = profile_get_recorded(profile);
    VEC_EACH_OF_RUN (use, profile->run_modules, run)
        id_subset_add(&writer->modules, use->module);
    VEC_EACH_OF_RUN (entry, profile->calls.entries, run)
        id_subset_add(&writer->arcs, entry->row);
    VEC_EACH (metric, profile->metrics) {
        VEC_EACH_OF_RUN (entry, metric->arcs.entries, run)
            id_subset_add(&writer->arcs, entry->row);
        VEC_EACH_OF_RUN (entry, metric->samples.entries, run) {
            const struct sample *sample = &profile->samples.at[entry->row];
            id_subset_add(&writer->contexts, sample->context);
            add_stack_closure(profile, writer->first_splits, &writer->stacks, sample->stack);
            if (recorded->samples.at != profile->samples.at)
                add_stack_closure(profile, writer->first_splits, &writer->stacks,
                                  recorded->samples.at[entry->row].stack);
        }
    }
}

static void select_frame(struct dictionary_writer *writer, uint32_t id)
{
    const struct frame *frames = writer->profile->frames.at;
    for (; id_subset_add(&writer->frames, id); id = frames[id].inlined_into)
        id_subset_add(&writer->functions, frames[id].function);
}

static void select_code(struct dictionary_writer *writer)
{
    const struct profile *profile = writer->profile;
    VEC_EACH (id, writer->stacks.ids)
        id_subset_add(&writer->locations, profile->stacks.at[*id].location);
    VEC_EACH (id, writer->arcs.ids) {
        const struct arc *arc = &profile->arcs.at[*id];
        id_subset_add(&writer->locations, arc->caller);
        id_subset_add(&writer->locations, arc->callee);
        id_subset_add(&writer->locations, profile_get_call_site(profile, arc));
        id_subset_add(&writer->contexts, arc->context);
    }
    id_subset_sort(&writer->locations);
    VEC_EACH (id, writer->locations.ids) {
        const struct location *location = &profile->locations.at[*id];
        const struct location_symbols *symbols = profile_get_symbols(profile, *id);
        id_subset_add(&writer->modules, location->module);
        select_frame(writer, location->presymbolized_frame);
        select_frame(writer, symbols->frame);
        writer->module_locations[location->module] =
            MIN(writer->module_locations[location->module], *id);
        writer->function_modules[symbols->function] = location->module;
    }
}

/* Whether the function's file can be that of another build than the one of `frame`. */
static bool may_have_foreign_file(struct dictionary_writer *writer, const struct frame *frame)
{
    const struct profile *profile = writer->profile;
    if (!writer->frame_files.count)
        VEC_EACH (other, profile->frames)
            *map_slot(writer->arena, &writer->frame_files, pair_key(other->function, other->file)) =
                0;
    const string_id file = profile->functions.at[frame->function].file;
    return map_get(&writer->frame_files, pair_key(frame->function, file)) != NONE ||
           strcmp(path_base(profile_get_text(profile, file)),
                  path_base(profile_get_text(profile, frame->file))) == 0;
}

/* Format version 1 has one file per function for all builds, but each frame has its own. If none of
 * the dictionary's frames has the function's file, it is replaced by theirs, or by 0 if they
 * differ. A function whose sampled code is all from an included file retains its own. */
static void find_replacement_files(struct dictionary_writer *writer)
{
    const struct profile *profile = writer->profile;
    SCRATCH(scratch);
    number_map common_files = {}, confirmed_functions = {};
    VEC_EACH (id, writer->frames.ids) {
        const struct frame *frame = &profile->frames.at[*id];
        if (!frame->file)
            continue;
        uint32_t *file = map_slot(&scratch, &common_files, frame->function);
        *file = *file == NONE || *file == frame->file ? frame->file : 0;
        if (frame->file == profile->functions.at[frame->function].file)
            *map_slot(&scratch, &confirmed_functions, frame->function) = 0;
    }
    VEC_EACH (id, writer->frames.ids) {
        const struct frame *frame = &profile->frames.at[*id];
        if (frame->file && profile->functions.at[frame->function].file &&
            map_get(&confirmed_functions, frame->function) == NONE &&
            may_have_foreign_file(writer, frame))
            writer->replacement_files[frame->function] = map_get(&common_files, frame->function);
    }
}

/* Returns the function with the attributes that the current dictionary stores. */
static struct function get_stored_function(const struct dictionary_writer *writer, uint32_t id)
{
    struct function function = writer->profile->functions.at[id];
    if (writer->replacement_files[id] != NONE) {
        function.file = writer->replacement_files[id];
        function.line = function.declaration_line = 0;
    }
    return function;
}

static int64_t get_file_id(struct dictionary_writer *writer, string_id path)
{
    if (!writer->file_ids[path])
        writer->file_ids[path] =
            store_intern_source_file(writer->store, profile_get_text(writer->profile, path));
    return writer->file_ids[path];
}

static void intern_shared_records(struct dictionary_writer *writer)
{
    const struct profile *profile = writer->profile;
    VEC_EACH (id, writer->modules.ids)
        if (!writer->module_ids[*id])
            writer->module_ids[*id] =
                store_intern_module(writer->store, profile, &profile->modules.at[*id]);
    SCRATCH(scratch);
    number_map first_by_store_id = {};
    VEC_EACH (id, writer->functions.ids) {
        const struct function function = get_stored_function(writer, *id);
        if (!writer->function_ids[*id])
            writer->function_ids[*id] = store_intern_function(writer->store, profile, &function,
                                                              get_file_id(writer, function.file));
        uint32_t *first =
            map_slot(&scratch, &first_by_store_id, (uint64_t)writer->function_ids[*id]);
        writer->row_functions[*id] = *first = MIN(*first, *id);
    }
    VEC_EACH (id, writer->functions.ids) {
        /* A function that only other runs use must not give its row to this dictionary. */
        uint32_t unified = writer->unified_functions[*id];
        if (unified != *id && id_subset_get_index(&writer->functions, unified) != NONE &&
            writer->function_modules[unified] != NONE)
            writer->row_functions[*id] = writer->row_functions[unified];
    }
}

void dictionary_writer_select(struct dictionary_writer *writer, const index_vec *runs)
{
    VEC_EACH (id, writer->modules.ids)
        writer->module_locations[*id] = NONE;
    VEC_EACH (id, writer->functions.ids)
        writer->function_modules[*id] = writer->replacement_files[*id] = NONE;
    struct id_subset *subsets[] = {&writer->modules,   &writer->functions, &writer->frames,
                                   &writer->locations, &writer->stacks,    &writer->contexts,
                                   &writer->arcs};
    for (size_t i = 0; i < ARRAY_SIZE(subsets); i++)
        id_subset_clear(subsets[i]);
    VEC_EACH (run, *runs)
        select_run_records(writer, *run);
    select_code(writer);
    for (size_t i = 0; i < ARRAY_SIZE(subsets); i++)
        id_subset_sort(subsets[i]);
}

void dictionary_writer_begin(struct dictionary_writer *writer, const index_vec *runs)
{
    dictionary_writer_select(writer, runs);
    bool has_version_1_runs = false;
    VEC_EACH (run, *runs)
        has_version_1_runs |= writer->profile->runs.at[*run].from_ns == RUN_POSSIBLY_PARTIAL;
    if (has_version_1_runs)
        find_replacement_files(writer);
    intern_shared_records(writer);

    struct store *store = writer->store;
    /* Not from the tables' own ids: their last rows may have been deleted by hand. */
    QUERY(last, store,
          "SELECT first_frame + frame_count, first_location + location_count, first_stack + "
          "stack_count, first_context + context_count FROM dictionary ORDER BY id DESC LIMIT 1");
    bool has_last = query_next(&last);
    int64_t *first_ids[] = {&writer->first_frame, &writer->first_location, &writer->first_stack,
                            &writer->first_context};
    for (size_t i = 0; i < ARRAY_SIZE(first_ids); i++)
        *first_ids[i] = has_last ? query_read_integer(&last) : 0;
    writer->run_count = runs->count;
    writer->id = 1 + MAX(STORE_EXECUTE(store, "SELECT seq FROM sqlite_sequence WHERE name = ?",
                                       sql_text("dictionary")),
                         0);
}

/* The store's id of a record, or NULL for NONE. */
static struct sql_value get_record_id(const struct id_subset *subset, int64_t first, uint32_t id)
{
    return sql_optional(id == NONE ? -1 : first + id_subset_get_index(subset, id), -1);
}

/* After a table's first new row the id is NULL: SQLite then appends the next id without a search.
 */
static struct sql_value get_new_row_id(const struct id_subset *subset, int64_t first, uint32_t id)
{
    return id == subset->ids.at[0] ? sql_integer(first) : sql_text("");
}

/* Fails if rows that belong to no dictionary made SQLite assign other ids than the expected ones.
 */
static void finish_new_rows(struct inserter *rows, const struct id_subset *subset, int64_t first)
{
    inserter_flush(rows);
    if (subset->ids.count &&
        sqlite3_last_insert_rowid(rows->store->db) != first + subset->ids.count - 1)
        store_fail_corrupt(rows->store, "dictionary");
}

static void insert_functions(struct dictionary_writer *writer)
{
    SCRATCH(scratch);
    number_map inserted = {};
    /* Those with a module come first, in case two functions have one store id. */
    for (int pass = 0; pass < 2; pass++) {
        VEC_EACH (id, writer->functions.ids) {
            const struct function function = get_stored_function(writer, *id);
            uint32_t module = writer->function_modules[*id];
            if ((module == NONE) != pass ||
                ++*map_slot(&scratch, &inserted, (uint64_t)writer->function_ids[*id]))
                continue;
            INSERT_ROW(&writer->function_rows, sql_integer(writer->id),
                       sql_integer(writer->function_ids[*id]),
                       sql_optional(module == NONE ? -1 : writer->module_ids[module], -1),
                       sql_integer(function.linkage),
                       sql_optional(get_file_id(writer, function.file), -1),
                       sql_integer(function.line), sql_unsigned(function.address),
                       sql_integer(function.declaration_line));
        }
    }
    inserter_flush(&writer->function_rows);
}

static void insert_frames_and_locations(struct dictionary_writer *writer)
{
    const struct profile *profile = writer->profile;
    const struct id_subset *frames = &writer->frames;
    VEC_EACH (id, frames->ids) {
        const struct frame *frame = &profile->frames.at[*id];
        INSERT_ROW(&writer->frame_rows, get_new_row_id(frames, writer->first_frame, *id),
                   sql_integer(writer->function_ids[frame->function]),
                   sql_optional(get_file_id(writer, frame->file), -1), sql_integer(frame->line),
                   get_record_id(frames, writer->first_frame, frame->inlined_into));
    }
    finish_new_rows(&writer->frame_rows, frames, writer->first_frame);
    VEC_EACH (id, writer->locations.ids) {
        const struct location *location = &profile->locations.at[*id];
        const struct location_symbols *symbols = profile_get_symbols(profile, *id);
        INSERT_ROW(
            &writer->location_rows, get_new_row_id(&writer->locations, writer->first_location, *id),
            sql_unsigned(location->address), sql_integer(writer->module_ids[location->module]),
            sql_integer(location->span), sql_integer(location->kind),
            get_record_id(frames, writer->first_frame, location->presymbolized_frame),
            get_record_id(frames, writer->first_frame, symbols->frame),
            sql_integer(writer->function_ids[symbols->function]),
            sql_unsigned(symbols->link_address), sql_unsigned(symbols->line_start));
    }
    finish_new_rows(&writer->location_rows, &writer->locations, writer->first_location);
}

static void insert_stacks(struct dictionary_writer *writer)
{
    const struct profile *profile = writer->profile;
    const struct id_subset *stacks = &writer->stacks;
    VEC_EACH (id, stacks->ids) {
        const struct stack *node = &profile->stacks.at[*id];
        const struct sql_value stack_id = get_record_id(stacks, writer->first_stack, *id);
        INSERT_ROW(&writer->stack_rows, get_new_row_id(stacks, writer->first_stack, *id),
                   get_record_id(stacks, writer->first_stack, node->parent),
                   get_record_id(&writer->locations, writer->first_location, node->location));
        const uint32_t first = writer->first_splits ? writer->first_splits[*id] : NONE;
        for (uint32_t i = first;
             i < profile->symbols.splits.count && profile->symbols.splits.at[i].bin_stack == *id;
             i++)
            INSERT_ROW(&writer->split_rows, stack_id, sql_integer(i - first),
                       get_record_id(stacks, writer->first_stack,
                                     profile->symbols.splits.at[i].part_stack),
                       sql_real(profile->symbols.splits.at[i].share));
    }
    finish_new_rows(&writer->stack_rows, stacks, writer->first_stack);
    inserter_flush(&writer->split_rows);
}

static void insert_contexts(struct dictionary_writer *writer)
{
    const struct profile *profile = writer->profile;
    VEC_EACH (id, writer->contexts.ids) {
        const struct context *context = &profile->contexts.at[*id];
        INSERT_ROW(
            &writer->context_rows, get_record_id(&writer->contexts, writer->first_context, *id),
            sql_optional(context->pid, -1), sql_optional(context->tid, -1),
            sql_optional(context->cpu, -1), sql_string(profile, context->process),
            sql_string(profile, context->thread), sql_string(profile, context->labels),
            sql_string(profile, context->drop_frames), sql_string(profile, context->keep_frames));
    }
    inserter_flush(&writer->context_rows);
}

static void insert_module_diagnostics(struct dictionary_writer *writer)
{
    SCRATCH(scratch);
    number_map inserted = {};
    VEC_EACH (id, writer->module_diagnostics) {
        const struct diagnostic *diagnostic = &writer->profile->diagnostics.at[*id];
        if (id_subset_get_index(&writer->modules, diagnostic->module) != NONE &&
            !++*map_slot(&scratch, &inserted, pair_key(diagnostic->module, diagnostic->text)))
            STORE_EXECUTE(writer->store, "INSERT INTO module_diagnostic VALUES (?, ?, ?, ?, ?)",
                          sql_integer(writer->id), sql_integer(inserted.count),
                          sql_integer(writer->module_ids[diagnostic->module]),
                          sql_integer(diagnostic->severity),
                          sql_string(writer->profile, diagnostic->text));
    }
}

static void insert_dictionary(struct dictionary_writer *writer)
{
    const struct id_subset *locations = &writer->locations;
    OUT_TO_MEMORY(arcs);
    VEC_EACH (id, writer->arcs.ids) {
        const struct arc *arc = &writer->profile->arcs.at[*id];
        encode_arc(&arcs,
                   &(struct stored_arc){id_subset_get_index(locations, arc->caller),
                                        id_subset_get_index(locations, arc->callee),
                                        id_subset_get_index(&writer->contexts, arc->context),
                                        id_subset_get_index(locations, profile_get_call_site(
                                                                           writer->profile, arc))});
    }
    STORE_EXECUTE(writer->store,
                  "INSERT INTO dictionary VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                  sql_integer(writer->id), sql_integer(writer->run_count),
                  sql_integer(writer->first_frame), sql_integer(writer->frames.ids.count),
                  sql_integer(writer->first_location), sql_integer(locations->ids.count),
                  sql_integer(writer->first_stack), sql_integer(writer->stacks.ids.count),
                  sql_integer(writer->first_context), sql_integer(writer->contexts.ids.count),
                  sql_integer(writer->arcs.ids.count), sql_bytes(SQLITE_BLOB, out_contents(&arcs)));
}

void dictionary_writer_insert(struct dictionary_writer *writer)
{
    insert_dictionary(writer);
    insert_functions(writer);
    insert_frames_and_locations(writer);
    insert_stacks(writer);
    insert_contexts(writer);
    insert_module_diagnostics(writer);
}
