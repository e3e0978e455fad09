/* Zip archives in memory, such as APKs. */
#pragma once

#include "arena.h"
#include "bytes.h"

struct zip_entry {
    const char *name; /* as the archive has it: never use it as a path on this host */
    uint64_t size;    /* when inflated */
    uint64_t directory_offset;
    bool is_stored; /* not compressed */
};

/* Zero-initialize it. It must not be moved while open. */
struct zip {
    struct arena arena;
    struct bytes data;
    VEC(struct zip_entry) entries;
    void *handle;
    uint64_t position;
};

static inline bool is_zip(struct bytes data)
{
    return bytes_start_with(data, "PK\3\4");
}

/* Lists the entries of `data`, which must outlive `zip`. Close it even after a failure. */
PK_MUST_USE pk_error *zip_open(struct zip *zip, struct bytes data);
void zip_close(struct zip *zip);

/* nullptr if there is none of this name. */
const struct zip_entry *zip_find(const struct zip *zip, const char *name);

/* Where the entry's data begin in the archive; 0 if it is damaged. */
uint64_t zip_data_offset(struct zip *zip, const struct zip_entry *entry);

/* The entry's contents: in place if it is stored, and else inflated into `arena`, within
 * inflated_size_limit(). */
PK_MUST_USE pk_error *zip_read(struct zip *zip, const struct zip_entry *entry, struct arena *arena,
                               struct bytes *out);
