/* A report being written: where it goes, in what style, and who hears its warnings. */
#pragma once

#include "escape.h"
#include "names.h"
#include <profkit/report.h>

struct page {
    struct out out;
    pk_output style;
    pk_listener listener;
    unsigned jobs;
    struct arena arena; /* ends with the page */
};

/* Text and Markdown have headings, units and rounding. The others have every figure, plain. */
static inline bool page_is_for_people(const struct page *page)
{
    return page->style.format == PK_FORMAT_TEXT || page->style.format == PK_FORMAT_MARKDOWN;
}

enum color { COLOR_NONE, COLOR_BOLD, COLOR_DIM, COLOR_HOT, COLOR_WARM, COLOR_COOL };

/* Until the next call. Does nothing without colour. */
void page_color(struct page *page, enum color color);

/* For a share of the whole. */
enum color heat_color(double share);

/* Prose that may quote an input, fitted to the terminal; nothing on a page for programs. A
 * paragraph is ended by page_gap(). */
PRINTF_LIKE(2) void page_title(struct page *page, const char *format, ...);
PRINTF_LIKE(2) void page_line(struct page *page, const char *format, ...);
void page_gap(struct page *page);

PRINTF_LIKE(2) void page_warn(struct page *page, const char *format, ...);

/* Writes a name in at most `width` columns (0 is any), as name_shorten() gives it.
 * Returns the columns used. */
size_t page_name(struct page *page, const char *name, size_t width);

/* Breaks at blanks, or nowhere for a width of 0; lines after the first are indented. */
void write_wrapped(struct out *out, struct bytes text, size_t width, size_t indent);
