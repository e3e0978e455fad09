#include "listing_loader.h"

#include "disassemble.h"
#include "embedded_codec.h"
#include "lock.h"
#include "scan.h"

/* A source file has at most one line per byte. */
enum { LINE_COUNT_MAX = 64 << 20 };

void listing_loader_init(struct listing_loader *loader, pk_profile *handle,
                         const struct snapshot *snapshot, struct code_listing *listing)
{
    const struct profile *profile = snapshot_get_profile(snapshot);
    *loader = (struct listing_loader){
        handle, &snapshot->symbolized, listing,
        create_source_search(&snapshot->symbolized, handle->source_directories),
        .collector = {profile}};
    const uint32_t item_count = handle->recorded.embedded_items.count;
    if (!item_count)
        return;
    struct arena *arena = &loader->arena;
    uint32_t *name_ids = arena_indexes(arena, item_count);
    for (uint32_t id = 0; id < item_count; id++) {
        const struct embedded_item *item = &handle->recorded.embedded_items.at[id];
        if (item->kind == EMBEDDED_INVALID || item->line_count > LINE_COUNT_MAX)
            loader->has_invalid_items = true;
        else
            name_ids[id] = string_intern(arena, &loader->names, bytes_of(item->name));
    }
    loader->items_by_name =
        group_by(arena, name_ids, sizeof *name_ids, item_count, loader->names.count + 1);
    collect_sampled_lines(&loader->collector, NONE);
    loader->lines_by_file =
        VEC_GROUP_BY(arena, loader->collector.lines, file, profile->strings.count + 1);
}

void listing_loader_deinit(struct listing_loader *loader)
{
    source_search_deinit(&loader->search);
    arena_deinit(&loader->collector.arena);
    arena_deinit(&loader->arena);
}

typedef VEC(const struct embedded_item *) item_vec;

static item_vec find_items(const struct listing_loader *loader, enum embedded_kind kind,
                           const char *name, struct arena *arena)
{
    item_vec items = {};
    const string_id id = loader->names.count ? string_find(&loader->names, bytes_of(name)) : NONE;
    if (id == NONE)
        return items;
    const struct groups *groups = &loader->items_by_name;
    for (uint32_t i = groups->start[id]; i < groups->start[id + 1]; i++) {
        const struct embedded_item *item =
            &loader->handle->recorded.embedded_items.at[groups->members[i]];
        if (item->kind == kind)
            VEC_PUSH(arena, items, item);
    }
    return items;
}

/* Assembles one file from the excerpts of all builds. */
struct file_assembler {
    struct arena arena;
    struct source_file file;
    bool *is_omitted;   /* by line: no one text is right for all builds */
    number_map covered; /* the pairs of a build and a line that an excerpt has */
    bool is_ambiguous, is_incomplete;
};

static void add_excerpt(struct listing_loader *loader, struct file_assembler *assembler,
                        const struct embedded_item *item)
{
    struct bytes text;
    if (!embedded_content_inflate(&item->content, &loader->listing->arena, &text)) {
        assembler->is_incomplete = true;
        return;
    }
    const string_id build =
        string_find(&loader->symbolized->profile.strings, bytes_of(item->build));
    struct bytes text_line;
    for (uint32_t line = item->first_line;
         line && line <= item->line_count && scan_line(&text, &text_line); line++) {
        struct bytes *known = &assembler->file.lines.at[line - 1];
        if (!known->start)
            *known = text_line.size ? text_line : bytes_of("");
        else if (known->size != text_line.size ||
                 memcmp(known->start, text_line.start, known->size) != 0)
            assembler->is_ambiguous = assembler->is_omitted[line] = true;
        *map_slot(&assembler->arena, &assembler->covered, pair_key(build, line)) = 0;
    }
}

/* Omits the sampled lines of builds that did not embed them, since their text may differ. */
static void check_sampled_lines(const struct listing_loader *loader,
                                struct file_assembler *assembler)
{
    const struct groups *groups = &loader->lines_by_file;
    const string_id path = assembler->file.path;
    for (uint32_t i = groups->start[path]; i < groups->start[path + 1]; i++) {
        const struct sampled_line *line = &loader->collector.lines.at[groups->members[i]];
        /* An item has no build if its module had no binary when it was embedded. */
        if (line->is_entry ||
            map_get(&assembler->covered, pair_key(line->build, line->line)) != NONE ||
            map_get(&assembler->covered, pair_key(0, line->line)) != NONE)
            continue;
        assembler->is_incomplete = true;
        if (line->line <= assembler->file.lines.count)
            assembler->is_omitted[line->line] = true;
    }
}

/* Adds the file on disk, and returns true, if it has the text that all `items` were taken from. */
static bool add_identical_file(struct listing_loader *loader, item_vec items, string_id path,
                               uint32_t function)
{
    CODE_LISTING(trial);
    listing_add_source(&trial, &loader->search, path, function);
    const uint64_t hash = hash_source_lines(listing_find_file(&trial, path));
    VEC_EACH (item, items)
        if ((*item)->file_hash != hash)
            return false;
    listing_add_source(loader->listing, &loader->search, path, function);
    return true;
}

