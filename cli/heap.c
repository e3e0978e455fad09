#include "heap.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Page faults are a fifth of a short run. So freed memory is kept for the next table, and the first
 * stretch of the heap, past what a small input needs, is faulted in as huge pages. */
void heap_prepare()
{
#ifdef M_TOP_PAD
    enum { HUGE_PAGE = 2 << 20, STRETCH = 24 << 20, LATER_STEP = 256 << 10 };
    mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE);
    mallopt(M_TRIM_THRESHOLD, 2 * STRETCH);
    mallopt(M_TOP_PAD, STRETCH);
    char *volatile first = malloc(HUGE_PAGE / 2);
    char *end = sbrk(0),
         *start = end - STRETCH - (uintptr_t)(end - STRETCH) % HUGE_PAGE + HUGE_PAGE;
    if (first && first < start && start - first < STRETCH)
        madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
    free(first);
    mallopt(M_TOP_PAD, LATER_STEP);
#endif
}
