#include "binary_index.h"

#include "binary_loader.h"
#include "file_names.h"
#include "segment_layout.h"
#include "walk.h"

void binary_index_deinit(struct binary_index *index)
{
    VEC_EACH (file, index->files)
        binary_destroy(file->binary);
    VEC_EACH (archive, index->archives) {
        zip_close(&(*archive)->zip);
        file_close(&(*archive)->file);
    }
    VEC_EACH (arena, index->worker_arenas)
        arena_deinit(arena);
    debuginfod_session_close(index->debuginfod);
    arena_deinit(&index->arena);
}

static uint32_t intern_file(struct binary_index *index, const char *path)
{
    uint64_t hash = hash_bytes(bytes_of(path));
    INDEX_EACH (id, &index->by_path, hash)
        if (strcmp(index->files.at[id].path, path) == 0)
            return id;
    VEC_PUSH(&index->arena, index->files, {.path = arena_strdup(&index->arena, path)});
    index_add(&index->arena, &index->by_path, hash, index->files.count - 1);
    return index->files.count - 1;
}

/* Returns the head of the list of files named `canonical_name`, or NONE. */
static uint32_t find_first_with_name(const struct binary_index *index, const char *canonical_name,
                                     uint64_t hash)
{
    char buffer[NAME_MAX + 1];
    INDEX_EACH (id, &index->by_name, hash)
        if (strcmp(path_get_canonical_name(index->files.at[id].path, buffer), canonical_name) == 0)
            return id;
    return NONE;
}

/* `by_name` holds one file per name and the others are chained to it: thousands of Makefiles in
 * the hash table would make probing quadratic. */
static void insert_name(struct binary_index *index, uint32_t file_id)
{
    struct indexed_file *files = index->files.at;
    char buffer[NAME_MAX + 1];
    const char *name = path_get_canonical_name(files[file_id].path, buffer);
    uint64_t hash = hash_bytes(bytes_of(name));
    uint32_t first_id = find_first_with_name(index, name, hash);
    if (first_id == NONE) {
        files[file_id].next_same_name = NONE;
        index_add(&index->arena, &index->by_name, hash, file_id);
    } else {
        files[file_id].next_same_name = files[first_id].next_same_name;
        files[first_id].next_same_name = file_id;
    }
}

static uint32_t intern_search_path_file(struct binary_index *index, const char *path)
{
    uint32_t file_id = intern_file(index, path);
    if (index->files.at[file_id].on_search_path)
        return file_id;
    insert_name(index, file_id);
    index->files.at[file_id].on_search_path = true;
    /* A header scan may have skipped this id while it was not on the search path. */
    for (size_t scope = 0; scope < ARRAY_SIZE(index->next_unscanned_id); scope++)
        index->next_unscanned_id[scope] = MIN(index->next_unscanned_id[scope], file_id);
    return file_id;
}

static struct binary_archive *add_archive(struct binary_index *index, const char *path,
                                          bool on_search_path)
{
    struct binary_archive *archive = NEW(&index->arena, struct binary_archive, 1);
    archive->path = arena_strdup(&index->arena, path);
    archive->on_search_path = on_search_path;
    VEC_PUSH(&index->arena, index->archives, archive);
    return archive;
}

static pk_error *list_archive(struct binary_index *index, struct binary_archive *archive)
{
    SCRATCH(scratch);
    archive->open_attempted = true;
    TRY(file_map(&archive->file, archive->path));
    TRY(error_prefix(zip_open(&archive->zip, archive->file.data), "%s", archive->path));
    VEC_EACH (entry, archive->zip.entries) {
        if (archive->on_search_path && !path_names_shared_library(entry->name))
            continue;
        const char *path = JOIN(&scratch, archive->path, "!/", entry->name);
        uint32_t file_id = archive->on_search_path ? intern_search_path_file(index, path)
                                                   : intern_file(index, path);
        index->files.at[file_id].archive = archive;
        index->files.at[file_id].entry = entry;
    }
    return nullptr;
}

pk_error *binary_index_add_search_path(struct binary_index *index, const char *path)
{
    if (path_is_directory(path)) {
        VEC_PUSH(&index->arena, index->directories, arena_strdup(&index->arena, path));
        return nullptr;
    }
    uint8_t magic[4];
    struct stat status;
    struct bytes head = file_head(path, magic, sizeof magic, &status);
    if (is_zip(head))
        return list_archive(index, add_archive(index, path, true));
    uint32_t file_id = intern_search_path_file(index, path);
    struct indexed_file *file = &index->files.at[file_id];
    file->is_explicit = true;
    if (binary_detect(head) && (path_names_debug_file(path) || path_has_suffix(path, ".dwp"))) {
        binary_index_open_file(index, file_id);
        return nullptr;
    }
    file->open_attempted = true;
    if (!file->binary)
        TRY(binary_open(path, &file->binary));
    restore_segment_layout(file->binary);
    return nullptr;
}

