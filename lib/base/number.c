#include "number.h"

#include <math.h>
#include <stdio.h>

static inline struct number compose(bool negative, uint64_t whole, uint64_t fraction, int decimals,
                                    bool grouped)
{
    /* Written backwards from the middle, so that the copy has a fixed size. */
    char digits[2 * sizeof(struct number)];
    char *start = digits + sizeof(struct number) - 1;
    *start = 0;
    for (int i = 0; i < decimals; i++, fraction /= 10)
        *--start = (char)('0' + fraction % 10);
    if (decimals)
        *--start = '.';
    for (; grouped && whole >= 1000; *--start = ',')
        for (int i = 0; i < 3; i++, whole /= 10)
            *--start = (char)('0' + whole % 10);
    do
        *--start = (char)('0' + whole % 10);
    while (whole /= 10);
    if (negative)
        *--start = '-';
    struct number number;
    memcpy(number.text, start, sizeof number.text);
    return number;
}

struct number number_integer(int64_t value)
{
    return compose(value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value, 0, 0, false);
}

struct number number_hex(uint64_t value)
{
    struct number number;
    int size = (67 - __builtin_clzll(value | 1)) / 4;
    for (number.text[size] = 0; size--; value /= 16)
        number.text[size] = "0123456789abcdef"[value % 16];
    return number;
}

static struct number with_decimals(double value, int decimals, bool grouped)
{
    static const double scales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    if (!(fabs(value) < 0x1p63)) {
        struct number number;
        snprintf(number.text, sizeof number.text, fabs(value) < 1e40 ? "%.0f" : "%.0e", value);
        return number;
    }
    uint64_t whole = (uint64_t)fabs(value);
    double part = fabs(value) - (double)whole, scale = scales[decimals], scaled = part * scale;
    uint64_t fraction = (uint64_t)scaled;
    double beyond_half = scaled - (double)fraction - 0.5;
    if (beyond_half == 0) /* the product was rounded: see what it lost */
        beyond_half = fma(part, scale, -scaled);
    fraction += beyond_half > 0 || (beyond_half == 0 && (decimals ? fraction : whole) % 2);
    return compose(value < 0, whole + (fraction == (uint64_t)scale), fraction, decimals, grouped);
}

struct number number_fixed(double value, int decimals)
{
    return with_decimals(value, decimals, false);
}

struct number number_grouped(double value, int decimals)
{
    return with_decimals(value, decimals, true);
}

struct number number_trimmed(double value, int decimals)
{
    struct number number = number_fixed(value, decimals);
    if (strchr(number.text, '.')) {
        char *end = number.text + strlen(number.text);
        while (end[-1] == '0')
            end--;
        end[end[-1] == '.' ? -1 : 0] = 0;
    }
    return strcmp(number.text, "-0") == 0 ? number_integer(0) : number;
}

struct number number_plain(double value)
{
    if (fabs(value) < 0x1p63 && value == (double)(int64_t)value)
        return number_integer((int64_t)value);
    return number_trimmed(value, fabs(value) < 1e-3 ? 9 : 6);
}

struct number number_significant(double value)
{
    return number_trimmed(value, (int)fmin(fmax(5 - floor(log10(fabs(value))), 0), 9));
}
