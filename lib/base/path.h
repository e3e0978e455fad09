/* Paths, of this host or as a capture recorded them. */
#pragma once

#include "arena.h"

/* What follows the last / or \. */
const char *path_base(const char *path);
const char *path_directory(struct arena *arena, const char *path);
const char *path_join(struct arena *arena, const char *directory, const char *name);
bool path_has_suffix(const char *path, const char *suffix);

/* Returns whether the base name contains ".so", as libfoo.so and libfoo.so.1 do. */
bool path_names_shared_library(const char *path);

/* The length of the shortest suffix of whole components that `path` does not share with `other`,
 * or of all of `path`. */
size_t path_get_distinct_suffix_length(const char *path, const char *other);

bool path_is_directory(const char *path);
bool path_is_file(const char *path);

/* Absolute and without links; "" if there is no such file. */
const char *path_real(struct arena *arena, const char *path);

/* The descriptor of this process that `path` names (/dev/stdout, /dev/stderr, /dev/fd/N,
 * /proc/self/fd/N, or a symbolic link to one of them), open or not; -1 for any other path. */
int path_get_descriptor(const char *path);
