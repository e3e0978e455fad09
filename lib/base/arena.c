#include "arena.h"

#include "lock.h"
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

struct arena_block {
    alignas(16) struct arena_block *previous;
    struct arena_block *next;
    size_t size; /* with this header; 0 if it is never resized and came from calloc */
};

enum { ALIGNMENT = 16, FIRST_CHUNK_SIZE = 512, HUGE_PAGE = 2 << 20 };

/* Under AddressSanitizer every allocation is a block of its own, so that it has red zones. */
#ifdef __SANITIZE_ADDRESS__
enum { CHUNK_SIZE = 0 };
#else
enum { CHUNK_SIZE = 64 << 10 };
#endif

/* Faulting in a large table 4 KB at a time costs more than filling it. A mapping that is a whole
 * number of huge pages gets them, and grows without being copied. */
static struct arena_block *map_block(struct arena_block *old, size_t size)
{
    size_t tail = size % HUGE_PAGE;
    size = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    struct arena_block *block =
        old ? mremap(old, old->size, size, MREMAP_MAYMOVE)
            : mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return nullptr;
    /* The header pushes a table of a power of two just into one more huge page. Touched before the
     * advice, that one stays in small pages. */
    if (!old && tail && tail < HUGE_PAGE / 4)
        ((volatile char *)block)[size - HUGE_PAGE] = 0;
    madvise(block, size, MADV_HUGEPAGE);
    block->size = size;
    return block;
}

static bool is_mapped(size_t size)
{
    return CHUNK_SIZE != 0 && size >= HUGE_PAGE;
}

static void free_block(struct arena_block *block)
{
    if (block && is_mapped(block->size))
        munmap(block, block->size);
    else
        free(block);
}

/* Like realloc. `size` includes the header. */
static struct arena_block *resize_block(struct arena_block *old, size_t size)
{
    if (old && is_mapped(old->size))
        return map_block(old, size);
    struct arena_block *block = is_mapped(size) ? map_block(nullptr, size) : realloc(old, size);
    if (block && !is_mapped(size)) {
        block->size = size;
    } else if (block && old) {
        memcpy(block + 1, old + 1, old->size - sizeof *old);
        free(old);
    }
    return block;
}

static void *link_block(struct arena *arena, struct arena_block *block)
{
    LOCK_GUARD(&arena->lock);
    block->previous = nullptr;
    block->next = arena->blocks;
    if (block->next)
        block->next->previous = block;
    arena->blocks = block;
    return block + 1;
}

static void unlink_block(struct arena *arena, struct arena_block *block)
{
    LOCK_GUARD(&arena->lock);
    *(block->previous ? &block->previous->next : &arena->blocks) = block->next;
    if (block->next)
        block->next->previous = block->previous;
}

void *arena_resize(struct arena *arena, void *memory, size_t size)
{
    struct arena_block *old = memory ? (struct arena_block *)memory - 1 : nullptr;
    if (old)
        unlink_block(arena, old);
    if (!size) {
        free_block(old);
        return nullptr;
    }
    struct arena_block *block =
        size < SIZE_MAX / 2 ? resize_block(old, sizeof *block + size) : nullptr;
    if (!block) {
        if (old)
            link_block(arena, old);
        memory_exhausted();
    }
    return link_block(arena, block);
}

static void *zeroed_block(struct arena *arena, size_t size)
{
    size += sizeof(struct arena_block);
    struct arena_block *block = is_mapped(size) ? map_block(nullptr, size) : calloc(1, size);
    if (!block)
        memory_exhausted();
    return link_block(arena, block);
}

static void *carve(struct arena *arena, size_t size, size_t alignment)
{
    if (size > CHUNK_SIZE / 4 || CHUNK_SIZE == 0)
        return zeroed_block(arena, size);
    size_t padding = -(uintptr_t)arena->free_start & (alignment - 1);
    if (size + padding >= arena->free_size) {
        /* Most arenas are scratch space for a few bytes, so chunks start small. */
        uint32_t chunk_size =
            4 * MAX(MAX((uint32_t)size, FIRST_CHUNK_SIZE / 4U), arena->chunk_size);
        if (chunk_size > CHUNK_SIZE)
            chunk_size = CHUNK_SIZE;
        arena->free_start = zeroed_block(arena, chunk_size);
        arena->free_size = arena->chunk_size = chunk_size;
        padding = 0;
    }
    char *memory = arena->free_start + padding;
    arena->free_start = memory + size;
    arena->free_size -= (uint32_t)(size + padding);
    return memory;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    if (ckd_mul(&size, count, size) || size > SIZE_MAX / 2)
        memory_exhausted();
    return carve(arena, size, ALIGNMENT);
}

uint32_t *arena_indexes(struct arena *arena, size_t count)
{
    return memset(NEW(arena, uint32_t, count), 0xff, count * sizeof(uint32_t));
}

char *arena_copy(struct arena *arena, const void *data, size_t size)
{
    char *copy = carve(arena, size + 1, 1);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

char *arena_hex(struct arena *arena, const uint8_t *data, size_t size)
{
    char *hex = carve(arena, 2 * size + 1, 1);
    for (size_t i = 0; i < 2 * size; i++)
        hex[i] = "0123456789abcdef"[data[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return hex;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char small[256];
    int size = vsnprintf(small, sizeof small, format, arguments);
    char *text = size < 0 ? nullptr : carve(arena, (size_t)size + 1, 1);
    if (size >= (int)sizeof small)
        vsnprintf(text, (size_t)size + 1, format, again);
    else if (text)
        memcpy(text, small, (size_t)size);
    va_end(again);
    if (!text)
        memory_exhausted();
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

char *arena_join(struct arena *arena, const char *const *parts, size_t count)
{
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += strlen(parts[i]);
    char *text = carve(arena, size, 1), *end = text;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, parts[i]);
    return text;
}

void arena_adopt(struct arena *arena, struct arena *from)
{
    for (struct arena_block *block = from->blocks, *next; block; block = next) {
        next = block->next;
        link_block(arena, block);
    }
    *from = (struct arena){};
}

void arena_deinit(struct arena *arena)
{
    for (struct arena_block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free_block(block);
    }
    *arena = (struct arena){};
}

void *vec_grow(struct arena *arena, void *items, uint32_t *capacity, size_t wanted, size_t size)
{
    if (wanted >= NONE)
        memory_exhausted();
    size_t larger = MIN(MAX(wanted, 2 * (size_t)*capacity + 8), (size_t)NONE - 1);
    items = arena_resize(arena, items, larger * size);
    *capacity = (uint32_t)larger;
    return items;
}
