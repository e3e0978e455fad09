/* ELF files, for any machine, through libelf. */
#pragma once

#include "binary.h"
#include <gelf.h>

extern const struct binary_kind binary_kind_elf;

/* A handle that only reads `image`, or nullptr. The caller ends it with elf_end(). */
Elf *elf_from_bytes(struct bytes image);

/* libelf and libdw report most failed allocations like absent data. The second function calls
 * memory_exhausted() if this thread had such a failure since it called the first. */
void elfutils_clear_errors();
void elfutils_check_memory();

/* Returns the name of a section that extends past the end of the file, or nullptr. */
const char *elf_find_truncated_section(const struct binary *binary);
