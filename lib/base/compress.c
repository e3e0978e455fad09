#include "compress.h"

#include <libdeflate.h>
#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_WINDOW = 16 + MAX_WBITS, STEP = 1 << 24 };

size_t inflated_size_limit(size_t compressed_size)
{
    return (size_t)MIN(((uint64_t)64 << 20) + 200 * (uint64_t)compressed_size,
                       MIN((uint64_t)16 << 30, SIZE_MAX / 2));
}

static void stream_end(z_stream *stream)
{
    inflateEnd(stream);
}

/* A whole file of one member ends with its size, so the faster decoder can be used. */
static bool inflate_at_once(struct arena *arena, struct bytes gzip, struct bytes *out)
{
    size_t size = gzip.size < 4 ? 0 : (size_t)load_uint(gzip.start + gzip.size - 4, 4, false), used;
    if (!size || size > inflated_size_limit(gzip.size / 4)) /* the rest is watched as it grows */
        return false;
    uint8_t *buffer = arena_resize(arena, nullptr, size);
    struct libdeflate_decompressor *decoder = libdeflate_alloc_decompressor();
    bool whole = decoder &&
                 libdeflate_gzip_decompress_ex(decoder, gzip.start, gzip.size, buffer, size, &used,
                                               nullptr) == LIBDEFLATE_SUCCESS &&
                 used == gzip.size;
    libdeflate_free_decompressor(decoder);
    if (whole)
        *out = (struct bytes){buffer, size};
    else
        arena_resize(arena, buffer, 0);
    return whole;
}

/* Only a streaming decoder, which libdeflate is not, gives the whole part of a cut-off file. */
pk_error *gzip_inflate(struct arena *arena, struct bytes gzip, struct bytes *out, bool *cut_off)
{
    *cut_off = false;
    if (inflate_at_once(arena, gzip, out))
        return nullptr;
    CLEANUP(stream_end) z_stream stream = {};
    if (inflateInit2(&stream, GZIP_WINDOW) != Z_OK)
        memory_exhausted();
    size_t limit = inflated_size_limit(gzip.size), capacity = 0, size = 0, offset = 0;
    uint8_t *buffer = nullptr;
    int status = Z_OK;
    while (status == Z_OK) {
        /* By what has been read so far, so that a large bomb is refused as soon as a small one. */
        if (size >= inflated_size_limit(offset))
            return error_create(PK_ERROR_LIMIT,
                                "offset 0x%zx: inflates to more than %zu MB by here, which is past "
                                "the limit. If it is a real capture, unpack it with gunzip first",
                                offset, inflated_size_limit(offset) >> 20);
        if (size == capacity) {
            capacity = MIN(2 * capacity + 4 * gzip.size + 4096, limit);
            buffer = arena_resize(arena, buffer, capacity);
        }
        stream.next_in = gzip.start + offset;
        stream.avail_in = (uInt)MIN(gzip.size - offset, STEP);
        stream.next_out = buffer + size;
        stream.avail_out = (uInt)MIN(capacity - size, STEP);
        status = inflate(&stream, Z_NO_FLUSH);
        offset = (size_t)(stream.next_in - gzip.start);
        size = (size_t)(stream.next_out - buffer);
        if (status == Z_STREAM_END && is_gzip(bytes_from(gzip, offset)))
            status = inflateReset(&stream);
    }
    if (status == Z_MEM_ERROR)
        memory_exhausted();
    if (status != Z_STREAM_END && status != Z_BUF_ERROR)
        return error_create(PK_ERROR_FORMAT,
                            "offset 0x%zx: damaged gzip data (%s). Copy the file again, as binary",
                            offset, stream.msg ? stream.msg : zError(status));
    *cut_off = status == Z_BUF_ERROR;
    *out = (struct bytes){buffer, size};
    return nullptr;
}

struct bytes gzip_head(struct bytes gzip, uint8_t *buffer, size_t size)
{
    CLEANUP(stream_end)
    z_stream stream = {.next_in = gzip.start, .avail_in = (uInt)MIN(gzip.size, STEP)};
    stream.next_out = buffer;
    stream.avail_out = (uInt)size;
    if (inflateInit2(&stream, GZIP_WINDOW) != Z_OK || inflate(&stream, Z_SYNC_FLUSH) == Z_MEM_ERROR)
        memory_exhausted();
    return (struct bytes){buffer, size - stream.avail_out};
}

bool zlib_inflate(struct bytes compressed, uint8_t *buffer, size_t size)
{
    struct libdeflate_decompressor *decoder = libdeflate_alloc_decompressor();
    if (!decoder)
        memory_exhausted();
    bool whole = libdeflate_zlib_decompress(decoder, compressed.start, compressed.size, buffer,
                                            size, nullptr) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decoder);
    return whole;
}

struct bytes deflate_bytes(struct arena *arena, struct bytes data, enum wrapping wrapping,
                           int level)
{
    size_t capacity = libdeflate_gzip_compress_bound(nullptr, data.size);
    uint8_t *buffer = NEW(arena, uint8_t, capacity);
    struct libdeflate_compressor *encoder = libdeflate_alloc_compressor(level);
    if (!encoder)
        memory_exhausted();
    size_t size = (wrapping == WRAPPING_GZIP ? libdeflate_gzip_compress : libdeflate_zlib_compress)(
        encoder, data.size ? data.start : buffer, data.size, buffer, capacity);
    libdeflate_free_compressor(encoder);
    return (struct bytes){buffer, size};
}

enum { GZIP_FLAGS_OFFSET = 3, GZIP_HEADER_SIZE = 10, GZIP_FLAG_COMMENT = 0x10 };

struct bytes gzip_get_comment(struct bytes gzip)
{
    return gzip.size > GZIP_HEADER_SIZE && gzip.start[GZIP_FLAGS_OFFSET] == GZIP_FLAG_COMMENT
               ? bytes_until_nul(bytes_from(gzip, GZIP_HEADER_SIZE))
               : bytes_of("");
}

struct bytes gzip_add_comment(struct arena *arena, struct bytes gzip, const char *comment)
{
    size_t comment_size = strlen(comment) + 1;
    uint8_t *result = NEW(arena, uint8_t, gzip.size + comment_size);
    memcpy(result, gzip.start, GZIP_HEADER_SIZE);
    result[GZIP_FLAGS_OFFSET] = GZIP_FLAG_COMMENT;
    memcpy(result + GZIP_HEADER_SIZE, comment, comment_size);
    memcpy(result + GZIP_HEADER_SIZE + comment_size, gzip.start + GZIP_HEADER_SIZE,
           gzip.size - GZIP_HEADER_SIZE);
    return (struct bytes){result, gzip.size + comment_size};
}
