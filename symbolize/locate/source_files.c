#include "source_files.h"

#include "build_id.h"
#include "scan.h"
#include "walk.h"
#include <md5.h>

/* A capture can name any path; a larger file is not treated as source code. */
enum { SOURCE_SIZE_MAX = 64 << 20 };

/* Files that are copied or checked out together have slightly different modification times. */
static constexpr int64_t MTIME_TOLERANCE_NS = 2'000'000'000;

void source_search_deinit(struct source_search *search)
{
    arena_deinit(&search->arena);
}

/* Maps characters that are equivalent in a Windows path to one value. */
static int normalize_character(char character)
{
    if (character >= 'A' && character <= 'Z')
        return character - 'A' + 'a';
    return character == '\\' ? '/' : character;
}

static uint64_t hash_base_name(const char *path)
{
    uint64_t hash = 0;
    for (const char *character = path_base(path); *character; character++)
        hash = hash_mix(hash, (uint64_t)normalize_character(*character));
    return hash;
}

static bool should_enter_directory(void *, const char *path)
{
    return *path_base(path) != '.';
}

static void visit_file(void *context, const char *path)
{
    struct source_search *search = context;
    VEC_PUSH(&search->arena, search->paths, arena_strdup(&search->arena, path));
    index_add(&search->arena, &search->by_name, hash_base_name(path), search->paths.count - 1);
}

static void index_directories(struct source_search *search)
{
    const struct walk walk = {should_enter_directory, visit_file, search, .sorted = true};
    VEC_EACH (directory, search->directories)
        pk_error_destroy(directory_walk(path_real(&search->arena, *directory), &walk));
    search->is_indexed = true;
}

/* Counts the equal trailing components. Ignores case if `recorded_path` is a Windows path. */
static unsigned count_common_components(const char *recorded_path, const char *path)
{
    bool is_windows_path =
        strchr(recorded_path, '\\') || (recorded_path[0] && recorded_path[1] == ':');
    size_t recorded_length = strlen(recorded_path), length = strlen(path);
    for (unsigned component_count = 0;; recorded_length--, length--) {
        char recorded = recorded_length ? recorded_path[recorded_length - 1] : (char)'/';
        char actual = length ? path[length - 1] : (char)'/';
        component_count += normalize_character(recorded) == '/' && actual == '/';
        bool is_equal = is_windows_path
                            ? normalize_character(recorded) == normalize_character(actual)
                            : recorded == actual;
        if (!recorded_length || !length || !is_equal)
            return component_count;
    }
}

static bool files_have_same_contents(const char *first_path, const char *second_path)
{
    CLEANUP(file_close) struct file first = {};
    CLEANUP(file_close) struct file second = {};
    return file_try_open(&first, first_path) && file_try_open(&second, second_path) &&
           hash_bytes(first.data) == hash_bytes(second.data);
}

const char *source_search_find(struct source_search *search, const char *recorded_path)
{
    if (!search->is_indexed)
        index_directories(search);
    const char *best_path = recorded_path;
    unsigned best_count = 0;
    bool is_ambiguous = false;
    uint64_t hash = hash_base_name(recorded_path);
    INDEX_EACH (id, &search->by_name, hash) {
        const char *path = search->paths.at[id];
        unsigned component_count = count_common_components(recorded_path, path);
        if (component_count > best_count) {
            best_path = path;
            best_count = component_count;
            is_ambiguous = false;
        } else if (component_count && component_count == best_count) {
            is_ambiguous |= !files_have_same_contents(best_path, path);
        }
    }
    return is_ambiguous ? recorded_path : best_path;
}

static bool checksum_matches(const struct source_checksum *expected, struct bytes contents)
{
    MD5_CTX state;
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5Init(&state);
    MD5Update(&state, contents.start, contents.size);
    MD5Final(digest, &state);
    return memcmp(digest, expected->md5, sizeof digest) == 0;
}

static bool is_searched_module(const struct source_search *search, const struct module *module,
                               string_id name)
{
    return module->name == name && (!search->build || search->build == module->binary_id ||
                                    search->build == module->build_id);
}

