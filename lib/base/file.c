#include "file.h"

#include "step_progress.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Up to this size, copying into a warm buffer costs less than page faults. */
enum { READ_SIZE_MAX = 1 << 20, RELEASE_STEP = 4 << 20 };

/* A stream has no size to check beforehand. */
static constexpr uint64_t STREAM_SIZE_MAX = (uint64_t)16 << 30;

static void unmap(struct file *file)
{
    mapped_file_destroy(file->mapped);
    file->mapped = nullptr;
    file->released = 0;
    file->data = bytes_of("");
}

static bool reserve(struct file *file, size_t size)
{
    if (size <= file->buffer_size)
        return true;
    uint8_t *larger = realloc(file->buffer, size);
    if (!larger)
        return false;
    file->buffer = larger;
    file->buffer_size = size;
    return true;
}

static bool read_all(struct file *file, int descriptor, size_t expected)
{
    size_t size = 0;
    if (!reserve(file, expected ? expected : 1 << 16))
        return false;
    while (!expected || size < expected) {
        errno = EFBIG;
        if (size == file->buffer_size && (size >= STREAM_SIZE_MAX || !reserve(file, 2 * size)))
            return false;
        ssize_t got = read(descriptor, file->buffer + size, file->buffer_size - size);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return false;
        size += got > 0 ? (size_t)got : 0;
    }
    file->data = (struct bytes){file->buffer, size};
    return true;
}

static pk_error *load(struct file *file, int descriptor, const char *path, size_t read_size_max)
{
    size_t size = S_ISREG(file->status.st_mode) ? (size_t)file->status.st_size : 0;
    if (size > read_size_max) {
        file->mapped = mapped_file_create(descriptor, path, &file->status);
        if (!file->mapped)
            return error_from_errno("%s", path);
        file->data = mapped_file_get_data(file->mapped);
        return nullptr;
    }
    if (!read_all(file, descriptor, size))
        return error_from_errno("%s", path);
    /* A short read alone proves nothing: sysfs overstates sizes, and stdin may be at an offset. */
    struct stat status;
    if (file->data.size < size && fstat(descriptor, &status) == 0 &&
        (status.st_size < file->status.st_size ||
         (file_mtime_ns(&status) != file_mtime_ns(&file->status) &&
          lseek(descriptor, 0, SEEK_CUR) < file->status.st_size)))
        return error_create(PK_ERROR_TRUNCATED,
                            "%s: the file was truncated from %zu to %zu bytes while it was being "
                            "read. Run the command again when nothing is writing to it",
                            path, size, file->data.size);
    return nullptr;
}

int file_descriptor(const char *path, struct stat *status)
{
    /* Merely opening a device can have effects, so look first. */
    if (stat(path, status) != 0)
        return -1;
    errno = S_ISDIR(status->st_mode) ? EISDIR : ENOTSUP;
    return S_ISREG(status->st_mode) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
}

static void close_descriptor(const int *descriptor)
{
    close(*descriptor);
}

static pk_error *load_and_close(struct file *file, int descriptor, const char *path,
                                size_t read_size_max)
{
    unmap(file);
    if (descriptor < 0)
        return error_from_errno("%s", path);
    SCOPE_GUARD(close_descriptor, int, descriptor);
    return load(file, descriptor, path, read_size_max);
}

pk_error *file_open(struct file *file, const char *path)
{
    return load_and_close(file, file_descriptor(path, &file->status), path, READ_SIZE_MAX);
}

pk_error *file_map(struct file *file, const char *path)
{
    return load_and_close(file, file_descriptor(path, &file->status), path, 0);
}

pk_error *file_open_stream(struct file *file, const char *path)
{
    int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0 && fstat(descriptor, &file->status) != 0)
        file->status = (struct stat){};
    return load_and_close(file, descriptor, path, READ_SIZE_MAX);
}

bool file_try_open(struct file *file, const char *path)
{
    pk_error *error = file_open(file, path);
    pk_error_destroy(error);
    return !error;
}

pk_error *file_check_unchanged(const struct file *file)
{
    return file->mapped ? mapped_file_check(file->mapped) : nullptr;
}

pk_error *file_check_read(const struct file *file, pk_error *read_error)
{
    SCOPED_ERROR(error) = read_error;
    TRY(file_check_unchanged(file));
    return error_take(&error);
}

void file_release(struct file *file, size_t offset)
{
    size_t end = MIN(offset, file->data.size) / RELEASE_STEP * RELEASE_STEP;
    if (!file->mapped || end == file->released)
        return;
    if (end > file->released)
        madvise((void *)(file->data.start + file->released), end - file->released, MADV_DONTNEED);
    file->released = end;
    if (file->reports_progress)
        step_advance(PK_STEP_READ, end, file->data.size);
}

void file_release_all(const struct file *file)
{
    if (file->mapped)
        madvise((void *)file->data.start, file->data.size, MADV_DONTNEED);
}

void file_close(struct file *file)
{
    unmap(file);
    free(file->buffer);
    *file = (struct file){};
}

struct bytes file_head(const char *path, uint8_t *buffer, size_t size, struct stat *status)
{
    int descriptor = file_descriptor(path, status);
    ssize_t got = 0;
    if (descriptor >= 0) {
        got = read(descriptor, buffer, size);
        close(descriptor);
    }
    return (struct bytes){buffer, got > 0 ? (size_t)got : 0};
}
