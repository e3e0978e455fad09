#include "zip.h"

#include "compress.h"
#include <errno.h>
#include <minizip/unzip.h>

static void *memory_open(void *zip, const void *, int)
{
    return zip;
}

static uLong memory_read(void *, void *stream, void *buffer, uLong size)
{
    struct zip *zip = stream;
    struct bytes part = bytes_slice(zip->data, zip->position, size);
    memcpy(buffer, part.start, part.size);
    zip->position += part.size;
    return part.size;
}

static ZPOS64_T memory_tell(void *, void *stream)
{
    return ((struct zip *)stream)->position;
}

static long memory_seek(void *, void *stream, ZPOS64_T offset, int origin)
{
    struct zip *zip = stream;
    zip->position = offset + (origin == ZLIB_FILEFUNC_SEEK_CUR   ? zip->position
                              : origin == ZLIB_FILEFUNC_SEEK_END ? zip->data.size
                                                                 : 0);
    return zip->position <= zip->data.size ? 0 : -1;
}

static int memory_succeed(void *, void *)
{
    return 0;
}

pk_error *zip_open(struct zip *zip, struct bytes data)
{
    zlib_filefunc64_def functions = {.zopen64_file = memory_open,
                                     .zread_file = memory_read,
                                     .ztell64_file = memory_tell,
                                     .zseek64_file = memory_seek,
                                     .zclose_file = memory_succeed,
                                     .zerror_file = memory_succeed,
                                     .opaque = zip};
    zip->data = data;
    errno = 0;
    zip->handle = unzOpen2_64("", &functions);
    if (!zip->handle && errno == ENOMEM)
        memory_exhausted();
    int status = zip->handle ? unzGoToFirstFile(zip->handle) : UNZ_BADZIPFILE;
    for (; status == UNZ_OK; status = unzGoToNextFile(zip->handle)) {
        unz_file_info64 info;
        char name[4096] = "";
        if (unzGetCurrentFileInfo64(zip->handle, &info, name, sizeof name - 1, nullptr, 0, nullptr,
                                    0))
            break;
        VEC_PUSH(&zip->arena, zip->entries,
                 {arena_strdup(&zip->arena, name), info.uncompressed_size,
                  unzGetOffset64(zip->handle), info.compression_method == 0});
    }
    /* With exactly 65,535 entries, minizip finds the end only by failing. */
    if (status == UNZ_END_OF_LIST_OF_FILE || zip->entries.count == UINT16_MAX)
        return nullptr;
    return error_create(PK_ERROR_FORMAT,
                        "the zip's directory, at its end, is cut off or damaged. Copy it again");
}

void zip_close(struct zip *zip)
{
    if (zip->handle)
        unzClose(zip->handle);
    arena_deinit(&zip->arena);
    *zip = (struct zip){};
}

const struct zip_entry *zip_find(const struct zip *zip, const char *name)
{
    VEC_EACH (entry, zip->entries)
        if (strcmp(entry->name, name) == 0)
            return entry;
    return nullptr;
}

uint64_t zip_data_offset(struct zip *zip, const struct zip_entry *entry)
{
    if (unzSetOffset64(zip->handle, entry->directory_offset) != UNZ_OK)
        return 0;
    memory_require_room();
    int status = unzOpenCurrentFile(zip->handle);
    if (status == UNZ_INTERNALERROR || status == Z_MEM_ERROR) /* both mean a failed malloc() */
        memory_exhausted();
    return status == UNZ_OK ? unzGetCurrentFileZStreamPos64(zip->handle) : 0;
}

static bool inflate_current(struct zip *zip, uint8_t *buffer, uint64_t size)
{
    int step = 0;
    while (size &&
           (step = unzReadCurrentFile(zip->handle, buffer, (unsigned)MIN(size, 1 << 30))) > 0) {
        buffer += step;
        size -= (unsigned)step;
    }
    if (step == Z_MEM_ERROR)
        memory_exhausted();
    return unzCloseCurrentFile(zip->handle) == UNZ_OK && !size;
}

pk_error *zip_read(struct zip *zip, const struct zip_entry *entry, struct arena *arena,
                   struct bytes *out)
{
    size_t limit = inflated_size_limit(zip->data.size);
    if (entry->size > limit)
        return error_create(PK_ERROR_LIMIT,
                            "%s: inflates to more than %zu MB, the limit for a zip of this size. "
                            "If it is real, unpack it with unzip first",
                            entry->name, limit >> 20);
    uint64_t offset = zip_data_offset(zip, entry);
    if (offset && entry->is_stored) {
        *out = bytes_slice(zip->data, offset, entry->size);
        if (out->size == entry->size)
            return nullptr;
    } else if (offset) {
        uint8_t *buffer = arena_resize(arena, nullptr, (size_t)entry->size + 1);
        *out = (struct bytes){buffer, (size_t)entry->size};
        if (inflate_current(zip, buffer, entry->size))
            return nullptr;
    }
    return error_create(PK_ERROR_FORMAT,
                        "%s: offset 0x%" PRIx64 ": the zip's entry is damaged, encrypted or "
                        "compressed with something other than deflate. Unpack it with unzip first",
                        entry->name, offset);
}
