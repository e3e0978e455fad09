/* Which functions and modules of two builds are the same. */
#pragma once

#include "difference.h"
#include "view.h"

/* The evidence by which the lines of a function were paired. */
enum line_method {
    LINE_UNKNOWN, /* the code has no line, or only one side has the function */
    LINE_BY_NUMBER,
    LINE_BY_TEXT,
    LINE_BY_OFFSET,
    LINE_BY_COST, /* by offset, after shifts that were inferred from the costs */
};

struct line_match {
    const char *file;       /* its recorded path, on the new side if that has one; or "" */
    uint32_t number[SIDES]; /* 0 on a side that has no cost at this line */
    const char *text;       /* "" without a source file that fits the build */
    enum line_method method;
};

/* An item of a comparison: a function, a line of a function, or a module. */
struct match {
    const char *name;              /* see name_matching.h; "" for a module */
    const char *module, *file;     /* the file only where it tells two functions apart; else "" */
    const struct line_match *line; /* nullptr unless the item is a line */
};

typedef VEC(struct match) match_vec;

struct matching {
    match_vec items;
    uint32_t *of_row[SIDES]; /* by row of that side's view: its item, or NONE */
};

/* By module, name and, for statics that share a name, file: never by address or build folder. Each
 * row of the views must have a function. A row without self cost has an item only with
 * `includes_callers`. */
struct matching match_functions_of_views(const struct view *const views[SIDES],
                                         bool includes_callers, struct arena *arena);

/* Replaces each item `i` in `of_row` with `new_items[i]`. */
void matching_renumber(struct matching *matching, const struct view *const views[SIDES],
                       const uint32_t *new_items);

/* Replaces the functions with their modules. */
void matching_group_by_module(struct matching *matching, const struct view *const views[SIDES],
                              struct arena *arena);

/* The id of the one binary that the modules named `module_name` have; "" for none or several. */
const char *get_module_binary_id(const struct profile *profile, string_id module_name);
