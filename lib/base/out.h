/* The one buffered writer: to a stream, to a file that appears only when whole, or to memory. */
#pragma once

#include "arena.h"
#include "bytes.h"
#include <stdio.h>

/* Zero-initialized, it collects in memory. The first failure sticks until out_close(). */
struct out {
    uint8_t *buffer;
    size_t size, capacity;
    FILE *stream;
    const char *path;      /* the destination, if the stream is ours */
    const char *temporary; /* what is renamed to it, unless it is a device or a pipe */
    bool nameless;         /* the temporary file has no name yet, so a kill leaves nothing behind */
    int failure;           /* an errno */
    struct arena arena;
};

/* Writes to `path` if there is one, and else to `stream`. A path that names a descriptor, such as
 * /dev/stdout, is written through it. After any failure `*out` holds nothing to release. */
PK_MUST_USE pk_error *out_open(struct out *out, const char *path, FILE *stream);

/* Flushes and puts the file in place, unless `error` says that the work failed: then an old file
 * stays whole. Returns `error`, or the failure to write. It never unwinds. */
PK_MUST_USE pk_error *out_close(struct out *out, pk_error *error);

/* For a writer to memory: what it holds, followed by a NUL. */
struct bytes out_contents(struct out *out);

/* Ends any writer. A file that out_close() has not put in place is discarded. */
void out_deinit(struct out *out);
#define OUT_TO_MEMORY(name) CLEANUP(out_deinit) struct out name = {}

static inline void out_release(struct out **out)
{
    out_deinit(*out);
}

/* Ends `*pointer` with the scope: for a writer that is a member of a local structure. */
#define OUT_GUARD(pointer) SCOPE_GUARD(out_release, struct out *, pointer)

void out_make_room(struct out *out, size_t size);

/* Appends `size` bytes for the caller to fill. */
static inline uint8_t *out_extend(struct out *out, size_t size)
{
    if (size >= out->capacity - out->size)
        out_make_room(out, size);
    out->size += size;
    return out->buffer + out->size - size;
}

static inline void out_write(struct out *out, const void *data, size_t size)
{
    if (size)
        memcpy(out_extend(out, size), data, size);
}

static inline void out_char(struct out *out, char c)
{
    *out_extend(out, 1) = (uint8_t)c;
}

/* Our own text. Text from an input goes through escape.h. */
static inline void out_text(struct out *out, const char *text)
{
    out_write(out, text, strlen(text));
}

/* Nothing for a count below 1. */
static inline void out_repeat(struct out *out, char c, ptrdiff_t count)
{
    if (count > 0)
        memset(out_extend(out, (size_t)count), c, (size_t)count);
}

/* Like "%*s": a negative width pads on the right. */
void out_padded(struct out *out, const char *text, int width);

/* Not for floating-point numbers, which would follow the locale: see number.h. */
PRINTF_LIKE(2) void out_printf(struct out *out, const char *format, ...);

/* Like "%*" PRId64 and "%*.*f". */
void out_integer(struct out *out, int64_t value, int width);
void out_fixed(struct out *out, double value, int width, int decimals);

/* As number_plain(). */
void out_number(struct out *out, double value);

/* Binary integers. */
void out_uint(struct out *out, uint64_t value, unsigned width, bool big_endian);
void out_varint(struct out *out, uint64_t value);
