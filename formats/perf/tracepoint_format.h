/* The layout of a tracepoint's raw data, as the kernel's `format` files describe it. */
#pragma once

#include "hash.h"

enum tracepoint_field_kind {
    FIELD_UNSIGNED,
    FIELD_SIGNED,
    FIELD_POINTER,
    FIELD_STRING,
    FIELD_STRING_OFFSET,          /* of a string elsewhere in the data: __data_loc */
    FIELD_RELATIVE_STRING_OFFSET, /* the same, from the end of this field: __rel_loc */
};

/* A `size` of 0 marks a field that does not exist. */
struct tracepoint_field {
    struct bytes name;
    uint32_t offset, size;
    enum tracepoint_field_kind kind;
};

struct tracepoint_format {
    uint64_t id; /* the `config` of its events */
    /* Not part of the key. */
    struct bytes name;
    VEC(struct tracepoint_field) fields; /* without the common ones, and arrays of numbers */
};

typedef TABLE(struct tracepoint_format) tracepoint_format_table;

/* Adds each format in `data`, which may have other bytes between them and must outlive `formats`.
 */
void tracepoint_formats_add(struct arena *arena, tracepoint_format_table *formats,
                            struct bytes data);

/* Returns a format without a name or fields if there is none for `id`. */
struct tracepoint_format tracepoint_formats_find(const tracepoint_format_table *formats,
                                                 uint64_t id);

struct tracepoint_field tracepoint_find_field(const struct tracepoint_format *format,
                                              const char *name);

/* Reads a numeric field without sign extension. Returns false if `raw` lacks it. */
static inline bool tracepoint_read_number(struct tracepoint_field field, struct bytes raw,
                                          bool big_endian, uint64_t *value)
{
    struct bytes bytes = bytes_slice(raw, field.offset, field.size);
    if (!field.size || bytes.size < field.size || field.kind == FIELD_STRING)
        return false;
    *value = load_uint(bytes.start, field.size, big_endian);
    return true;
}

/* Replaces `labels` with a line "name=value" for each field of `raw`. */
void tracepoint_format_labels(const struct tracepoint_format *format, struct bytes raw,
                              bool big_endian, struct arena *arena, byte_vec *labels);

/* Appends one such line. */
void append_label(struct arena *arena, byte_vec *labels, struct bytes name, struct bytes value);
