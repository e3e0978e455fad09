/* A block of the HTML report's data: JSON, a zero byte, and named columns of numbers; deflated,
 * and in base64. data/viewer/blocks.js reads it. */
#pragma once

#include "escape.h"

/* Each of these puts the comma before a value, and its name unless that is nullptr. */
void json_open(struct out *out, const char *name, char bracket);
void json_text(struct out *out, const char *name, const char *text);
void json_bytes(struct out *out, const char *name, struct bytes text);
void json_number(struct out *out, const char *name, double value);
void json_bool(struct out *out, const char *name, bool value);

/* An array that defines the short forms of `function_name`: empty, or its size in bytes and then
 * `start`, `end` and 2 * `level` + `has_ellipsis` of each struct elision. */
void json_name_elisions(struct out *out, const char *name, const char *function_name);

/* A block is written to memory: its JSON, this, and then its columns. */
void block_end_json(struct out *block);

/* `variant` is appended to the name, unless it is NONE. */
void block_numbers(struct out *block, const char *name, uint32_t variant, const double *values,
                   uint32_t count);
void block_indexes(struct out *block, const char *name, uint32_t variant, index_vec values);

/* The element that holds the block. */
struct bytes block_pack(struct out *block, struct arena *arena, const char *name);
