/* Prose that quotes names and label values. In Markdown those are code spans, in which a site that
 * renders it creates no links, mentions or issue references. */
#pragma once

#include "page.h"

struct sentence_part {
    const char *text;
    bool is_quoted;
};

/* Zero-initialize all but `arena`. */
struct sentence {
    struct arena *arena;
    VEC(struct sentence_part) parts;
};

PRINTF_LIKE(2) void sentence_add_text(struct sentence *sentence, const char *format, ...);

/* `text` must outlive the sentence. */
void sentence_add_quote(struct sentence *sentence, const char *text);

const char *sentence_join_parts(const struct sentence *sentence);

/* Like page_title() or page_line(). */
void page_write_sentence(struct page *page, const struct sentence *sentence, bool is_title);
