/* Pairing the lines of two versions of a function. */
#pragma once

#include "arena.h"
#include "bytes.h"
#include "matching.h"

struct weighted_line {
    uint32_t number;
    double cost;         /* positive, and comparable between the sides */
    bool is_substantial; /* it has so many samples that the other side would have some too */
};

/* One version of a function's code in one file. */
struct function_version {
    VEC(struct weighted_line) lines; /* by ascending number; not empty */
    uint32_t first_line;             /* of the function; 0 if unknown */
    const struct bytes *source;      /* the file's lines, line 1 first; may be nullptr */
    uint32_t source_line_count;
};

/* Sets `partners[i]` to the index in the new version's `lines` of base line `i`, or to NONE. */
enum line_method align_lines(const struct function_version versions[SIDES], bool is_same_binary,
                             uint32_t *partners);
