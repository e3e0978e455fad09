/* A view of bytes that someone else owns, and a cursor: the only code that indexes binary input. */
#pragma once

#include "errors.h"

struct bytes {
    const uint8_t *start;
    size_t size;
};

/* For printf's "%.*s". */
#define BYTES_PRINTF(bytes) (int)MIN((bytes).size, (size_t)INT32_MAX), (const char *)(bytes).start

static inline struct bytes bytes_of(const char *text)
{
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

/* The part of [offset, offset + size) that exists. */
static inline struct bytes bytes_slice(struct bytes all, uint64_t offset, uint64_t size)
{
    if (offset >= all.size)
        return (struct bytes){(const uint8_t *)"", 0};
    return (struct bytes){all.start + offset, (size_t)MIN(size, all.size - offset)};
}

static inline struct bytes bytes_from(struct bytes all, uint64_t offset)
{
    return bytes_slice(all, offset, UINT64_MAX);
}

static inline bool bytes_start_with(struct bytes all, const char *prefix)
{
    size_t size = strlen(prefix);
    return all.size >= size && (!size || memcmp(all.start, prefix, size) == 0);
}

static inline bool bytes_equal(struct bytes all, const char *text)
{
    return all.size == strlen(text) && bytes_start_with(all, text);
}

static inline bool bytes_contain(struct bytes all, const char *part)
{
    return all.size && memmem(all.start, all.size, part, strlen(part));
}

/* Everything before the first NUL. */
static inline struct bytes bytes_until_nul(struct bytes all)
{
    return (struct bytes){all.start, all.size ? strnlen((const char *)all.start, all.size) : 0};
}

/* An integer of 1, 2, 4 or 8 bytes that the caller knows to be there. */
static inline uint64_t load_uint(const uint8_t *field, unsigned width, bool big_endian)
{
    bool swap = big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    if (width == 8) {
        uint64_t value;
        memcpy(&value, field, 8);
        return swap ? __builtin_bswap64(value) : value;
    }
    if (width == 4) {
        uint32_t value;
        memcpy(&value, field, 4);
        return swap ? __builtin_bswap32(value) : value;
    }
    return width == 1   ? field[0]
           : big_endian ? (unsigned)field[0] << 8 | field[1]
                        : (unsigned)field[1] << 8 | field[0];
}

/* The first failure sticks and every later read yields 0, so a parser reads like the format's
 * table and checks once. A cursor owns nothing. */
struct cursor {
    struct bytes data;
    size_t offset;
    bool big_endian;       /* of the target, never of the host */
    const char *failed;    /* what could not be read; `offset` stays where it begins */
    uint64_t bytes_wanted; /* by that read; 0 if the bytes were there but made no sense */
};

static inline size_t cursor_left(const struct cursor *in)
{
    return in->failed || in->offset > in->data.size ? 0 : in->data.size - in->offset;
}

static inline void cursor_fail(struct cursor *in, const char *what, uint64_t bytes_wanted)
{
    if (!in->failed) {
        in->failed = what;
        in->bytes_wanted = bytes_wanted;
    }
}

/* "offset 0x14: histogram bins: need 4096 bytes, 212 remain", or nullptr if nothing failed. */
PK_MUST_USE pk_error *cursor_error(const struct cursor *in);

static inline struct bytes cursor_bytes(struct cursor *in, uint64_t size, const char *what)
{
    if (size > cursor_left(in)) { /* compared by subtraction: a sum could wrap */
        cursor_fail(in, what, size);
        size = 0;
    }
    if (!size)
        return (struct bytes){(const uint8_t *)"", 0};
    in->offset += (size_t)size;
    return (struct bytes){in->data.start + in->offset - size, (size_t)size};
}

/* `count` items of `size` bytes; safe with any count from a file. */
static inline struct bytes cursor_array(struct cursor *in, uint64_t count, size_t size,
                                        const char *what)
{
    uint64_t total;
    return cursor_bytes(in, ckd_mul(&total, count, size) ? UINT64_MAX : total, what);
}

static inline uint64_t cursor_uint(struct cursor *in, unsigned width, const char *what)
{
    struct bytes field = cursor_bytes(in, width, what);
    return field.size ? load_uint(field.start, width, in->big_endian) : 0;
}

static inline uint32_t cursor_u32(struct cursor *in, const char *what)
{
    return (uint32_t)cursor_uint(in, 4, what);
}

static inline uint64_t cursor_leb128(struct cursor *in, bool is_signed, const char *what)
{
    size_t left = MIN(cursor_left(in), 10);
    uint64_t value = 0;
    for (unsigned i = 0; i < left; i++) {
        uint8_t byte = in->data.start[in->offset + i];
        value |= (uint64_t)(byte & 0x7f) << (7 * i);
        if (byte < 0x80) {
            in->offset += i + 1;
            return is_signed && (byte & 0x40) && i < 9 ? value | UINT64_MAX << (7 * i + 7) : value;
        }
    }
    cursor_fail(in, what, left < 10 ? left + 1 : 0);
    return 0;
}

/* Seven bits a byte, lowest first: protobuf's varint and DWARF's LEB128. */
static inline uint64_t cursor_varint(struct cursor *in, const char *what)
{
    return cursor_leb128(in, false, what);
}

static inline int64_t cursor_signed_varint(struct cursor *in, const char *what)
{
    return (int64_t)cursor_leb128(in, true, what);
}

/* Text up to a NUL, which is consumed, so that `start` is a C string. */
struct bytes cursor_string(struct cursor *in, const char *what);