static void add_embedded_file(struct listing_loader *loader, item_vec items, string_id path,
                              uint32_t function)
{
    struct code_listing *listing = loader->listing;
    struct file_assembler assembler = {
        .file = {path, SOURCE_FOUND, items.at[0]->found_path, .is_embedded = true}};
    ARENA_GUARD(&assembler.arena);
    struct source_file *file = &assembler.file;
    VEC_EACH (item, items) {
        VEC_EXTEND(&listing->arena, file->lines, (*item)->line_count);
        if ((*item)->state == SOURCE_NEWER)
            file->state = SOURCE_NEWER;
    }
    assembler.is_omitted = NEW(&assembler.arena, bool, (size_t)file->lines.count + 1);
    VEC_EACH (item, items)
        add_excerpt(loader, &assembler, *item);
    check_sampled_lines(loader, &assembler);
    if (assembler.is_incomplete && add_identical_file(loader, items, path, function))
        return;
    for (uint32_t line = 1; line <= file->lines.count; line++)
        if (assembler.is_omitted[line])
            file->lines.at[line - 1] = (struct bytes){};
    if (assembler.is_ambiguous || assembler.is_incomplete)
        file->state = assembler.is_ambiguous ? SOURCE_AMBIGUOUS : SOURCE_INCOMPLETE;
    TABLE_INTERN(&listing->arena, listing->files, file, sizeof path);
}

void listing_loader_add_source(struct listing_loader *loader, string_id path, uint32_t function)
{
    struct code_listing *listing = loader->listing;
    if (!path || listing_find_file(listing, path))
        return;
    SCRATCH(scratch);
    const item_vec items = find_items(
        loader, EMBEDDED_SOURCE, profile_get_text(&loader->symbolized->profile, path), &scratch);
    /* An invalid item may have been of this file, which may have been edited since. */
    const struct source_file lost_file = {path, SOURCE_INCOMPLETE};
    if (items.count)
        add_embedded_file(loader, items, path, function);
    else if (loader->has_invalid_items)
        TABLE_INTERN(&listing->arena, listing->files, &lost_file, sizeof path);
    else
        listing_add_source(listing, &loader->search, path, function);
}

static bool has_undecoded_instruction(const struct function_code *code)
{
    VEC_EACH (instruction, code->instructions)
        if (instruction->is_undecoded)
            return true;
    return false;
}

static bool has_source_lines(const struct function_code *code)
{
    VEC_EACH (instruction, code->instructions)
        if (instruction->line)
            return true;
    return false;
}

/* What an embedded item must have. */
struct code_requirements {
    bool has_lines, is_decoded;
};

/* Returns false if no valid item has the instructions of `function` in the build `binary_id`. */
static bool add_embedded_code(struct listing_loader *loader, uint32_t function, string_id binary_id,
                              struct code_requirements required)
{
    SCRATCH(scratch);
    const struct profile *profile = &loader->symbolized->profile;
    struct code_listing *listing = loader->listing;
    const item_vec items =
        find_items(loader, EMBEDDED_CODE,
                   format_embedded_function_name(profile, function, &scratch), &scratch);
    VEC_EACH (item, items) {
        struct function_code code = {function, binary_id};
        struct bytes data;
        if (strcmp((*item)->build, profile_get_text(profile, binary_id)) == 0 &&
            embedded_content_inflate(&(*item)->content, &listing->arena, &data) &&
            decode_instructions(data, listing, profile, &code) &&
            (!required.has_lines || has_source_lines(&code)) &&
            (!required.is_decoded || !has_undecoded_instruction(&code))) {
            if (has_undecoded_instruction(&code))
                code.undecoded_reason = listing_intern_undecoded_reason(
                    listing, "they were not decoded at the import. Import the captures again with "
                             "--embed --objdump PROGRAM");
            TABLE_INTERN(&listing->arena, listing->functions, &code, sizeof code.function);
            return true;
        }
    }
    return false;
}

static bool has_code(const struct symbolized_profile *symbolized, uint32_t module)
{
    const struct binding *binding = get_binding(symbolized, module);
    return binding && !binding->binary->is_debug_only && !binding->binary->is_symbol_list;
}

/* Adds the best embedded item, unless the binary of `module` can give more. Returns false if it
 * adds none. */
static bool add_best_embedded_code(struct listing_loader *loader, uint32_t function,
                                   uint32_t module)
{
    static const struct code_requirements preferences[] = {
        {true, true}, {true, false}, {false, true}, {false, false}};
    const string_id binary_id = loader->symbolized->profile.modules.at[module].binary_id;
    const size_t count = !has_code(loader->symbolized, module) ? ARRAY_SIZE(preferences)
                         : loader->handle->objdump             ? 1
                                                               : 2;
    for (size_t i = 0; i < count; i++)
        if (add_embedded_code(loader, function, binary_id, preferences[i]))
            return true;
    return false;
}

/* Takes each function from the first module that has it, as listing_add_code() does. */
static void add_embedded_functions(struct listing_loader *loader, index_vec functions)
{
    SCRATCH(scratch);
    const struct profile *profile = &loader->symbolized->profile;
    bool *is_pending = NEW(&scratch, bool, profile->functions.count);
    VEC_EACH (function, functions)
        is_pending[*function] = true;
    number_map attempted = {};
    const struct groups by_module =
        VEC_GROUP_BY(&scratch, profile->locations, module, profile->modules.count);
    for (uint32_t i = 0; i < by_module.start[profile->modules.count]; i++) {
        const uint32_t location = by_module.members[i];
        const uint32_t function = profile_get_symbols(profile, location)->function;
        const uint32_t module = profile->locations.at[location].module;
        const string_id binary_id = profile->modules.at[module].binary_id;
        if (is_pending[function] &&
            !++*map_slot(&scratch, &attempted, pair_key(function, binary_id)))
            is_pending[function] = !add_best_embedded_code(loader, function, module);
    }
}

pk_error *listing_loader_add_code(struct listing_loader *loader, index_vec functions)
{
    if (loader->names.count)
        add_embedded_functions(loader, functions);
    LOCK_GUARD(&loader->handle->lock);
    return listing_add_code(loader->listing, loader->symbolized, functions, loader->handle->objdump,
                            loader->handle->jobs);
}
