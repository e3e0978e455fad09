#include "page.h"

#include "table.h"
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void page_begin(struct page *page, struct area area)
{
    page->first_visible = MIN(page->first_visible, MAX(page->line_count - area.height, 0));
    page->area = area;
    page->line_count = 0;
}

/* The size in bytes of the first line of `text`, broken at a space if there is one. */
static size_t find_line_end(const char *text, int width)
{
    const size_t size = fit_text(text, width), line_size = strcspn(text, "\n");
    if (line_size <= size)
        return line_size;
    const char *space = memrchr(text, ' ', size + 1);
    return space && space > text ? (size_t)(space - text) : size;
}

void page_print(struct page *page, int indent, enum style style, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int status = vasprintf(&text, format, arguments);
    va_end(arguments);
    char *rest = require_memory(status < 0 ? nullptr : text);
    do {
        char *end = rest + find_line_end(rest, COLS - indent), next = *end;
        const int row = page->line_count++ - page->first_visible;
        *end = '\0';
        if (row >= 0 && row < page->area.height)
            draw_text(page->area.top + row, indent, COLS, style, rest);
        *end = next;
        rest = end + (next == ' ' || next == '\n');
    } while (*rest);
    free(text);
}

bool page_handle_key(struct page *page, int key)
{
    struct cursor cursor = {.index = (size_t)page->first_visible, .page_size = page->area.height};
    if (!cursor_handle_key(&cursor, (size_t)MAX(page->line_count - page->area.height + 1, 1), key))
        return false;
    page->first_visible = (int)cursor.index;
    return true;
}
