/* Classification of files by name, without opening them. */
#pragma once

#include "path.h"
#include <limits.h>

/* Returns the name under which the file at `path` is indexed: its base name without a debug
 * extension, a kernel version or a kernel module's compression suffix. The result is `buffer` or a
 * string literal. */
const char *path_get_canonical_name(const char *path, char buffer[NAME_MAX + 1]);

/* Returns whether `path` is named like a separate debug file or an entry of a build-id cache. */
bool path_names_debug_file(const char *path);

/* Returns whether the file or one of its directories, as in perf's cache, is named like a
 * compressed kernel module. */
bool path_names_compressed_module(const char *path);

/* Returns the kernel's name for a loadable module that a capture records as "[snd-hda]",
 * "snd_hda" or ".../snd-hda.ko.xz". */
const char *get_kernel_module_name(struct arena *arena, const char *path);

bool path_names_android_package(const char *path);

/* Returns whether the extension is that of source code, an intermediate build file or an asset. */
bool path_names_non_binary(const char *path);
