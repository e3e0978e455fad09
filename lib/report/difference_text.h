/* Formatting a difference of costs, for comparisons and histories. A `unit` of nullptr means that
 * the costs are shares in percent. */
#pragma once

#include "difference.h"
#include "matching.h"
#include "table.h"

/* "helper (demo.c)", or "helper" if its name is unique. */
const char *format_matched_function(struct arena *arena, const struct match *function);

/* `value` in percent of the base cost, or in `unit` if that cost is 0. */
const char *format_relative_change(struct arena *arena, const struct difference *difference,
                                   double value, const char *unit);

/* "+3% to +9%"; "" if the interval is empty or unbounded. */
const char *format_change_interval(struct arena *arena, const struct difference *difference,
                                   const char *unit);

/* Adds the cells of the columns base, new, change, low and high. */
void table_add_difference(struct table *table, const struct difference *difference);

/* "slower", "faster", "new", "gone" or "same". */
const char *get_verdict_name(enum verdict verdict);

/* "passed", "inconclusive" or "failed". */
const char *get_gate_status_name(enum gate_status status);
