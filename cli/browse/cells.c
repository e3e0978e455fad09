#include "cells.h"

#include "screen.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>

struct cell format_share(const pk_summary *summary, double cost)
{
    struct cell cell = {};
    const double percent = 100 * cost / summary->percent_base;
    if (percent > 0 && percent < 0.05)
        strcpy(cell.text, "<0.1%");
    else if (cost != 0 && isfinite(percent))
        snprintf(cell.text, sizeof cell.text, "%.1f%%", percent);
    return cell;
}

/* At most 8 columns up to 1e24. */
static struct cell format_magnitude(double value)
{
    static const char prefixes[] = "kMGTPEZ";
    struct cell cell;
    int prefix = -1;
    if (fabs(value) >= 1e7)
        for (; fabs(value) >= 1000 && prefixes[prefix + 1]; prefix++)
            value /= 1000;
    if (prefix < 0)
        snprintf(cell.text, sizeof cell.text, fabs(value) >= 1000 ? "%.0f" : "%.4g", value);
    else
        snprintf(cell.text, sizeof cell.text, "%.4g%c", value, prefixes[prefix]);
    return cell;
}

/* The unit in which costs are shown, and its size in the summary's. */
static const char *get_display_unit(const pk_summary *summary, double *scale)
{
    *scale = 1;
    if (strcmp(summary->unit, "nanoseconds") != 0)
        return strcmp(summary->unit, "count") == 0 ? "" : summary->unit;
    *scale = summary->grand_total >= 1e9 ? 1e9 : 1e6;
    return summary->grand_total >= 1e9 ? "s" : "ms";
}

struct cell format_cost(const pk_summary *summary, double cost)
{
    struct cell cell = {};
    double scale;
    get_display_unit(summary, &scale);
    if (cost == 0 || !isfinite(cost))
        return cell;
    if (scale == 1)
        return format_magnitude(cost);
    snprintf(cell.text, sizeof cell.text, fabs(cost / scale) < 1e5 ? "%.2f" : "%.0f", cost / scale);
    return cell;
}

struct cell format_count(int64_t count)
{
    return count > 0 ? format_magnitude((double)count) : (struct cell){};
}

static struct cell format_title(const pk_summary *summary, pk_cost cost, const char *name,
                                const char *unit)
{
    const unsigned totals = cost == PK_COST_TOTAL ? summary->totals : 0;
    struct cell cell;
    snprintf(cell.text, sizeof cell.text, "%s%s%s%s%s",
             totals & PK_TOTALS_LOWER_BOUND ? select_symbol("≥", ">") : "",
             totals & PK_TOTALS_ESTIMATED || summary->has_estimated_filters ? "~" : "", name,
             *unit ? " " : "", unit);
    return cell;
}

struct cell format_self_title(const pk_summary *summary, const char *name)
{
    return format_title(summary, PK_COST_SELF, name, "");
}

struct cell format_cost_title(const pk_summary *summary, pk_cost cost)
{
    double scale;
    return format_title(summary, cost, cost == PK_COST_TOTAL ? "total" : "self",
                        get_display_unit(summary, &scale));
}

struct cell format_total_title(const pk_summary *summary)
{
    return summary->totals ? format_title(summary, PK_COST_TOTAL, "total", "%") : (struct cell){};
}
