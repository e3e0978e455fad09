#include "header_index.h"

#include "build_id.h"
#include "workers.h"

/* Up to this many files, starting threads costs more than it saves. */
enum { SERIAL_FILE_COUNT_MAX = 64 };

struct header_scan {
    struct binary_index *index;
    index_vec file_ids;
};

static pk_error *read_file_headers(void *context, uint32_t item, unsigned worker)
{
    const struct header_scan *scan = context;
    struct indexed_file *file = &scan->index->files.at[scan->file_ids.at[item]];
    struct arena *arena = &scan->index->worker_arenas.at[worker];
    /* Closed at once: a large tree has more binaries than a process may map. */
    CLEANUP(binary_cleanup) struct binary *temporary = nullptr;
    if (!file->binary)
        pk_error_destroy(open_file_if_binary(file->path, &temporary));
    const struct binary *binary = file->binary ? file->binary : temporary;
    file->soname = binary ? arena_strdup(arena, binary->soname) : "";
    file->build_id = binary ? arena_strdup(arena, binary->build_id) : "";
    return nullptr;
}

static void scan_headers(struct binary_index *index, enum search_scope scope)
{
    if (scope == SEARCH_SCOPE_NONE)
        return;
    SCRATCH(scratch);
    binary_index_list_directories(index);
    struct header_scan scan = {.index = index};
    for (uint32_t id = index->next_unscanned_id[scope]; id < index->files.count; id++) {
        const struct indexed_file *file = &index->files.at[id];
        if (!file->is_header_indexed && !file->archive && indexed_file_is_in_scope(file, scope))
            VEC_PUSH(&scratch, scan.file_ids, id);
    }
    unsigned jobs = scan.file_ids.count > SERIAL_FILE_COUNT_MAX ? workers_count(index->jobs) : 1;
    VEC_EXTEND(&index->arena, index->worker_arenas, jobs);
    workers_run_all(jobs, scan.file_ids.count, read_file_headers, &scan);
    VEC_EACH (id, scan.file_ids) {
        struct indexed_file *file = &index->files.at[*id];
        if (*file->build_id)
            index_add(&index->arena, &index->by_build_id, build_id_hash(file->build_id), *id);
        if (*file->soname)
            index_add(&index->arena, &index->by_soname, hash_bytes(bytes_of(file->soname)), *id);
        file->is_header_indexed = true;
    }
    index->next_unscanned_id[scope] = index->files.count;
}

void binary_index_find_by_build_id(struct binary_index *index, const char *build_id,
                                   enum search_scope scope, struct arena *arena,
                                   index_vec *file_ids)
{
    scan_headers(index, scope);
    uint64_t hash = build_id_hash(build_id);
    INDEX_EACH (id, &index->by_build_id, hash)
        if (build_id_matches(build_id, index->files.at[id].build_id))
            VEC_PUSH(arena, *file_ids, id);
}

void binary_index_find_by_soname(struct binary_index *index, const char *soname,
                                 struct arena *arena, index_vec *file_ids)
{
    scan_headers(index, SEARCH_SCOPE_LIBRARIES);
    uint64_t hash = hash_bytes(bytes_of(soname));
    INDEX_EACH (id, &index->by_soname, hash)
        if (strcmp(index->files.at[id].soname, soname) == 0)
            VEC_PUSH(arena, *file_ids, id);
}
