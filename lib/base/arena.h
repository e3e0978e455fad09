/* Memory. What dies together lives in one arena, growable arrays included, so nothing is freed
 * piece by piece. Allocation never returns nullptr: it calls memory_exhausted(). */
#pragma once

#include "errors.h"
#include <pthread.h>
#include <stdarg.h>

/* Zero-initialize it. It may be moved by assignment. */
struct arena {
    struct arena_block *blocks;
    char *free_start;
    uint32_t free_size;
    uint32_t chunk_size;  /* of the block that has `free_start` */
    pthread_mutex_t lock; /* over `blocks`; all zeros is PTHREAD_MUTEX_INITIALIZER on Linux */
};

/* Declares an arena that ends with its scope. */
#define SCRATCH(name) CLEANUP(arena_deinit) struct arena name = {}

void arena_deinit(struct arena *arena);

static inline void arena_release(struct arena **arena)
{
    arena_deinit(*arena);
}

/* Ends `*arena` with the scope: for an arena that is a member of a local structure. */
#define ARENA_GUARD(pointer) SCOPE_GUARD(arena_release, struct arena *, pointer)

/* Zeroed memory for `count` items. */
__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t count, size_t size);
#define NEW(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

/* An array of indexes that are all NONE. */
uint32_t *arena_indexes(struct arena *arena, size_t count);

/* Like realloc, for memory that came from this function; a size of 0 frees it. Unlike the other
 * functions, it may be called while another thread uses the arena. */
void *arena_resize(struct arena *arena, void *memory, size_t size);

/* Copies `size` bytes and adds a NUL. */
char *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_hex(struct arena *arena, const uint8_t *data, size_t size); /* in lower case */
PRINTF_LIKE(2) char *arena_printf(struct arena *arena, const char *format, ...);
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments);

/* In a variadic function: its printf arguments, formatted into `arena`. */
#define FORMAT_ARGUMENTS(arena, format) \
    __extension__({ \
        va_list arguments_; \
        va_start(arguments_, format); \
        const char *text_ = arena_vprintf(arena, format, arguments_); \
        va_end(arguments_); \
        text_; \
    })

/* The texts end to end: several times as fast as printf, for what is done once a row. */
char *arena_join(struct arena *arena, const char *const *parts, size_t count);
#define JOIN(arena, ...) \
    arena_join(arena, (const char *[]){__VA_ARGS__}, ARRAY_SIZE(((const char *[]){__VA_ARGS__})))

/* Moves all of `from` into `arena`. */
void arena_adopt(struct arena *arena, struct arena *from);

/* A growable array; zero-initialize it. A push may move the items. */
#define VEC(type) \
    struct { \
        type *at; \
        uint32_t count, capacity; \
    }

__attribute__((returns_nonnull)) void *vec_grow(struct arena *arena, void *items,
                                                uint32_t *capacity, size_t wanted, size_t size);

/* The items of a VEC of const items, for the code that owns it. It does not compile for a const
 * VEC. */
#define VEC_MUTABLE(vec) _Generic(&(vec).count, uint32_t *: (typeof_unqual(*(vec).at) *)(vec).at)

#define VEC_RESERVE(arena, vec, wanted) \
    ((size_t)(wanted) > (vec).capacity \
         ? (void)((vec).at = vec_grow(arena, VEC_MUTABLE(vec), &(vec).capacity, wanted, \
                                      sizeof *(vec).at)) \
         : (void)0)

#define VEC_PUSH(arena, vec, ...) \
    do { \
        typeof(*(vec).at) pushed_ = __VA_ARGS__; \
        VEC_RESERVE(arena, vec, (size_t)(vec).count + 1); \
        VEC_MUTABLE(vec)[(vec).count++] = pushed_; \
    } while (0)

/* Lengthens with zeros to at least `wanted` items. */
#define VEC_EXTEND(arena, vec, wanted) \
    do { \
        size_t wanted_ = (wanted); \
        if (wanted_ > (vec).count) { \
            VEC_RESERVE(arena, vec, wanted_); \
            memset(VEC_MUTABLE(vec) + (vec).count, 0, (wanted_ - (vec).count) * sizeof *(vec).at); \
            (vec).count = (uint32_t)wanted_; \
        } \
    } while (0)

#define VEC_APPEND(arena, vec, items, item_count) \
    do { \
        size_t added_ = (item_count); \
        if (added_) { \
            VEC_RESERVE(arena, vec, (vec).count + added_); \
            memcpy(VEC_MUTABLE(vec) + (vec).count, items, added_ * sizeof *(vec).at); \
            (vec).count += (uint32_t)added_; \
        } \
    } while (0)

/* `item` points at each item in turn. The loop must not push to `vec`. */
#define VEC_EACH(item, vec) \
    for (typeof(*(vec).at) *item = (vec).at, *item##_end_ = item ? item + (vec).count : item; \
         item != item##_end_; item++)

typedef VEC(uint32_t) index_vec;
typedef VEC(const char *) string_vec;
typedef VEC(uint8_t) byte_vec;
