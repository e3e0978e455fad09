#include "difference_text.h"

#include "units.h"
#include <math.h>

const char *format_matched_function(struct arena *arena, const struct match *function)
{
    return *function->file ? JOIN(arena, function->name, " (", function->file, ")")
                           : function->name;
}

const char *format_relative_change(struct arena *arena, const struct difference *difference,
                                   double value, const char *unit)
{
    const double percent = 100 * value / fabs(difference->mean[BASE]);
    const char *sign = value > 0 && isfinite(value) ? "+" : "";
    if (!isfinite(percent))
        return JOIN(arena, sign, quantity(unit ? unit : "count", value).text,
                    !unit && isfinite(value) ? " points" : "");
    const int decimals = fabs(percent) >= 9.95 || percent == 0 ? 0 : fabs(percent) >= 0.095 ? 1 : 3;
    return JOIN(arena, sign, number_grouped(percent, decimals).text, "%");
}

const char *format_change_interval(struct arena *arena, const struct difference *difference,
                                   const char *unit)
{
    if (!(difference->low < difference->high && isfinite(difference->high)))
        return "";
    return JOIN(arena, format_relative_change(arena, difference, difference->low, unit), " to ",
                format_relative_change(arena, difference, difference->high, unit));
}

void table_add_difference(struct table *table, const struct difference *difference)
{
    table_number(table, difference->mean[BASE]);
    table_number(table, difference->mean[NEW_SIDE]);
    table_number(table, difference_get_change(difference));
    table_number(table, difference->low);
    table_number(table, difference->high);
}

const char *get_verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"same", "slower", "faster", "new", "gone"};
    return names[verdict];
}

const char *get_gate_status_name(enum gate_status status)
{
    static const char *const names[] = {"passed", "inconclusive", "failed"};
    return names[status];
}
