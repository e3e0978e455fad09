/* Strict parsers for numeric option values. None accepts white space or trailing characters, and
 * each leaves `*out` unchanged on failure. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The bounds of --rate, in Hz. The sampling period is a whole number of nanoseconds. */
static constexpr double RATE_MIN = 0.001;
static constexpr double RATE_MAX = 1e9;

/* Parses decimal digits with no sign. Fails if the value exceeds `max`. */
bool parse_integer(const char *text, uint64_t max, uint64_t *out);

/* Parses hexadecimal digits with an optional 0x. */
bool parse_address(const char *text, uint64_t *out);

/* Parses the first `length` characters of `text` as a finite decimal number, which may have a sign,
 * a fraction and an exponent. */
bool parse_decimal(const char *text, size_t length, double *out);
