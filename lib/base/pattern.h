/* The user's regular expressions: extended and unanchored. */
#pragma once

#include "arena.h"
#include <regex.h>

/* Zero-initialize it; until it is compiled it matches nothing. */
struct pattern {
    const char *source;
    regex_t regex;
};

/* `option` names the source in the error. A nullptr `source` leaves the pattern unset. */
PK_MUST_USE pk_error *pattern_init(struct pattern *pattern, const char *source, const char *option);
void pattern_deinit(struct pattern *pattern);

bool pattern_matches(const struct pattern *pattern, const char *text);

/* Whether the match spans all of `text`. */
bool pattern_matches_whole(const struct pattern *pattern, const char *text);

/* The union of several expressions. Zero-initialize it; an empty list matches nothing. */
struct pattern_list {
    struct arena arena;
    VEC(struct pattern *) patterns;
};

#define PATTERN_LIST(name) CLEANUP(pattern_list_deinit) struct pattern_list name = {}

/* Compiles each line of `expressions` on its own and appends it. nullptr appends nothing. */
PK_MUST_USE pk_error *pattern_list_add(struct pattern_list *list, const char *expressions,
                                       const char *option);
void pattern_list_deinit(struct pattern_list *list);

bool pattern_list_matches(const struct pattern_list *list, const char *text);
bool pattern_list_matches_whole(const struct pattern_list *list, const char *text);

/* Splits at each newline, as grep does: an empty line is an expression. nullptr gives none. */
string_vec split_expressions(struct arena *arena, const char *expressions);

/* Formats newline-separated expressions for a message: 'a' or 'b'. */
const char *quote_expressions(struct arena *arena, const char *expressions);
