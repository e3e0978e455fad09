/* A line of what nm prints, which is also the form of /proc/kallsyms and System.map. */
#pragma once

#include "bytes.h"

struct nm_line {
    uint64_t address;
    unsigned address_digits;
    char type;
    struct bytes name;  /* has blanks in it if it is demangled */
    struct bytes owner; /* the "[module]" of a kernel symbol that is in one */
};

/* False for any other line, such as an undefined symbol's, which has no address. */
bool nm_line_parse(struct bytes line, struct nm_line *out);

static inline bool nm_line_is_code(const struct nm_line *line)
{
    return line->type == 't' || line->type == 'T' || line->type == 'w' || line->type == 'W';
}
