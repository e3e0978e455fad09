#include "change_text.h"

#include "difference_text.h"
#include "path.h"
#include "units.h"
#include <math.h>

const char *get_item_noun(const struct comparison *comparison)
{
    return comparison->options.by == PK_BY_LINE     ? "line"
           : comparison->options.by == PK_BY_MODULE ? "module"
                                                    : "function";
}

const char *format_matched_line(struct arena *arena, const struct line_match *line)
{
    const uint32_t *number = line->number;
    const char *file = path_base(line->file);
    if (!number[NEW_SIDE])
        return number[BASE] ? arena_printf(arena, "%s:%" PRIu32 " in the base", file, number[BASE])
                            : "";
    return number[BASE] && number[BASE] != number[NEW_SIDE]
               ? arena_printf(arena, "%s:%" PRIu32 ", was %" PRIu32, file, number[NEW_SIDE],
                              number[BASE])
               : arena_printf(arena, "%s:%" PRIu32, file, number[NEW_SIDE]);
}

const char *format_change_label(struct arena *arena, const struct change *change)
{
    const struct match *item = &change->function;
    if (!item->name)
        return "the total";
    const char *line = item->line ? format_matched_line(arena, item->line) : "";
    return *line           ? arena_printf(arena, "%s (%s)", item->name, line)
           : *item->name   ? format_matched_function(arena, item)
           : *item->module ? item->module
                           : "the unnamed module";
}

const char *format_compared_cost(struct arena *arena, const struct comparison *comparison,
                                 double value)
{
    return comparison->options.normalize && isfinite(value)
               ? JOIN(arena, quantity("count", value).text, "%")
               : arena_strdup(arena, quantity(comparison->unit, value).text);
}

const char *get_display_unit(const struct comparison *comparison)
{
    return comparison->options.normalize ? nullptr : comparison->unit;
}

const char *format_change_amount(struct arena *arena, const struct comparison *comparison,
                                 const struct change *change)
{
    return format_relative_change(arena, &change->statistics.difference, change_get_amount(change),
                                  get_display_unit(comparison));
}

const char *format_change_costs(struct arena *arena, const struct comparison *comparison,
                                const struct change *change)
{
    const double *mean = change->statistics.difference.mean;
    const char *interval =
        format_change_interval(arena, &change->statistics.difference, get_display_unit(comparison));
    return arena_printf(arena, *interval ? "%s → %s %s, %s (95%%: %s)" : "%s → %s %s, %s",
                        format_compared_cost(arena, comparison, mean[BASE]),
                        format_compared_cost(arena, comparison, mean[NEW_SIDE]),
                        comparison->options.normalize ? "of a run" : "per run",
                        format_change_amount(arena, comparison, change), interval);
}
