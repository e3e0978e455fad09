/* The report header of an SVG or DOT file, which is often seen without the command's warnings. */
#pragma once

#include "page.h"
#include "view.h"

struct graphic_header {
    const char *title;
    string_vec notes; /* the effect of the filters, then the diagnostics */
};

/* It is allocated in the page's arena. */
struct graphic_header create_graphic_header(struct page *page, const struct view *view,
                                            const char *report_name);

/* Passes the diagnostics of `view` to the page's listener, and writes nothing. */
void warn_of_view_diagnostics(const struct page *page, const struct view *view);
