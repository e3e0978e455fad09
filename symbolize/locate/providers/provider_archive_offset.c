/* Provider of the library at a module's offset in an APK. Every archive is a possible source,
 * because an APK has different names on the host and on the device. */
#include "symbol_provider.h"

static void find_at_archive_offset(const struct symbol_request *request, struct arena *arena,
                                   symbol_candidate_vec *candidates)
{
    binary_index_list_archives(request->index);
    for (uint32_t id = 0; id < request->index->files.count; id++) {
        const struct indexed_file *file = &request->index->files.at[id];
        /* The loader maps only uncompressed entries. */
        if (!file->archive || !file->entry->is_stored)
            continue;
        uint64_t image_offset = zip_data_offset(&file->archive->zip, file->entry);
        if (image_offset && request->archive_offset - image_offset < file->entry->size)
            VEC_PUSH(arena, *candidates, {id, CANDIDATE_BY_IDENTITY, image_offset});
    }
}

const struct symbol_provider provider_archive_offset = {
    .name = "archive offset",
    .request_kinds = REQUEST_ARCHIVED_MODULE,
    .find_candidates = find_at_archive_offset,
};
