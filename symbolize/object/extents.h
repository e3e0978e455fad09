/* From a binary's symbols to the addresses that each function owns. */
#pragma once

#include "binary.h"

/* Ranks the names of one address as gprof does: global, a function, fewer underscores. The highest
 * value is preferred. */
unsigned get_alias_preference(const struct symbol *symbol);

void extents_build(struct binary *binary);

/* Whether the gap after this extent is only there to align the next function. */
bool extent_is_padded(const struct binary *binary, const struct extent *extent);
