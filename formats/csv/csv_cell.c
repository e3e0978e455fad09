#include "csv_log.h"

#include "scan.h"
#include <math.h>
#include <strings.h>
#include <time.h>

static constexpr int64_t SECOND_NS = 1'000'000'000;

static bool equals_any(struct bytes text, const char *const *words)
{
    for (; *words; words++)
        if (text.size == strlen(*words) &&
            strncasecmp((const char *)text.start, *words, text.size) == 0)
            return true;
    return false;
}

bool cell_is_missing(struct bytes text)
{
    static const char *const words[] = {
        "n/a", "na",   "nan",   "-nan", "null",         "none",         "nil",  "-",
        "--",  "#n/a", "[n/a]", "?",    "\xe2\x80\x94", "\xe2\x80\x93", nullptr};
    return !text.size || equals_any(text, words);
}

static bool digit_at(struct bytes text, size_t at)
{
    return at < text.size && text.start[at] - (unsigned)'0' <= 9;
}

/* The size of the mark at the front of `text`, if exactly three digits follow it; else 0. */
static size_t group_mark_size(struct bytes text, char decimal_mark)
{
    const char *const marks[] = {
        decimal_mark == '.' ? "," : ".", " ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99"};
    for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
        size_t size = strlen(marks[i]);
        if (bytes_start_with(text, marks[i]) && digit_at(text, size) && digit_at(text, size + 1) &&
            digit_at(text, size + 2) && !digit_at(text, size + 3))
            return size;
    }
    return 0;
}

/* digits * 10^exponent. Digits past the nineteenth only move the exponent. */
struct decimal {
    uint64_t digits;
    int64_t exponent;
};

static inline size_t take_digits(struct bytes text, size_t at, bool is_fraction,
                                 struct decimal *number)
{
    for (; digit_at(text, at); at++) {
        bool fits = number->digits < UINT64_MAX / 10;
        if (fits)
            number->digits = number->digits * 10 + (text.start[at] - (unsigned)'0');
        number->exponent += !fits - is_fraction;
    }
    return at;
}

static size_t take_exponent(struct bytes text, size_t at, struct decimal *number)
{
    bool is_signed = at + 1 < text.size && (text.start[at + 1] == '-' || text.start[at + 1] == '+');
    struct bytes rest = bytes_from(text, at + 1 + is_signed);
    uint64_t exponent;
    if (!digit_at(rest, 0) || !scan_decimal(&rest, &exponent))
        return at;
    number->exponent += (text.start[at + 1] == '-' ? -1 : 1) * (int64_t)MIN(exponent, INT32_MAX);
    return text.size - rest.size;
}

static double decimal_value(struct decimal number)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
    if (number.exponent <= 0 && -number.exponent < (int64_t)ARRAY_SIZE(powers))
        return (double)number.digits / powers[-number.exponent];
    double scale = pow(10, fabs((double)number.exponent));
    return number.exponent < 0 ? (double)number.digits / scale : (double)number.digits * scale;
}

bool cell_number(struct bytes *cell, char mark, double *value)
{
    const struct bytes text = *cell;
    size_t first = text.size && (text.start[0] == '-' || text.start[0] == '+');
    bool negative = first && text.start[0] == '-';
    if (bytes_start_with(text, "\xe2\x88\x92")) /* a typographer's minus */
        negative = (first = 3);
    struct decimal number = {};
    size_t at = take_digits(text, first, false, &number);
    if (at < text.size && text.start[at] != (uint8_t)mark && at - first <= 3 && number.digits)
        for (size_t size; (size = group_mark_size(bytes_from(text, at), mark));)
            at = take_digits(text, at + size, false, &number);
    if (at < text.size && text.start[at] == (uint8_t)mark && (at > first || digit_at(text, at + 1)))
        at = take_digits(text, at + 1, true, &number);
    if (at == first)
        return false;
    if (at < text.size && (text.start[at] | 0x20) == 'e')
        at = take_exponent(text, at, &number);
    *value = negative ? -decimal_value(number) : decimal_value(number);
    *cell = bytes_from(text, at);
    return isfinite(*value);
}

static int64_t days_since_1970(uint64_t year, uint64_t month, uint64_t day)
{
    if (month < 1 || month > 12 || day < 1 || day > 31 || year < 1900 || year > 2200)
        return NO_TIME;
    struct tm date = {.tm_year = (int)year - 1900, .tm_mon = (int)month - 1, .tm_mday = (int)day};
    int64_t seconds = timegm(&date);
    return date.tm_mday == (int)day ? seconds / 86400 : NO_TIME; /* not the 31st of April */
}

static bool scan_date_mark(struct bytes *text)
{
    return scan_literal(text, "-") || scan_literal(text, "/") || scan_literal(text, ".");
}

static bool scan_date(struct bytes *cell, struct moment *moment)
{
    struct bytes text = *cell;
    uint64_t a, b, c;
    if (!scan_decimal(&text, &a) || !scan_date_mark(&text) || !scan_decimal(&text, &b) ||
        !scan_date_mark(&text) || !scan_decimal(&text, &c))
        return false;
    uint64_t year = c < 100 ? c + 2000 : c;
    moment->days[0] = a > 31 ? days_since_1970(a, b, c) : days_since_1970(year, b, a);
    moment->days[1] = a > 31 ? moment->days[0] : days_since_1970(year, a, b);
    if (!scan_literal(&text, "T") && !scan_literal(&text, ","))
        scan_literal(&text, "_");
    *cell = text;
    return moment->days[0] != NO_TIME || moment->days[1] != NO_TIME;
}

