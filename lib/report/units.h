/* Values in the units that people read. */
#pragma once

#include "number.h"

/* One unit for a whole column. */
struct scale {
    double divisor;
    const char *name; /* "ms", "MiB"; the metric's own unit if it is not known; "" for a count */
    int decimals;
};

/* Zero-initialize it, and add the values of a column. */
struct value_range {
    double smallest, largest; /* of the magnitudes that are not 0 */
    bool fractional;
};

void range_add(struct value_range *range, double value);

/* The largest unit in which the smallest value does not show as 0.00, within reason. */
struct scale scale_for(const char *unit, struct value_range range);

/* "" for a NaN. */
struct number scaled(struct scale scale, double value);

/* One value in its own best unit, to three digits: "1.88 s", "760 us", "12,153,902". */
struct number quantity(const char *unit, double value);

/* "40.4%", "<0.1%"; "" for a NaN or a whole of 0. */
struct number percentage(double part, double whole);

/* Formats a Unix time with strftime(); "" for a time that is unknown, which is 0 or less. */
[[gnu::format(strftime, 2, 0)]] struct number format_utc_time(int64_t time_ns, const char *format);
