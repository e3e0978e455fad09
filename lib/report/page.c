#include "page.h"

#include "name_forms.h"
#include "scan.h"

void page_color(struct page *page, enum color color)
{
    static const char *const codes[] = {"\33[m",     "\33[0;1m",  "\33[0;2m",
                                        "\33[1;31m", "\33[0;33m", "\33[0;36m"};
    if (page->style.color && page->style.format == PK_FORMAT_TEXT)
        out_text(&page->out, codes[color]);
}

enum color heat_color(double share)
{
    return share >= 0.1 ? COLOR_HOT : share >= 0.01 ? COLOR_WARM : COLOR_NONE;
}

void write_wrapped(struct out *out, struct bytes text, size_t width, size_t indent)
{
    for (size_t room = width; text.size; room = width - MIN(indent, width / 2)) {
        size_t size = width ? terminal_fit(text, room) : text.size;
        const uint8_t *blank = size < text.size ? memrchr(text.start, ' ', size + 1) : nullptr;
        size = blank && blank > text.start ? (size_t)(blank - text.start) : size ? size : text.size;
        escape_terminal(out, bytes_slice(text, 0, size));
        text = bytes_from(text, size);
        scan_blanks(&text);
        out_char(out, '\n');
        out_repeat(out, ' ', text.size ? (ptrdiff_t)indent : 0);
    }
}

static void write_prose(struct page *page, bool is_title, const char *text)
{
    if (page->style.format == PK_FORMAT_MARKDOWN) {
        out_text(&page->out, is_title ? "### " : "");
        escape_markdown(&page->out, bytes_of(text));
        out_text(&page->out, is_title ? "\n\n" : "\n");
    } else if (page->style.format == PK_FORMAT_TEXT) {
        if (is_title)
            page_color(page, COLOR_BOLD);
        write_wrapped(&page->out, bytes_of(text), page->style.width, 0);
        if (is_title)
            page_color(page, COLOR_NONE);
    }
}

#define FORMAT_TEXT(text) \
    va_list arguments; \
    va_start(arguments, format); \
    const char *const text = arena_vprintf(&page->arena, format, arguments); \
    va_end(arguments)

void page_title(struct page *page, const char *format, ...)
{
    FORMAT_TEXT(text);
    write_prose(page, true, text);
}

void page_line(struct page *page, const char *format, ...)
{
    FORMAT_TEXT(text);
    write_prose(page, false, text);
}

void page_gap(struct page *page)
{
    if (page_is_for_people(page))
        out_char(&page->out, '\n');
}

void page_warn(struct page *page, const char *format, ...)
{
    FORMAT_TEXT(text);
    if (page->listener.warning)
        page->listener.warning(page->listener.context, text);
}

size_t page_name(struct page *page, const char *name, size_t width)
{
    SCRATCH(scratch);
    const struct bytes text =
        bytes_of(width ? name_shorten(&scratch, name, NAME_SYNTAX_FUNCTION, width) : name);
    escape_terminal(&page->out, text);
    return terminal_width(text);
}
