/* Source text and instructions that a store embeds for its runs. */
#pragma once

#include "arena.h"
#include "bytes.h"

enum embedded_kind {
    EMBEDDED_SOURCE,  /* consecutive lines of a file */
    EMBEDDED_CODE,    /* the instructions of a function */
    EMBEDDED_INVALID, /* its row was deleted or modified, so no other field is set */
};

struct embedded_content {
    uint64_t hash, size; /* of the uncompressed bytes */
    struct bytes data;   /* a zlib stream; empty if its row was deleted */
};

struct embedded_item {
    enum embedded_kind kind;
    const char *build; /* the module's binary_id, else its build_id; may be "" */
    const char *name;  /* the recorded path of a file, or the identity of a function */
    /* Of the whole source file when it was read; "" or 0 for instructions. */
    const char *found_path;
    uint64_t file_hash;
    uint32_t state; /* enum source_state */
    uint32_t line_count;

    uint32_t first_line; /* of the content */
    struct embedded_content content;
};

struct embedded_use {
    uint32_t run, item;
};

struct embedded_item embedded_item_copy(const struct embedded_item *item, struct arena *arena);

/* Decompresses `content` into `arena`. Returns false if it does not match its size or hash. */
bool embedded_content_inflate(const struct embedded_content *content, struct arena *arena,
                              struct bytes *result);
