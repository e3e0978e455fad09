/* Source lines and inline chains from DWARF, resolved as one sorted batch. */
#pragma once

#include "binary.h"
#include "source_line.h"

/* Why some lines or inline chains are missing. */
struct line_problems {
    const char *corrupt_path, *corrupt_section; /* nullptr if no corruption was found */
    bool lacks_split_units;                     /* neither a .dwo file nor the package has them */
};

/* `queries` are sorted by address. The results are allocated in `arena`, or belong to `binary`.
 * Without `needs_declarations`, a `declaration_line` may be 0, which saves a third of the time on
 * unoptimized code. */
struct line_problems lines_resolve(struct arena *arena, struct binary *binary,
                                   struct line_query *queries, uint32_t count, unsigned jobs,
                                   bool needs_declarations);

/* Returns, by query, the range of the DWARF subprogram that contains its address, or nullptr. The
 * name is "" if it is unknown. The results are allocated in `arena`. */
const struct symbol **lines_find_functions(struct arena *arena, struct binary *binary,
                                           struct line_query *queries, uint32_t count,
                                           unsigned jobs);

typedef VEC(uint64_t) address_vec;

/* Appends the address at which each stretch of a line begins. */
void lines_list_starts(struct arena *arena, const struct binary *binary, address_vec *out);
