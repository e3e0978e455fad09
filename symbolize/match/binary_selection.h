/* Selection of one module's binary among the candidates of the symbol providers. */
#pragma once

#include "binary_index.h"
#include "match_constraints.h"

enum { LISTED_REJECTION_COUNT_MAX = 8 };

struct binary_selection {
    struct validation_result best; /* its binary is nullptr if no candidate matches */
    struct binary *tied_binary;    /* a different build that is as likely as `best`, or nullptr */
    bool has_multiple_ties;        /* more than two different builds are equally likely */
    const char *rejections;        /* up to LISTED_REJECTION_COUNT_MAX lines of "path: reason" */
    uint32_t rejection_count;      /* includes those that are not listed */
};

/* With `allow_mismatch`, selects a rejected binary if none matches; `best.rejection_reason` is
 * then set. Strings are allocated in `arena`, and binaries belong to `index`. */
struct binary_selection select_binary(struct arena *arena, struct binary_index *index,
                                      const struct match_constraints *constraints,
                                      bool allow_mismatch);

/* Counts a rejected candidate, and lists `line` unless the list is full. */
void add_rejection(struct arena *arena, struct binary_selection *selection, const char *line);

/* Leaves the module unresolved, and lists the tie as a rejection. Requires `tied_binary`. */
void reject_ambiguous_selection(struct arena *arena, struct binary_selection *selection);
