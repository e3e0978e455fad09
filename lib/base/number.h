/* Numbers as text, many times faster than printf and the same in every locale. */
#pragma once

#include "base.h"

/* Returned by value, so that `number_fixed(x, 2).text` can be an argument. */
struct number {
    char text[48];
};

struct number number_integer(int64_t value);
struct number number_hex(uint64_t value); /* without 0x */

/* What "%.*f" prints, for at most 9 decimals. */
struct number number_fixed(double value, int decimals);

/* The same without trailing zeros. */
struct number number_trimmed(double value, int decimals);

/* For programs: no exponent, no trailing zeros, and six decimals (nine below 0.001). */
struct number number_plain(double value);

/* Six significant digits, as "%g" gives from 0.0001 up. */
struct number number_significant(double value);

/* For people: "1,234,567.8". */
struct number number_grouped(double value, int decimals);
