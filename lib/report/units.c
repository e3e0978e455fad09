#include "units.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

struct step {
    const char *unit, *name;
    double size;
};

/* Each ladder rises, and ends at a step with no name. */
static const struct step times[] = {{"nanoseconds", "ns", 1},
                                    {"microseconds", "us", 1e3},
                                    {"milliseconds", "ms", 1e6},
                                    {"seconds", "s", 1e9},
                                    {}};
static const struct step sizes[] = {{"bytes", "B", 1},
                                    {"kilobytes", "KiB", 0x1p10},
                                    {"megabytes", "MiB", 0x1p20},
                                    {"gigabytes", "GiB", 0x1p30},
                                    {}};

/* The largest unit in which `value` is at least `least`. */
static struct scale climb(const char *unit, double value, double least)
{
    const struct step *ladders[] = {times, sizes};
    for (size_t i = 0; i < ARRAY_SIZE(ladders); i++) {
        for (const struct step *own = ladders[i]; own->name; own++) {
            if (strcmp(own->unit, unit) != 0)
                continue;
            const struct step *step = ladders[i];
            while (step[1].name && value * own->size >= least * step[1].size)
                step++;
            return (struct scale){step->size / own->size, step->name, step == sizes ? 0 : 2};
        }
    }
    return (struct scale){1, strcmp(unit, "count") == 0 ? "" : unit, 0};
}

void range_add(struct value_range *range, double value)
{
    value = fabs(value);
    if (!(value > 0))
        return;
    range->smallest = range->largest > 0 ? fmin(range->smallest, value) : value;
    range->largest = fmax(range->largest, value);
    range->fractional |= value != floor(value);
}

struct scale scale_for(const char *unit, struct value_range range)
{
    double small = fmax(range.smallest, range.largest * 1e-6);
    struct scale scale = climb(unit, small > 0 ? fmin(small * 100, range.largest * 10) : 1e9, 1);
    if (range.fractional && !scale.decimals)
        scale.decimals = 1;
    return scale;
}

struct number scaled(struct scale scale, double value)
{
    return isnan(value) ? (struct number){""}
                        : number_grouped(value / scale.divisor, scale.decimals);
}

struct number quantity(const char *unit, double value)
{
    if (!isfinite(value))
        return (struct number){""};
    struct scale scale = climb(unit, value == 0 ? 1 : fabs(value), 0.9995);
    value /= scale.divisor;
    bool whole = fabs(value) >= 99.95 || (value == floor(value) && (!scale.decimals || value == 0));
    struct number text = number_grouped(value, whole ? 0 : fabs(value) >= 9.995 ? 1 : 2);
    size_t size = strlen(text.text);
    if (*scale.name)
        snprintf(text.text + size, sizeof text.text - size, " %s", scale.name);
    return text;
}

struct number percentage(double part, double whole)
{
    double percent = 100 * part / whole;
    if (!(fabs(percent) < 1e9))
        return (struct number){""};
    if (percent > 0 && percent < 0.05)
        return (struct number){"<0.1%"};
    struct number text = number_fixed(percent, 1);
    text.text[strlen(text.text) + 1] = 0;
    text.text[strlen(text.text)] = '%';
    return text;
}

struct number format_utc_time(int64_t time_ns, const char *format)
{
    struct number date = {};
    struct tm parts;
    if (time_ns <= 0 || !gmtime_r(&(time_t){(time_t)(time_ns / 1'000'000'000)}, &parts) ||
        !strftime(date.text, sizeof date.text, format, &parts))
        return (struct number){};
    return date;
}
