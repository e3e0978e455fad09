#include "library_heap.h"

static thread_local struct library_heap *current_heap;

void library_heap_init(struct library_heap *heap)
{
    *heap = (struct library_heap){.outer = current_heap};
    current_heap = heap;
}

void library_heap_deinit(struct library_heap *heap)
{
    current_heap = heap->outer;
    arena_deinit(&heap->arena);
}

void *library_malloc(size_t size)
{
    return library_realloc(nullptr, size);
}

void *library_calloc(size_t count, size_t size)
{
    if (ckd_mul(&size, count, size))
        memory_exhausted();
    return memset(library_malloc(size), 0, size);
}

void *library_realloc(void *memory, size_t size)
{
    return arena_resize(&current_heap->arena, memory, MAX(size, 1));
}

void library_free(void *memory)
{
    arena_resize(&current_heap->arena, memory, 0);
}
