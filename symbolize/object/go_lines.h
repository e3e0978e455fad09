/* Source lines and inline chains from Go's function table. */
#pragma once

#include "go_table.h"
#include "source_line.h"

/* `queries` are sorted by address. The results are allocated in `arena`, or belong to `table`. */
void go_lines_resolve(struct arena *arena, const struct go_table *table, struct line_query *queries,
                      uint32_t count);
