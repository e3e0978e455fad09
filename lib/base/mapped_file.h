/* Read-only file mappings that survive truncation. Reading past the new end of a mapped file raises
 * SIGBUS; the handler here replaces the rest of the mapping with zero pages and records that. */
#pragma once

#include "bytes.h"
#include <sys/stat.h>

struct mapped_file;

/* Maps the `status->st_size` bytes of `descriptor`, which may then be closed. `path` is copied.
 * Returns nullptr and sets errno on failure. The first call installs the SIGBUS handler, which
 * passes every other SIGBUS to the previous handler. */
struct mapped_file *mapped_file_create(int descriptor, const char *path, const struct stat *status);
void mapped_file_destroy(struct mapped_file *mapping);

struct bytes mapped_file_get_data(const struct mapped_file *mapping);

/* An error if a read of the mapping may have returned anything but the file's original bytes. */
PK_MUST_USE pk_error *mapped_file_check(const struct mapped_file *mapping);

struct mapped_file *mapped_file_enter_library(struct mapped_file *mapping);
void mapped_file_leave_library(struct mapped_file **previous);

/* For calls into a library that maps files by itself. Until the scope ends, a fault of this thread
 * in an unknown mapping also reads as zeros, and is recorded in `mapping`, unless that is nullptr.
 * No callback of the application may run in the scope. */
#define LIBRARY_MAPPING_GUARD(mapping) \
    SCOPE_GUARD(mapped_file_leave_library, struct mapped_file *, mapped_file_enter_library(mapping))
