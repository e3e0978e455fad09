/* The text report of a comparison: its verdict, its table, and what grew. */
#pragma once

#include "diff_blame.h"
#include "diff_verdict.h"
#include "difference_text.h"
#include "page.h"

/* "number", "text", "offset" or "cost"; "" for LINE_UNKNOWN. */
const char *get_line_method_name(enum line_method method);

/* Human-readable formats list only significant and inconclusive changes, unless `top` is nonzero
 * and gives the number of rows. Returns the status of the gate. */
enum gate_status write_diff_report(struct page *page, const struct comparison *comparison,
                                   const struct blame_list *blame, double gate_percent, size_t top);
