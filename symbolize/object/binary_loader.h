/* Format detection and loading for every kind of binary. */
#pragma once

#include "binary.h"

/* Returns whether `head`, the first bytes of a file, belongs to a supported kind of binary. */
bool binary_detect(struct bytes head);

/* binary_detect() for the file at `path`. */
bool is_binary_file(const char *path);

/* Decompresses the file if necessary, and reads only the headers. On success the caller releases
 * `*out` with binary_destroy(). */
PK_MUST_USE pk_error *binary_open(const char *path, struct binary **out);

/* Like binary_open(), for an `image` in memory, such as an APK entry. It must outlive `*out`. */
PK_MUST_USE pk_error *binary_open_image(const char *path, struct bytes image, struct binary **out);

/* Reads the symbol table and builds the function ranges, unless they are already loaded. */
void binary_load_symbols(struct binary *binary);

/* Discards the symbols, so that binary_load_symbols() reads them again. */
void binary_unload_symbols(struct binary *binary);