static bool is_newer_than_binary(const struct source_search *search, const struct file *file,
                                 uint32_t function_id)
{
    const struct profile *profile = search->profile;
    for (uint32_t id = 0; id < MIN(profile->modules.count, search->bindings->count); id++) {
        const struct binary *binary = search->bindings->at[id].binary;
        if (binary && binary->file.status.st_mtime &&
            is_searched_module(search, &profile->modules.at[id],
                               profile->functions.at[function_id].module))
            return file_mtime_ns(&file->status) - MTIME_TOLERANCE_NS >
                   file_mtime_ns(&binary->file.status);
    }
    return false;
}

static enum source_state get_source_state(const struct source_search *search,
                                          const struct file *file, string_id recorded_path,
                                          uint32_t function_id)
{
    const string_id key[] = {recorded_path, search->profile->functions.at[function_id].build};
    uint32_t checksum_id = TABLE_FIND(*search->checksums, key, sizeof key);
    if (checksum_id != NONE)
        return checksum_matches(&search->checksums->at[checksum_id], file->data) ? SOURCE_FOUND
                                                                                 : SOURCE_CHANGED;
    return is_newer_than_binary(search, file, function_id) ? SOURCE_NEWER : SOURCE_FOUND;
}

/* Rejects a size of 0, which files under /proc report even if reading them never ends. */
static bool open_source_file(struct file *file, const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > 0 && status.st_size <= SOURCE_SIZE_MAX &&
           file_try_open(file, path);
}

/* Returns the path of the server's copy, or nullptr. */
static const char *download_source(struct source_search *search, const char *recorded_path,
                                   string_id module_name)
{
    const struct profile *profile = search->profile;
    for (uint32_t id = 0; search->debuginfod && id < profile->modules.count; id++) {
        const struct module *module = &profile->modules.at[id];
        const char *build_id =
            profile_get_text(profile, module->binary_id ? module->binary_id : module->build_id);
        if (!is_searched_module(search, module, module_name) || !build_id_is_valid(build_id))
            continue;
        struct debuginfod_query query = {ARTIFACT_SOURCE, build_id, recorded_path};
        return debuginfod_session_fetch(search->debuginfod, query, &search->arena).path;
    }
    return nullptr;
}

bool source_search_has_file(struct source_search *search, const char *recorded_path)
{
    if (path_is_file(source_search_find(search, recorded_path)))
        return true;
    const struct profile *profile = search->profile;
    for (uint32_t id = 0; search->debuginfod && id < profile->frames.count; id++) {
        const struct frame *frame = &profile->frames.at[id];
        if (strcmp(profile_get_text(profile, frame->file), recorded_path) == 0)
            return download_source(search, recorded_path,
                                   profile->functions.at[frame->function].module);
    }
    return false;
}

void listing_add_source(struct code_listing *listing, struct source_search *search,
                        string_id recorded_path, uint32_t function_id)
{
    if (!recorded_path || listing_find_file(listing, recorded_path))
        return;
    struct source_file source = {.path = recorded_path, .state = SOURCE_MISSING};
    const char *path = source_search_find(search, profile_get_text(search->profile, recorded_path));
    CLEANUP(file_close) struct file file = {};
    const char *downloaded_path =
        search->debuginfod && function_id != NONE && !path_is_file(path)
            ? download_source(search, profile_get_text(search->profile, recorded_path),
                              search->profile->functions.at[function_id].module)
            : nullptr;
    path = downloaded_path ? downloaded_path : path;
    if (open_source_file(&file, path)) {
        source.found = arena_strdup(&listing->arena, path);
        source.state = downloaded_path
                           ? SOURCE_FOUND
                           : get_source_state(search, &file, recorded_path, function_id);
        const char *copy = arena_copy(&listing->arena, file.data.start, file.data.size);
        struct bytes text =
            scan_without_mark((struct bytes){(const uint8_t *)copy, file.data.size});
        for (struct bytes line; scan_line(&text, &line);)
            VEC_PUSH(&listing->arena, source.lines, line);
        SCOPED_ERROR(error) = file_check_unchanged(&file);
        if (error)
            listing->truncation = arena_strdup(&listing->arena, pk_error_message(error));
    }
    TABLE_INTERN(&listing->arena, listing->files, &source, sizeof recorded_path);
}
