#include "numbers.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool parse_unsigned(const char *text, int base, uint64_t max, uint64_t *out)
{
    if (!isxdigit((unsigned char)*text)) /* strtoull() would skip white space and a sign */
        return false;
    char *end;
    errno = 0;
    uint64_t value = strtoull(text, &end, base);
    if (*end || errno || value > max)
        return false;
    *out = value;
    return true;
}

bool parse_integer(const char *text, uint64_t max, uint64_t *out)
{
    return parse_unsigned(text, 10, max, out);
}

bool parse_address(const char *text, uint64_t *out)
{
    return parse_unsigned(text, 16, UINT64_MAX, out);
}

bool parse_decimal(const char *text, size_t length, double *out)
{
    if (!length || strspn(text, "0123456789+-.eE") < length)
        return false;
    char *end;
    double value = strtod(text, &end);
    if (end != text + length || !isfinite(value))
        return false;
    *out = value;
    return true;
}
