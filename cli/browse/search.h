/* The search text: a substring or an /expression/, in any case. */
#pragma once

#include <profkit/result.h>
#include <regex.h>

enum { INPUT_SIZE = 256 };

struct search {
    char text[INPUT_SIZE];
    bool has_regex;
    regex_t regex;
};

/* An expression that does not compile is searched for as a substring. "" ends the search, and
 * releases its memory. */
void search_set_text(struct search *search, const char *text);

/* Both are false if there is no search, or for nullptr. */
bool search_matches_text(const struct search *search, const char *text);
bool search_matches_key(const struct search *search, const pk_row_key *key);

/* The first index that satisfies `is_match`, from `start` + `step` on in the direction of `step`,
 * wrapping at `count`. A `step` of 0 goes forward from `start` itself. Or PK_NO_INDEX. */
size_t find_next_index(size_t start, size_t count, int step,
                       bool (*is_match)(const void *context, size_t index), const void *context);