uint32_t binary_index_add_file(struct binary_index *index, const char *path)
{
    if (path_names_android_package(path))
        add_archive(index, path, true);
    return intern_search_path_file(index, path);
}

uint32_t binary_index_intern_path(struct binary_index *index, const char *path)
{
    uint32_t next_id = index->files.count;
    uint32_t file_id = intern_file(index, path);
    const char *separator = strstr(path, "!/");
    if (file_id == next_id && separator) {
        const char *archive_path = arena_copy(&index->arena, path, (size_t)(separator - path));
        pk_error_destroy(list_archive(index, add_archive(index, archive_path, false)));
    }
    return file_id;
}

uint32_t binary_index_add_image(struct binary_index *index, const char *name, struct bytes image)
{
    uint32_t file_id = intern_file(index, name);
    struct indexed_file *file = &index->files.at[file_id];
    if (!file->binary)
        pk_error_destroy(binary_open_image(name, image, &file->binary));
    file->open_attempted = true;
    return file_id;
}

uint32_t binary_index_add_failure(struct binary_index *index, const char *message)
{
    uint32_t file_id = intern_file(index, message);
    struct indexed_file *file = &index->files.at[file_id];
    file->open_error = file->path;
    file->open_attempted = true;
    return file_id;
}

bool binary_index_has_search_path(const struct binary_index *index)
{
    return index->directories.count || index->by_name.count;
}

static bool should_enter_directory(void *, const char *path)
{
    return strcmp(path_base(path), ".git") != 0;
}

static void visit_file(void *index, const char *path)
{
    if (!path_names_non_binary(path))
        binary_index_add_file(index, path);
}

void binary_index_list_directories(struct binary_index *index)
{
    const struct walk walk = {should_enter_directory, visit_file, index, .sorted = true};
    while (index->listed_directory_count < index->directories.count) {
        const char *directory = index->directories.at[index->listed_directory_count++];
        pk_error_destroy(directory_walk(directory, &walk));
    }
}

void binary_index_list_archives(struct binary_index *index)
{
    binary_index_list_directories(index);
    VEC_EACH (archive, index->archives)
        if (!(*archive)->open_attempted)
            pk_error_destroy(list_archive(index, *archive));
}

void binary_index_find_by_name(struct binary_index *index, const char *name, struct arena *arena,
                               index_vec *file_ids)
{
    binary_index_list_directories(index);
    char buffer[NAME_MAX + 1];
    const char *canonical_name = path_get_canonical_name(name, buffer);
    uint32_t id = find_first_with_name(index, canonical_name, hash_bytes(bytes_of(canonical_name)));
    for (; id != NONE; id = index->files.at[id].next_same_name)
        VEC_PUSH(arena, *file_ids, id);
}

bool indexed_file_is_in_scope(const struct indexed_file *file, enum search_scope scope)
{
    if (!file->on_search_path || scope == SEARCH_SCOPE_NONE)
        return false;
    return scope == SEARCH_SCOPE_ALL || file->is_explicit ||
           path_names_shared_library(file->path) || path_names_debug_file(file->path);
}

pk_error *open_file_if_binary(const char *path, struct binary **out)
{
    uint8_t head[64];
    struct stat status;
    return binary_detect(file_head(path, head, sizeof head, &status)) ? binary_open(path, out)
                                                                      : nullptr;
}

static pk_error *open_archive_entry(struct binary_index *index, struct indexed_file *file)
{
    struct bytes image;
    TRY(zip_read(&file->archive->zip, file->entry, &index->arena, &image));
    return binary_open_image(file->path, image, &file->binary);
}

static void release_error(pk_error **error)
{
    pk_error_destroy(*error);
}

struct binary *binary_index_open_file(struct binary_index *index, uint32_t file_id)
{
    struct indexed_file *file = &index->files.at[file_id];
    if (file->open_attempted)
        return file->binary;
    CLEANUP(release_error) pk_error *error = nullptr;
    if (file->archive)
        error = open_archive_entry(index, file);
    else if (path_names_compressed_module(file->path) && path_is_file(file->path))
        error = binary_open(file->path, &file->binary);
    else
        error = open_file_if_binary(file->path, &file->binary);
    if (error)
        file->open_error = arena_strdup(&index->arena, pk_error_message(error));
    if (file->binary)
        restore_segment_layout(file->binary);
    file->open_attempted = true;
    return file->binary;
}
