/* The .gnu_debuglink section, which identifies a separate debug file. */
#pragma once

#include "binary.h"

struct debug_link {
    const char *name; /* a base name; "" if the section is absent or corrupt */
    uint32_t crc32;   /* of the whole debug file */
};

/* `binary` must be an ELF file, and owns the returned name. */
struct debug_link debug_link_read(const struct binary *binary);

/* Returns whether `link` is present and its checksum equals that of `debug_file`. */
bool debug_link_matches(struct debug_link link, const struct binary *debug_file);
