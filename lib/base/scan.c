#include "scan.h"

struct bytes scan_without_mark(struct bytes text)
{
    return bytes_start_with(text, "\xef\xbb\xbf") ? bytes_from(text, 3) : text;
}

struct bytes scan_until(struct bytes *text, char separator)
{
    const uint8_t *end = text->size ? memchr(text->start, separator, text->size) : nullptr;
    struct bytes field = {text->start, end ? (size_t)(end - text->start) : text->size};
    *text = bytes_from(*text, field.size + (end != nullptr));
    return field;
}

bool scan_line(struct bytes *text, struct bytes *line)
{
    if (!text->size)
        return false;
    /* A piece at a time, or each line of a file with no LF would cost a search of all the rest. */
    enum { WINDOW = 1024 };
    const uint8_t *end = nullptr;
    for (struct bytes rest = *text; rest.size && !end; rest = bytes_from(rest, WINDOW)) {
        size_t size = MIN(rest.size, WINDOW);
        const uint8_t *feed = memchr(rest.start, '\n', size);
        end = memchr(rest.start, '\r', feed ? (size_t)(feed - rest.start) : size);
        end = end ? end : feed;
    }
    *line = (struct bytes){text->start, end ? (size_t)(end - text->start) : text->size};
    *text = bytes_from(*text, line->size);
    *text = bytes_from(*text, bytes_start_with(*text, "\r\n") ? 2 : 1);
    return true;
}

struct bytes scan_trim(struct bytes text)
{
    scan_blanks(&text);
    while (text.size && is_blank(text.start[text.size - 1]))
        text.size--;
    return text;
}

struct bytes scan_word(struct bytes *text)
{
    scan_blanks(text);
    struct bytes word = {text->start, 0};
    while (word.size < text->size && !is_blank(word.start[word.size]))
        word.size++;
    *text = bytes_from(*text, word.size);
    return word;
}

struct bytes scan_last_word(struct bytes text)
{
    size_t start = text.size;
    while (start && !is_blank(text.start[start - 1]))
        start--;
    return bytes_from(text, start);
}

bool scan_literal(struct bytes *text, const char *literal)
{
    scan_blanks(text);
    if (!bytes_start_with(*text, literal))
        return false;
    *text = bytes_from(*text, strlen(literal));
    return true;
}

bool scan_signed(struct bytes *text, int64_t *value)
{
    scan_blanks(text);
    struct bytes rest = *text;
    bool negative = bytes_start_with(rest, "-");
    uint64_t magnitude;
    if (!scan_digits(&rest, negative, 10, &magnitude) || magnitude > INT64_MAX)
        return false;
    *text = rest;
    *value = negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}

bool scan_hex(struct bytes *text, uint64_t *value)
{
    scan_blanks(text);
    return scan_digits(text, bytes_start_with(*text, "0x") ? 2 : 0, 16, value);
}
