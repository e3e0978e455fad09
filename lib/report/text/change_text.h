/* The names and costs of a comparison's changes, as text. */
#pragma once

#include "profile_comparison.h"

const char *get_item_noun(const struct comparison *comparison);

/* "demo.c:44", with the base's number if that differs; "" without a line. */
const char *format_matched_line(struct arena *arena, const struct line_match *line);

/* "helper (demo.c)", "helper (demo.c:44)", "libz.so" or "the total". */
const char *format_change_label(struct arena *arena, const struct change *change);

const char *format_compared_cost(struct arena *arena, const struct comparison *comparison,
                                 double value);

/* nullptr for shares, as difference_text.h expects. */
const char *get_display_unit(const struct comparison *comparison);

const char *format_change_amount(struct arena *arena, const struct comparison *comparison,
                                 const struct change *change);

/* "1 s → 2 s per run, +100% (95%: +90% to +110%)". */
const char *format_change_costs(struct arena *arena, const struct comparison *comparison,
                                const struct change *change);
