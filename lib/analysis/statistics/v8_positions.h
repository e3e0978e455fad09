/* V8 names a function with its file, line and column, which an edit or another checkout changes. */
#pragma once

#include "arena.h"
#include "build_function.h"

/* Names that differ only in the directory and the position are a family. If one member ends before
 * another starts, this sets `names[i]` to the family's `JS:f a.js:*` for each member that does not
 * span all points. */
void merge_moved_v8_functions(const struct build_function *functions, uint32_t count,
                              const char **names, struct arena *arena);
