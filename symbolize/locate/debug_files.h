/* Selection of the file that has a stripped binary's symbol table and DWARF. */
#pragma once

#include "symbol_provider.h"

/* Runs the providers for REQUEST_DEBUG_FILE, unless `binary` has line information. Returns an
 * unstripped copy to use instead of `binary` if that is the best file found. Otherwise returns
 * `binary`, with any debug-only file attached as its `debug_file`. If the search is not
 * fully successful, `binary->rejections` lists the corrupt and mismatched candidates. */
struct binary *resolve_debug_file(struct binary_index *index, struct binary *binary);

/* Returns whether `a` and `b` have the same instructions at the same link-time addresses. */
bool binaries_have_same_code(const struct binary *a, const struct binary *b);

/* Opens a candidate for a file with debug information for `binary`. Returns nullptr if it is not
 * an intact ELF file, and then records the reason in `binary`. */
struct binary *open_debug_candidate(struct binary_index *index,
                                    const struct symbol_candidate *candidate,
                                    struct binary *binary);
