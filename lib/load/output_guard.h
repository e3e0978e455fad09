/* Preventing an output from replacing a file that was read. */
#pragma once

#include "file.h"
#include "hash.h"

/* A capture that is a directory. */
struct capture_directory {
    const char *path;
    bool (*is_member)(const char *relative_path);
};

/* A set of files, identified by device and inode. Zero-initialize it. */
struct file_set {
    TABLE(struct file_id) ids;
    VEC(struct capture_directory) directories; /* their members are listed only when needed */
};

void file_set_add(struct file_set *set, struct arena *arena, struct file_id id);

bool file_set_contains(const struct file_set *set, struct file_id id);

/* Does nothing if `path` is nullptr or does not exist. */
void file_set_add_path(struct file_set *set, struct arena *arena, const char *path);

/* Adds the members of the capture in the directory `path`. */
void file_set_add_capture_directory(struct file_set *set, struct arena *arena, const char *path);

void file_set_merge(struct file_set *set, struct arena *arena, const struct file_set *addend);

/* Fails if writing `output_path` would replace a file that is in `inputs`. `output_path` may be
 * nullptr. */
PK_MUST_USE pk_error *check_output_spares_set(const char *output_path,
                                              const struct file_set *inputs);

/* The same for one input. Either path may be nullptr. */
PK_MUST_USE pk_error *check_output_spares_file(const char *output_path, const char *input_path);

/* Fails if `output_path`, which may be nullptr, is a database or a binary. */
PK_MUST_USE pk_error *check_output_is_replaceable(const char *output_path);

PK_MUST_USE pk_error *create_replaced_input_error(const char *output_path);
