/* Writing text that came from an input so that it stays text wherever it goes. */
#pragma once

#include "out.h"

/* Takes one character. Gives -1, and takes one byte, if it is not valid UTF-8. */
int32_t utf8_next(struct bytes *text);

/* False for control characters, marks that reorder text, and the -1 of utf8_next(). */
bool is_printable(int32_t code);

/* Whether it is printable ASCII, as nearly all text is. */
bool is_plain_text(struct bytes text);

/* Control characters, marks that reorder text and invalid bytes become \xNN. */
void escape_terminal(struct out *out, struct bytes text);

/* The columns that escape_terminal() fills. */
size_t terminal_width(struct bytes text);

/* How many bytes from the start of `text` fit in `width` columns. */
size_t terminal_fit(struct bytes text, size_t width);

/* A field that no spreadsheet takes for a formula. `separator` is ',' or '\t'. */
void escape_field(struct out *out, struct bytes text, char separator);

/* A quoted string that is also safe inside a <script>. Invalid bytes become U+FFFD. */
void escape_json(struct out *out, struct bytes text);

/* For an element's content or a quoted attribute. */
void escape_html(struct out *out, struct bytes text);

/* Prose, and a name as a code span; both may stand in a table. */
void escape_markdown(struct out *out, struct bytes text);
void escape_markdown_code(struct out *out, struct bytes text, bool in_table);
