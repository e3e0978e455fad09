/* The result of a line lookup, from DWARF or from Go's line table. */
#pragma once

#include "base.h"

/* A line, and the chain of calls through which it was inlined. */
struct source_line {
    const char *file;   /* nullptr if unknown */
    const uint8_t *md5; /* of the file, or nullptr */
    uint32_t line;
    uint32_t declaration_line; /* of the function that contains the line; 0 if unknown */
    const char *function;      /* the inlined function; nullptr in the outermost */
    bool function_is_static;
    const struct source_line *inlined_into;
};

struct line_query {
    uint64_t address;
    const struct source_line *found; /* nullptr if there is no reliable line */
    uint64_t line_start;             /* the first address of this range of the line */
};
