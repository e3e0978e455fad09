/* The source lines and functions that the samples and arcs of a run refer to. */
#pragma once

#include "profile.h"

/* Its own hash key. */
struct sampled_line {
    string_id build; /* see get_embedded_build() */
    string_id file;
    uint32_t line;
    uint32_t is_entry; /* as in source_find_excerpt() */
    uint32_t function;
};

/* Set `profile`, which is symbolized, and zero-initialize the other fields. */
struct line_collector {
    const struct profile *profile;
    struct arena arena;
    TABLE(struct sampled_line) lines; /* of all runs so far */
    /* The result of the last call. */
    index_vec line_ids;
    index_vec functions; /* that contain code, as opposed to being inlined */

    uint32_t generation; /* an element that equals it was visited by the current call */
    uint32_t *stack_generations, *location_generations, *function_generations;
    index_vec line_generations;
    const uint32_t *first_splits; /* from index_first_splits() */
};

/* `run` is NONE for all runs, which needs no per-run values. */
void collect_sampled_lines(struct line_collector *collector, uint32_t run);
