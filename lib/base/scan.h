/* Taking lines, words and numbers off the front of text that has no NUL at its end. */
#pragma once

#include "bytes.h"

static inline bool is_blank(uint8_t c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

/* `text` without a UTF-8 byte-order mark. */
struct bytes scan_without_mark(struct bytes text);

/* Takes what stands before the first `separator`, and the separator; all of `text` if none. */
struct bytes scan_until(struct bytes *text, char separator);

/* Takes a line and gives it without its LF, CRLF or CR. False at the end. */
bool scan_line(struct bytes *text, struct bytes *line);

static inline void scan_blanks(struct bytes *text)
{
    for (; text->size && is_blank(text->start[0]); text->size--)
        text->start++;
}

struct bytes scan_trim(struct bytes text);

/* What follows the last blank. */
struct bytes scan_last_word(struct bytes text);

/* These skip blanks first. Those that fail take nothing else. */
struct bytes scan_word(struct bytes *text);
bool scan_literal(struct bytes *text, const char *literal);

bool scan_signed(struct bytes *text, int64_t *value);
bool scan_hex(struct bytes *text, uint64_t *value); /* with or without 0x */

/* Takes the digits in `base`, 10 or 16, from index `first`. */
static inline bool scan_digits(struct bytes *text, size_t first, unsigned base, uint64_t *value)
{
    uint64_t number = 0;
    size_t end = first;
    for (; end < text->size; end++) {
        unsigned digit = text->start[end] - (unsigned)'0';
        if (digit > 9) {
            digit = (text->start[end] | 0x20U) - (unsigned)'a';
            if (base == 10 || digit > 5)
                break;
            digit += 10;
        }
        if (ckd_mul(&number, number, base) || ckd_add(&number, number, digit))
            return false;
    }
    if (end == first)
        return false;
    *text = bytes_from(*text, end);
    *value = number;
    return true;
}

__attribute__((always_inline)) static inline bool scan_decimal(struct bytes *text, uint64_t *value)
{
    scan_blanks(text);
    return scan_digits(text, 0, 10, value);
}
