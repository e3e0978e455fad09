/* Reading files. */
#pragma once

#include "bytes.h"
#include "mapped_file.h"
#include "path.h"
#include <sys/stat.h>

/* A file's contents: mapped, or read into a buffer. Zero-initialize it. One value may open many
 * files in turn, and then reuses its buffer, which stays in the processor's cache. */
struct file {
    struct bytes data;
    struct stat status;
    struct mapped_file *mapped; /* nullptr if `data` is in `buffer` */
    size_t released;            /* bytes at the start that file_release() has given back */
    bool reports_progress;      /* file_release() advances PK_STEP_READ */
    uint8_t *buffer;
    size_t buffer_size;
};

/* Opens a regular file, and never blocks on anything else: for paths that come from a capture. */
PK_MUST_USE pk_error *file_open(struct file *file, const char *path);

/* The same, mapping even a small file: for one of which little will be read. */
PK_MUST_USE pk_error *file_map(struct file *file, const char *path);

/* Also reads pipes, and standard input for "-": for paths that the user typed. */
PK_MUST_USE pk_error *file_open_stream(struct file *file, const char *path);

/* file_open() for a file that need not be there. */
bool file_try_open(struct file *file, const char *path);

/* A mapped file that is truncated reads as zeros from its new end on. This returns an error if that
 * may have happened since `file` was opened: call it after the last read, before the result is
 * used. Growth is no error, nor is any change to a file that was copied into the buffer. It costs
 * one stat() for a mapped file, accepts a closed one, and may be called from several threads. */
PK_MUST_USE pk_error *file_check_unchanged(const struct file *file);

/* The same error in place of `read_error`, which the zeros may have caused; else `read_error`. */
PK_MUST_USE pk_error *file_check_read(const struct file *file, pk_error *read_error);

/* Says that the bytes before `offset` are not needed soon, so that a large mapped file does not
 * count as memory in use. They can still be read. Cheap enough to call for every record. */
void file_release(struct file *file, size_t offset);

/* The same for all of it, however much was given back before. */
void file_release_all(const struct file *file);

void file_close(struct file *file);

/* Opens a regular file for reading without ever blocking; -1 and errno if it cannot. */
int file_descriptor(const char *path, struct stat *status);

/* The first bytes of a regular file; none if it cannot be read. */
struct bytes file_head(const char *path, uint8_t *buffer, size_t size, struct stat *status);

static inline int64_t file_mtime_ns(const struct stat *status)
{
    return add_saturating(multiply_saturating(status->st_mtim.tv_sec, 1000000000),
                          status->st_mtim.tv_nsec);
}

/* Identifies a file whatever its path. */
struct file_id {
    uint64_t device, inode;
};

static inline struct file_id file_get_id(const struct stat *status)
{
    return (struct file_id){status->st_dev, status->st_ino};
}

static inline bool file_ids_equal(struct file_id a, struct file_id b)
{
    return a.device == b.device && a.inode == b.inode;
}