/* Power Gadget puts a colon before the milliseconds. */
static int64_t scan_fraction_ns(struct bytes *text)
{
    if (!digit_at(*text, 1) || !text->start[0] || !strchr(".,:", text->start[0]))
        return 0;
    int64_t fraction = 0, place = SECOND_NS;
    size_t at = 1;
    for (; digit_at(*text, at); at++)
        fraction += (place /= 10) * (text->start[at] - '0');
    *text = bytes_from(*text, at);
    return fraction;
}

static bool scan_zone(struct bytes *text, struct moment *moment)
{
    if (scan_literal(text, "Z") || scan_literal(text, "UTC") || scan_literal(text, "GMT"))
        moment->has_zone = true;
    bool is_behind = scan_literal(text, "-");
    if (!is_behind && !scan_literal(text, "+"))
        return true;
    uint64_t hours, minutes = 0;
    size_t size = text->size;
    if (!scan_decimal(text, &hours) || (scan_literal(text, ":") && !scan_decimal(text, &minutes)))
        return false;
    if (size == 4 && !minutes) {
        minutes = hours % 100;
        hours /= 100;
    }
    if (hours > 24 || minutes > 59)
        return false;
    moment->clock_ns += (is_behind ? 60 : -60) * (int64_t)(hours * 60 + minutes) * SECOND_NS;
    return moment->has_zone = true;
}

static bool scan_clock(struct bytes *text, struct moment *moment)
{
    uint64_t hours, minutes, seconds = 0;
    if (!scan_decimal(text, &hours) || !scan_literal(text, ":") || !scan_decimal(text, &minutes))
        return false;
    bool has_seconds = scan_literal(text, ":");
    if ((has_seconds && !scan_decimal(text, &seconds)) || hours > 99999 || minutes > 59 ||
        seconds > 60)
        return false;
    size_t size = text->size;
    int64_t fraction = scan_fraction_ns(text);
    if (!has_seconds && text->size < size) { /* "59:58.5", as spreadsheets show it */
        seconds = minutes;
        minutes = hours;
        hours = 0;
    }
    if (scan_literal(text, "PM") || scan_literal(text, "pm"))
        hours = hours % 12 + 12;
    else if (scan_literal(text, "AM") || scan_literal(text, "am"))
        hours %= 12;
    moment->clock_ns = (int64_t)(hours * 3600 + minutes * 60 + seconds) * SECOND_NS + fraction;
    return scan_zone(text, moment);
}

bool cell_moment(struct bytes text, struct moment *moment)
{
    *moment = (struct moment){};
    moment->has_date = scan_date(&text, moment);
    return ((moment->has_date && !text.size) || scan_clock(&text, moment)) && !text.size;
}

int64_t unit_nanoseconds(struct bytes unit)
{
    static const struct {
        int64_t ns;
        const char *names[8];
    } units[] = {
        {1, {"ns", "nsec", "nanos", "nanoseconds"}},
        {1000, {"us", "usec", "micros", "microseconds", "\xc2\xb5s", "\xce\xbcs"}},
        {1000000, {"ms", "msec", "millis", "milliseconds"}},
        {SECOND_NS, {"s", "sec", "secs", "second", "seconds"}},
        {60 * SECOND_NS, {"min", "mins", "minutes"}},
        {3600 * SECOND_NS, {"h", "hr", "hours"}},
        {86400 * SECOND_NS, {"days"}},
    };
    for (size_t i = 0; i < ARRAY_SIZE(units); i++)
        if (equals_any(unit, units[i].names))
            return units[i].ns;
    return 0;
}

struct bytes name_split_unit(struct bytes name, struct bytes *unit)
{
    /* Without brackets only a known word is a unit, and "latency_min" has none. */
    static const char *const suffixes[] = {
        "w",   "mw",  "uw",  "kw", "watt", "watts", "j",  "mj", "uj",  "mv",   "ma",      "hz",
        "khz", "mhz", "ghz", "%",  "s",    "ms",    "us", "ns", "sec", "secs", "seconds", nullptr};
    /* As East Asian keyboards type them. */
    constexpr size_t WIDE = sizeof "（" - 1;
    const uint8_t *wide = memmem(name.start, name.size, "（", WIDE);
    if (wide && bytes_equal(bytes_from(name, name.size - WIDE), "）")) {
        size_t before = (size_t)(wide - name.start);
        *unit = scan_trim(bytes_slice(name, before + WIDE, name.size - before - 2 * WIDE));
        return scan_trim(bytes_slice(name, 0, before));
    }
    uint8_t last = name.size ? name.start[name.size - 1] : 0;
    const char *marks = last == ')' ? "(" : last == ']' ? "[" : "_/ ";
    size_t at = name.size;
    while (at && !(name.start[at - 1] && strchr(marks, name.start[at - 1])))
        at--;
    *unit = scan_trim(bytes_slice(name, at, name.size - at - !marks[1]));
    if (at && (!marks[1] || equals_any(*unit, suffixes)))
        return scan_trim(bytes_slice(name, 0, at - 1));
    *unit = bytes_of("");
    return name;
}
