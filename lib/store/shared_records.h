/* Interning the records that all runs of a store share. Each function returns the id of the row
 * that equals its argument, inserting it if absent. */
#pragma once

#include "profile.h"
#include "statement.h"

/* As in a profile, "/unit" is appended to a name that a metric of another unit has. */
int64_t store_intern_metric(struct store *store, const struct profile *profile,
                            const struct metric *metric);

int64_t store_intern_module(struct store *store, const struct profile *profile,
                            const struct module *module);

/* The columns of `module` after its id, which query_read_module() consumes. */
#define MODULE_COLUMNS \
    "low, high, mtime, inode, path, build_id, base_symbol, addressing, kind, word_size, " \
    "big_endian, binary_id, name, file, machine, rejected, bias, flags"

/* Returns -1 for "". */
int64_t store_intern_source_file(struct store *store, const char *path);

/* `file_id` is that of the function's source file, or -1. */
int64_t store_intern_function(struct store *store, const struct profile *profile,
                              const struct function *function, int64_t file_id);

static inline struct sql_value sql_string(const struct profile *profile, string_id id)
{
    return sql_text(profile_get_text(profile, id));
}
