#include "embedded_sources.h"

#include "embedded_codec.h"
#include "listener.h"
#include "sort.h"

static constexpr size_t KEY_SIZE = offsetof(struct embeddable_source, function);

/* A file from a source directory or a debuginfod server was designated as the build's, and a fresh
 * checkout is newer than its binary, so only a difference in content rejects it. */
static enum source_rejection check_source(const struct embeddable_source *source,
                                          bool is_designated, bool lacks_binary)
{
    const struct source_file *file = &source->file;
    if (!file->found)
        return REJECTION_MISSING;
    if (!path_has_source_extension(file->found))
        return REJECTION_EXTENSION;
    if (file->state == SOURCE_CHANGED || source->last_line > file->lines.count)
        return REJECTION_CHANGED;
    if (is_designated)
        return REJECTION_NONE;
    if (file->state == SOURCE_NEWER)
        return REJECTION_NEWER;
    return lacks_binary ? REJECTION_NO_BINARY : REJECTION_NONE;
}

/* Reads the files `ids`, which belong to one build, and checks them against only its binary. */
static pk_error *read_build_sources(struct embeddable_sources *sources,
                                    const struct symbolized_profile *symbolized,
                                    struct source_search *search, string_id build, index_vec ids)
{
    const struct profile *profile = &symbolized->profile;
    CODE_LISTING(listing);
    bool had_binary = false, has_binary = false;
    for (uint32_t id = 0; id < profile->modules.count; id++) {
        if (get_embedded_build(&profile->modules.at[id]) != build)
            continue;
        had_binary |= profile->modules.at[id].binary_id != 0;
        has_binary |= get_binding(symbolized, id) != nullptr;
    }
    search->build = build;
    VEC_EACH (id, ids) {
        struct embeddable_source *source = &sources->files.at[*id];
        const char *path = profile_get_text(profile, source->path);
        listing_add_source(&listing, search, source->path, source->function);
        source->file = *listing_find_file(&listing, source->path);
        const bool is_designated = source_search_find(search, path) != path ||
                                   (source->file.found && strcmp(source->file.found, path) != 0);
        source->rejection = check_source(source, is_designated, had_binary && !has_binary);
        source->item = (struct embedded_item){
            EMBEDDED_SOURCE,         profile_get_text(profile, build), path,
            source->file.found,      hash_source_lines(&source->file), source->file.state,
            source->file.lines.count};
    }
    TRY(listing_check_sources(&listing));
    arena_adopt(&sources->arena, &listing.arena);
    return nullptr;
}

pk_error *embeddable_sources_init(struct embeddable_sources *sources,
                                  const struct symbolized_profile *symbolized,
                                  string_vec directories, const struct line_collector *collector)
{
    VEC_EACH (line, collector->lines) {
        const struct embeddable_source source = {line->build, line->file, line->function};
        const uint32_t id = TABLE_INTERN(&sources->arena, sources->files, &source, KEY_SIZE);
        sources->files.at[id].last_line = MAX(sources->files.at[id].last_line, line->line);
    }
    CLEANUP(source_search_deinit)
    struct source_search search = create_source_search(symbolized, directories);
    const uint32_t string_count = symbolized->profile.strings.count + 1;
    const struct groups builds = VEC_GROUP_BY(&sources->arena, sources->files, build, string_count);
    for (string_id build = 0; build < string_count; build++) {
        const index_vec ids = {builds.members + builds.start[build],
                               builds.start[build + 1] - builds.start[build]};
        if (ids.count)
            TRY(read_build_sources(sources, symbolized, &search, build, ids));
    }
    return nullptr;
}

void embeddable_sources_deinit(struct embeddable_sources *sources)
{
    arena_deinit(&sources->arena);
}

uint32_t find_embeddable_source(const struct embeddable_sources *sources, string_id build,
                                string_id path)
{
    const string_id key[] = {build, path};
    const uint32_t id = TABLE_FIND(sources->files, key, sizeof key);
    return id != NONE && sources->files.at[id].rejection == REJECTION_NONE ? id : NONE;
}

void warn_of_rejected_sources(const struct embeddable_sources *sources, const pk_listener *listener)
{
    static const char *const reasons[REJECTION_COUNT] = {
        [REJECTION_MISSING] = "source not found; give --source DIR",
        [REJECTION_EXTENSION] = "the name has no source file extension",
        [REJECTION_CHANGED] = "changed since the build; give the build's source with --source DIR",
        [REJECTION_NEWER] = "newer than the binary; if it is unchanged, give --source DIR",
        [REJECTION_NO_BINARY] =
            "the binary to check it against was not found; give --symbols, or --source DIR",
        [REJECTION_CONFLICT] =
            "the store already has a different text for the run, which is retained",
    };
    for (unsigned rejection = REJECTION_NONE + 1; rejection < REJECTION_COUNT; rejection++) {
        const char *first_path = nullptr;
        uint32_t count = 0;
        VEC_EACH (source, sources->files)
            if ((source->has_conflict ? REJECTION_CONFLICT : source->rejection) == rejection &&
                !count++)
                first_path = source->item.name;
        if (count == 1)
            listener_warn(listener, "did not embed %s: %s", first_path, reasons[rejection]);
        else if (count)
            listener_warn(listener, "did not embed %s and %" PRIu32 " more: %s", first_path,
                          count - 1, reasons[rejection]);
    }
}
