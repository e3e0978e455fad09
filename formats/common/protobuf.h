/* Reading protobuf's wire format:
 *
 *     for (struct field field; protobuf_next(&in, &field);)
 *         if (field.number == 1)
 *             id = field.value;
 *     TRY(cursor_error(&in));
 */
#pragma once

#include "bytes.h"

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

struct field {
    uint32_t number;
    enum wire_type type;
    uint64_t value;     /* of a number; 0 for WIRE_BYTES */
    struct bytes bytes; /* of a string, a message or packed numbers; of a varint, its own bytes */
};

static inline uint64_t protobuf_varint(struct cursor *in, const char *what)
{
    /* Most have one byte or two, in no order that a branch could learn. */
    if (cursor_left(in) >= 2) {
        unsigned first = in->data.start[in->offset], more = first >> 7;
        unsigned second = in->data.start[in->offset + 1] & -more;
        if (second < 0x80) {
            in->offset += 1 + more;
            return (first & 0x7f) | second << 7;
        }
    }
    return cursor_varint(in, what);
}

/* False at the end of the message, or if the cursor fails. */
static inline bool protobuf_next(struct cursor *in, struct field *field)
{
    if (!cursor_left(in))
        return false;
    size_t start = in->offset;
    uint64_t key = protobuf_varint(in, "field key");
    *field = (struct field){.number = (uint32_t)(key >> 3),
                            .type = (enum wire_type)(key & 7),
                            .bytes = {in->data.start + in->offset, 0}};
    if (!field->number || key > UINT32_MAX || !(0x27 >> field->type & 1)) {
        in->offset = start;
        cursor_fail(in, "field key", 0);
    } else if (field->type == WIRE_VARINT) {
        field->value = protobuf_varint(in, "number");
        field->bytes.size = (size_t)(in->data.start + in->offset - field->bytes.start);
    } else if (field->type == WIRE_BYTES) {
        field->bytes = cursor_bytes(in, protobuf_varint(in, "field length"), "field");
    } else {
        field->value = cursor_uint(in, field->type == WIRE_FIXED64 ? 8 : 4, "number");
    }
    return !in->failed;
}

/* A cursor on the field just read, whose errors give offsets in `in`: for a nested message, or to
 * take a repeated number with protobuf_varint() while cursor_left(), packed or not. */
static inline struct cursor protobuf_enter(const struct cursor *in, const struct field *field)
{
    return (struct cursor){.data = {in->data.start, in->offset},
                           .offset = in->offset - field->bytes.size};
}

/* Passes a failure inside the field on to `in`. */
static inline void protobuf_leave(struct cursor *in, const struct cursor *inner)
{
    if (inner->failed && !in->failed)
        *in = *inner;
}
