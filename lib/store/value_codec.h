/* The encodings of the columns that hold many values. Those that views read are JSON, which SQLite
 * decodes without an extension; the others are LEB128 integers. data/schema.sql has their use. */
#pragma once

#include "out.h"
#include "records.h"

/* A member of run_sample.data. Stacks are relative to the dictionary's first. */
struct stored_sample {
    uint32_t stack, unpruned_stack;
    int64_t value, time_ns;
};

/* Appends a member to a JSON object that starts at `object_offset`, which the caller closes. */
void encode_sample(struct out *out, size_t object_offset, const struct stored_sample *sample);

/* Consumes the next member of `*data`. Returns false at the end of the object, or if it is
 * malformed;
 * `*data` is then empty only in the first case. */
bool decode_sample(struct bytes *data, struct stored_sample *sample);

/* Appends a member of call_cost.data. `calls` is -1 and `total` is a NaN if they are unknown. */
void encode_call(struct out *out, size_t object_offset, int64_t caller, int64_t callee,
                 int64_t calls, double total);

/* An element of dictionary.arcs: four integers, each a relative id plus 1, or 0 for NONE. */
struct stored_arc {
    uint32_t caller, callee, context, call_site;
};

void encode_arc(struct out *out, const struct stored_arc *arc);
struct stored_arc decode_arc(struct cursor *in);

/* An element of run_arc.data: the difference from the previous arc's index, which starts at 0, and
 * the value, both in zigzag encoding. */
struct stored_arc_value {
    uint32_t arc;
    int64_t value;
};

void encode_arc_value(struct out *out, uint32_t previous_arc, struct stored_arc_value value);

static inline int64_t decode_zigzag(struct cursor *in)
{
    uint64_t encoded = cursor_varint(in, "arc value");
    return (int64_t)(encoded >> 1 ^ -(encoded & 1));
}

static inline struct stored_arc_value decode_arc_value(struct cursor *in, uint32_t previous_arc)
{
    uint32_t arc = previous_arc + (uint32_t)decode_zigzag(in);
    return (struct stored_arc_value){arc, decode_zigzag(in)};
}
