/* Parsing Markdown with cmark, whose default allocator calls abort() on failure. */
#pragma once

#include "bytes.h"
#include "library_heap.h"
#include <cmark.h>

/* Allocates from the enclosing LIBRARY_HEAP, which releases every node, iterator and string. */
cmark_mem *markdown_get_allocator();

/* Must be called in the scope of a LIBRARY_HEAP. `options` are CMARK_OPT_ flags. */
cmark_node *markdown_parse(struct bytes markdown, int options);
