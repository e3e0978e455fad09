/* Styles, and drawing text. Everything on the screen goes through here, so that text from a capture
 * cannot control the terminal. */
#pragma once

#include "terminal.h"
#include <curses.h>
#include <sys/param.h>

enum style {
    STYLE_PLAIN,
    STYLE_DIM,
    STYLE_TITLE,
    STYLE_CURSOR,
    STYLE_MATCH,
    STYLE_HOT,
    STYLE_WARNING,
    STYLE_FRAME_MATCH,
    STYLE_FRAME, /* the first of FRAME_STYLE_COUNT */
};
enum { FRAME_STYLE_COUNT = 6 };

/* The screen lines from `top`, at full width. */
struct area {
    int top, height;
};

void screen_init_styles(bool use_color);

/* `unicode` if the locale is UTF-8, and else `ascii`. */
const char *select_symbol(const char *unicode, const char *ascii);

/* The columns that draw_text() needs for all of `text`. */
int measure_text(const char *text);

/* Draws at most `width` columns, ending in an ellipsis if `text` is wider. Bytes that are not
 * printable characters become \xNN. Returns the column after the text. */
int draw_text(int y, int x, int width, enum style style, const char *text);

/* The same, formatted, up to the right edge. */
__attribute__((format(printf, 4, 5))) int draw_formatted(int y, int x, enum style style,
                                                         const char *format, ...);

/* Like draw_text(), but expands tabs and omits the first `scroll` columns. */
void draw_code(int y, int x, int width, enum style style, const char *text, int scroll);

void draw_blank(int y, int x, int width, enum style style);

/* The size in bytes of the longest prefix of `text` that fits `width`; at least one character. */
size_t fit_text(const char *text, int width);

/* Exits if `memory` is nullptr. */
void *require_memory(void *memory);
