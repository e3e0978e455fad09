/* The successively shorter forms of one name. */
#pragma once

#include "arena.h"

enum name_syntax {
    NAME_SYNTAX_FUNCTION, /* C, C++, Rust, Go, Java, JavaScript or Fortran, as a row's label */
    NAME_SYNTAX_PATH,     /* a file, a module or any other text */
};

/* A byte range of a name. The form of level N omits the ranges of all levels up to N. */
struct elision {
    size_t start, end;
    unsigned level;
    bool has_ellipsis; /* "…" replaces the range, unless it starts within another omitted one */
};

typedef VEC(struct elision) elision_vec;

/* Returns the elisions of a function's name, by ascending start and then descending end. */
elision_vec name_list_elisions(struct arena *arena, const char *name);

/* Returns the forms of `name` in decreasing length, without `name` itself. The last one is the
 * unqualified name, which is never truncated. */
string_vec name_list_short_forms(struct arena *arena, const char *name, enum name_syntax syntax);

/* Returns the longest form of `name` that occupies at most `width` terminal columns, truncating the
 * shortest one if none does. That is `name` itself if it fits. */
const char *name_shorten(struct arena *arena, const char *name, enum name_syntax syntax,
                         size_t width);
