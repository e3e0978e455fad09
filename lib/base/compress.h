/* Deflate in its three wrappings, with a bound on what it may inflate to. */
#pragma once

#include "arena.h"
#include "bytes.h"

enum wrapping { WRAPPING_GZIP, WRAPPING_ZLIB };

/* The most that `compressed_size` bytes of a capture may expand to. Real profiles shrink 5 to 50
 * times; a file made to exhaust memory, about 1,000 times. */
size_t inflated_size_limit(size_t compressed_size);

static inline bool is_gzip(struct bytes data)
{
    return bytes_start_with(data, "\x1f\x8b\x08");
}

/* Inflates every member. If the stream is cut off, gives what is whole and sets `*cut_off`. */
PK_MUST_USE pk_error *gzip_inflate(struct arena *arena, struct bytes gzip, struct bytes *out,
                                   bool *cut_off);

/* As much of the start as fits in `buffer`, to recognize a file by. */
struct bytes gzip_head(struct bytes gzip, uint8_t *buffer, size_t size);

/* Inflates a zlib stream that must give exactly `size` bytes. */
bool zlib_inflate(struct bytes compressed, uint8_t *buffer, size_t size);

/* `level` is from 1 (fast) to 12. */
struct bytes deflate_bytes(struct arena *arena, struct bytes data, enum wrapping wrapping,
                           int level);

/* The comment in the header of `gzip`, if that is its only optional field. */
struct bytes gzip_get_comment(struct bytes gzip);

/* `gzip`, whose header has no optional field, with `comment` in its header. */
struct bytes gzip_add_comment(struct arena *arena, struct bytes gzip, const char *comment);
