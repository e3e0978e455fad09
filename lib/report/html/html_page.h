/* The HTML report's page: data/viewer/page.html, with the viewer and the data put in. */
#pragma once

#include "escape.h"

struct html_page {
    const char *title, *heading;
    struct bytes summary; /* HTML, for readers without scripts */
    const struct bytes *blocks;
    size_t block_count;
};

void html_page_write(struct out *out, const struct html_page *page);

/* The block that holds the viewer's code. */
struct bytes html_viewer_pack(struct arena *arena);

/* What a page takes without its blocks and summary. */
size_t html_page_size();

/* Raw HTML stays text, and an image that would have to be fetched becomes a link. */
void html_markdown(struct out *out, struct bytes markdown);
