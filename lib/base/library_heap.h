/* An allocator for libraries that accept one without a context argument (cmark, expat). It never
 * returns nullptr, and whatever the library holds is released with the scope, so that
 * memory_exhausted() may unwind through the library's frames. */
#pragma once

#include "arena.h"

struct library_heap {
    struct arena arena;
    struct library_heap *outer;
};

/* Directs this thread's calls of the functions below to a new heap, until the scope ends. */
#define LIBRARY_HEAP(name) \
    CLEANUP(library_heap_deinit) struct library_heap name; \
    library_heap_init(&(name))

void library_heap_init(struct library_heap *heap);
void library_heap_deinit(struct library_heap *heap);

void *library_malloc(size_t size);
void *library_calloc(size_t count, size_t size);
void *library_realloc(void *memory, size_t size);
void library_free(void *memory);
