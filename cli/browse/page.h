/* Scrolling text, wrapped to the screen. It is printed again for each frame. */
#pragma once

#include "screen.h"

struct page {
    struct area area;
    int first_visible, line_count;
};

void page_begin(struct page *page, struct area area);

/* Appends a paragraph. A newline in it starts a line. */
__attribute__((format(printf, 4, 5))) void page_print(struct page *page, int indent,
                                                      enum style style, const char *format, ...);

/* Handles the keys that scroll. Returns false for any other. */
bool page_handle_key(struct page *page, int key);
