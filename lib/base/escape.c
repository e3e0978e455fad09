#include "escape.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>

int32_t utf8_next(struct bytes *text)
{
    static const int32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t first = text->start[0];
    size_t size = first < 0x80 ? 1 : first < 0xc0 ? 0 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    int32_t code = size == 1 ? first : first & (0xff >> size);
    bool valid = size && size <= text->size;
    for (size_t i = 1; valid && i < size; i++) {
        valid = (text->start[i] & 0xc0) == 0x80;
        code = code << 6 | (text->start[i] & 0x3f);
    }
    valid = valid && code >= lowest[size] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    *text = bytes_from(*text, valid ? size : 1);
    return valid ? code : -1;
}

bool is_printable(int32_t code)
{
    return code >= 0x20 && !(code >= 0x7f && code < 0xa0) && !(code >= 0x2028 && code <= 0x202e) &&
           !(code >= 0x2066 && code <= 0x2069) && code != 0xfffe &&
           code != 0xffff; /* invalid XML */
}

bool is_plain_text(struct bytes text)
{
    uint8_t odd = 0;
    for (size_t i = 0; i < text.size; i++)
        odd |= (uint8_t)(text.start[i] - 0x20) >= 0x5f;
    return !odd;
}

static bool contains(struct bytes text, const char *characters)
{
    for (; text.size && *characters; characters++)
        if (memchr(text.start, *characters, text.size))
            return true;
    return false;
}

/* Writes `text`, leaving each of the `special` characters to `replace`. */
static void escape(struct out *out, struct bytes text, const char *special,
                   void (*replace)(struct out *, char))
{
    if (is_plain_text(text) && !contains(text, special)) {
        out_write(out, text.start, text.size);
        return;
    }
    while (text.size) {
        struct bytes before = text;
        int32_t code = utf8_next(&text);
        size_t size = before.size - text.size;
        if (!is_printable(code))
            for (size_t i = 0; i < size; i++)
                out_printf(out, "\\x%02x", before.start[i]);
        else if (replace && size == 1 && strchr(special, code))
            replace(out, (char)code);
        else
            out_write(out, before.start, size);
    }
}

void escape_terminal(struct out *out, struct bytes text)
{
    escape(out, text, "", nullptr);
}

static locale_t utf8_locale;

static void load_utf8_locale()
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

static size_t next_width(struct bytes *text)
{
    size_t size = text->size;
    int32_t code = utf8_next(text);
    if (!is_printable(code))
        return 4 * (size - text->size);
    if (code < 0x300)
        return 1;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8_locale);
    locale_t callers = uselocale(utf8_locale);
    int width = wcwidth((wchar_t)code);
    uselocale(callers);
    return width < 0 ? 1 : (size_t)width;
}

size_t terminal_width(struct bytes text)
{
    if (is_plain_text(text))
        return text.size;
    size_t width = 0;
    while (text.size)
        width += next_width(&text);
    return width;
}

size_t terminal_fit(struct bytes text, size_t width)
{
    size_t fitting = 0, used = 0;
    for (struct bytes rest = text; rest.size && (used += next_width(&rest)) <= width;)
        fitting = text.size - rest.size;
    return fitting;
}

static void double_it(struct out *out, char c)
{
    out_repeat(out, c, 2);
}

void escape_field(struct out *out, struct bytes text, char separator)
{
    bool quoted = separator == ',' && contains(text, ",\";");
    size_t first = 0;
    while (first < text.size && text.start[first] == ' ')
        first++;
    if (quoted)
        out_char(out, '"');
    /* A spreadsheet would take a quote that starts a TSV field as the start of a quoted one. */
    if (contains(bytes_slice(text, first, 1), quoted ? "=+-@" : "=+-@\""))
        out_char(out, '\'');
    escape(out, text, quoted ? "\"" : "", double_it);
    if (quoted)
        out_char(out, '"');
}

static inline bool is_json_literal(uint8_t byte)
{
    return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\' && byte != '<';
}

void escape_json(struct out *out, struct bytes text)
{
    out_char(out, '"');
    while (text.size) {
        size_t plain_size = 0;
        while (plain_size < text.size && is_json_literal(text.start[plain_size]))
            plain_size++;
        out_write(out, text.start, plain_size);
        text = bytes_from(text, plain_size);
        if (!text.size)
            break;
        struct bytes before = text;
        int32_t code = utf8_next(&text);
        if (code == '"' || code == '\\')
            out_char(out, '\\');
        if (!is_printable(code) || (code == '<' && contains(bytes_slice(text, 0, 1), "/!")))
            out_printf(out, "\\u%04x", code < 0 ? 0xfffdU : (unsigned)code);
        else
            out_write(out, before.start, before.size - text.size);
    }
    out_char(out, '"');
}

static void character_reference(struct out *out, char c)
{
    out_printf(out, "&#%d;", c);
}

void escape_html(struct out *out, struct bytes text)
{
    escape(out, text, "&<>\"'", character_reference);
}

static void backslash_it(struct out *out, char c)
{
    out_char(out, '\\');
    out_char(out, c);
}

void escape_markdown(struct out *out, struct bytes text)
{
    escape(out, text, "\\`*_[]<>|&~#$@", backslash_it);
}

void escape_markdown_code(struct out *out, struct bytes text, bool in_table)
{
    if (!text.size)
        return;
    ptrdiff_t longest = 0;
    for (ptrdiff_t i = 0, run = 0; i < (ptrdiff_t)text.size; i++) {
        run = text.start[i] == '`' ? run + 1 : 0;
        longest = MAX(longest, run);
    }
    out_repeat(out, '`', longest + 1);
    out_repeat(out, ' ', longest > 0);
    escape(out, text, in_table ? "|" : "", backslash_it);
    out_repeat(out, ' ', longest > 0);
    out_repeat(out, '`', longest + 1);
}
