#include "screen.h"

#include "diagnostics.h"
#include <langinfo.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static attr_t style_attributes[STYLE_FRAME + FRAME_STYLE_COUNT] = {
    [STYLE_DIM] = A_DIM,
    [STYLE_TITLE] = A_BOLD,
    [STYLE_CURSOR] = A_REVERSE,
    [STYLE_MATCH] = A_BOLD | A_UNDERLINE,
    [STYLE_HOT] = A_BOLD,
    [STYLE_WARNING] = A_BOLD,
    [STYLE_FRAME_MATCH] = A_BOLD | A_UNDERLINE};

static void set_style_colors(int style, short foreground, short background)
{
    init_pair((short)style, foreground, background);
    style_attributes[style] |= COLOR_PAIR(style);
}

void screen_init_styles(bool use_color)
{
    static const short frame_colors[2][FRAME_STYLE_COUNT] = {
        {COLOR_YELLOW, COLOR_GREEN, COLOR_CYAN, COLOR_RED, COLOR_YELLOW, COLOR_GREEN},
        {215, 150, 117, 210, 222, 146}};
    if (!use_color || !has_colors() || start_color() != OK || use_default_colors() != OK)
        return;
    set_style_colors(STYLE_MATCH, COLOR_MAGENTA, -1);
    set_style_colors(STYLE_HOT, COLOR_RED, -1);
    set_style_colors(STYLE_WARNING, COLOR_YELLOW, -1);
    set_style_colors(STYLE_FRAME_MATCH, COLOR_WHITE, COLOR_MAGENTA);
    for (int i = 0; i < FRAME_STYLE_COUNT; i++)
        set_style_colors(STYLE_FRAME + i, COLOR_BLACK, frame_colors[COLORS >= 256][i]);
}

const char *select_symbol(const char *unicode, const char *ascii)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0 ? unicode : ascii;
}

/* A printable character, or the escape sequence of one byte. */
struct glyph {
    wchar_t characters[5];
    int width;
};

static struct glyph read_glyph(const char **text)
{
    wchar_t code = (unsigned char)**text;
    const size_t size = code < 0x80 ? 1 : mbrtowc(&code, *text, MB_LEN_MAX, &(mbstate_t){});
    struct glyph glyph = {{code}, size <= MB_LEN_MAX ? wcwidth(code) : -1};
    if (glyph.width >= 0 && pk_is_printable((uint32_t)code)) {
        *text += size;
        return glyph;
    }
    glyph.width =
        swprintf(glyph.characters, COUNT(glyph.characters), L"\\x%02x", (unsigned char)*(*text)++);
    return glyph;
}

int measure_text(const char *text)
{
    int width = 0;
    while (*text)
        width += read_glyph(&text).width;
    return width;
}

size_t fit_text(const char *text, int width)
{
    const char *end = text, *next = text;
    while (*next && ((width -= read_glyph(&next).width) >= 0 || end == text))
        end = next;
    return (size_t)(end - text);
}

/* Draws the glyphs that lie within columns `scroll` to `scroll + width` of `text`. Returns the
 * column after them. */
static int draw_glyphs(int y, int x, int width, enum style style, const char *text, int scroll,
                       bool expands_tabs)
{
    enum { TAB_WIDTH = 4 };
    width = MIN(width, COLS - x);
    if (width <= 0 || move(y, x) != OK)
        return x;
    attrset((int)style_attributes[style]);
    int column = 0;
    while (*text) {
        struct glyph glyph = {L"", TAB_WIDTH - column % TAB_WIDTH};
        if (expands_tabs && *text == '\t')
            text++;
        else
            glyph = read_glyph(&text);
        /* The last column is for the ellipsis, unless the text ends there. */
        const int end = column + glyph.width - scroll;
        if (end > width || (end == width && *text)) {
            const int ellipsis_x = x + MAX(column - scroll, 0);
            mvaddstr(y, ellipsis_x, select_symbol("…", "~"));
            return ellipsis_x + 1;
        }
        if (column >= scroll && glyph.width)
            move(y, x + column - scroll);
        if (column >= scroll && (glyph.width || column > scroll))
            addwstr(glyph.characters);
        column += glyph.width;
    }
    return x + MAX(column - scroll, 0);
}

int draw_text(int y, int x, int width, enum style style, const char *text)
{
    return draw_glyphs(y, x, width, style, text, 0, false);
}

void draw_code(int y, int x, int width, enum style style, const char *text, int scroll)
{
    draw_glyphs(y, x, width, style, text, scroll, true);
}

int draw_formatted(int y, int x, enum style style, const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return draw_text(y, x, COLS, style, text);
}

void draw_blank(int y, int x, int width, enum style style)
{
    attrset(A_NORMAL);
    if (width > 0)
        mvhline(y, x, ' ' | style_attributes[style], width);
}

void *require_memory(void *memory)
{
    if (memory)
        return memory;
    terminal_leave();
    fputs("profkit: out of memory\n", stderr);
    _Exit(STATUS_FAILED); /* another thread may be running a query */
}
