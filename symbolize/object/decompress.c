#include "decompress.h"

#include "compress.h"
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { DECODER_MEMORY_LIMIT = 256 << 20 };

struct output_buffer {
    struct arena *arena;
    uint8_t *start;
    size_t size, capacity;
};

static bool is_xz(struct bytes head)
{
    return bytes_start_with(head, "\3757zXZ");
}

static bool is_zstd(struct bytes head)
{
    return bytes_start_with(head, "\x28\xb5\x2f\xfd");
}

bool is_compressed_file(struct bytes head)
{
    return is_xz(head) || is_zstd(head) || is_gzip(head);
}

/* Returns false if the buffer is full and has reached the size limit. */
static bool reserve_output(struct output_buffer *output, size_t compressed_size)
{
    if (output->size < output->capacity)
        return true;
    output->capacity = MIN(output->size ? 2 * output->size : 8 * compressed_size + 4096,
                           inflated_size_limit(compressed_size));
    output->start = arena_resize(output->arena, output->start, output->capacity);
    return output->size < output->capacity;
}

static pk_error *create_stream_error(const char *format, size_t offset, const char *cause)
{
    return error_create(PK_ERROR_FORMAT, "offset 0x%zx: the %s stream %s", offset, format, cause);
}

static pk_error *decompress_xz(struct output_buffer *output, struct bytes compressed)
{
    CLEANUP(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, DECODER_MEMORY_LIMIT, 0);
    stream.next_in = compressed.start;
    stream.avail_in = compressed.size;
    while (status == LZMA_OK && reserve_output(output, compressed.size)) {
        stream.next_out = output->start + output->size;
        stream.avail_out = output->capacity - output->size;
        status = lzma_code(&stream, LZMA_FINISH);
        output->size = output->capacity - stream.avail_out;
    }
    if (status == LZMA_MEM_ERROR)
        memory_exhausted();
    if (status == LZMA_STREAM_END)
        return nullptr;
    return create_stream_error("xz", compressed.size - stream.avail_in,
                               status == LZMA_OK          ? "exceeds the size limit"
                               : status == LZMA_BUF_ERROR ? "is truncated"
                                                          : "is corrupt");
}

static void free_zstd_context(ZSTD_DCtx **context)
{
    ZSTD_freeDCtx(*context);
}

static pk_error *decompress_zstd(struct output_buffer *output, struct bytes compressed)
{
    CLEANUP(free_zstd_context) ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context)
        memory_exhausted();
    ZSTD_inBuffer in = {compressed.start, compressed.size, 0};
    while (reserve_output(output, compressed.size)) {
        ZSTD_outBuffer out = {output->start, output->capacity, output->size};
        size_t status = ZSTD_decompressStream(context, &out, &in);
        output->size = out.pos;
        if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
            memory_exhausted();
        if (ZSTD_isError(status))
            return create_stream_error("zstd", in.pos, "is corrupt");
        if (in.pos == in.size && !status)
            return nullptr;
        if (in.pos == in.size && out.pos < out.size)
            return create_stream_error("zstd", in.pos, "is truncated");
    }
    return create_stream_error("zstd", in.pos, "exceeds the size limit");
}

pk_error *decompress_file(struct arena *arena, struct bytes compressed, struct bytes *out)
{
    if (is_gzip(compressed)) {
        bool is_truncated;
        TRY(gzip_inflate(arena, compressed, out, &is_truncated));
        return is_truncated ? create_stream_error("gzip", compressed.size, "is truncated")
                            : nullptr;
    }
    struct output_buffer output = {arena};
    pk_error *error = is_xz(compressed) ? decompress_xz(&output, compressed)
                                        : decompress_zstd(&output, compressed);
    if (error)
        arena_resize(arena, output.start, 0);
    else
        *out = (struct bytes){output.start, output.size};
    return error;
}
