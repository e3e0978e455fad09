/* The notes, marks and columns by which reports show a bin_uncertainty. */
#pragma once

#include "bin_uncertainty.h"
#include "table.h"
#include "units.h"

/* Each returns nullptr if the view has no such bins, or too few to matter. */
const char *format_saturation_note(const struct view *view, struct arena *arena);
const char *format_shared_bin_note(const struct view *view, struct arena *arena);

/* The prefix of the self share of `row`: "", ">=", "<=" or "~". */
const char *get_share_mark(const struct bin_uncertainty *uncertainty, uint32_t row);

/* The prefix of its self cost: "" or ">=". */
const char *get_self_cost_mark(const struct bin_uncertainty *uncertainty, uint32_t row);

/* Why a comparison that `is_unbounded` is inconclusive. It follows the name of the item. */
#define UNBOUNDED_INCREASE_TEXT \
    " may be slower by any amount, since a histogram bin is saturated. Record fewer samples in " \
    "each file."

/* For figures that have no mark of their own: "~" if a saturated bin makes the view's figures
 * bounds, else `default_mark`. */
static inline const char *get_saturation_mark(const struct view *view, const char *default_mark)
{
    return find_saturated_column(view) ? "~" : default_mark;
}

/* `value` with the prefix `mark`. */
struct number mark_number(const char *mark, struct number value);

/* A machine-readable table has the column `saturated` if the view has such bins. It is "yes" in the
 * rows whose costs may include one, and so are lower bounds. */
static inline const char *get_saturated_column_title(const struct view *view)
{
    return find_saturated_column(view) ? "saturated" : "";
}

void table_add_saturated_cell(struct table *table, const struct view *view, bool is_saturated);

/* The machine-readable columns that table_add_bound_cells() fills. */
#define BOUND_COLUMNS "self_low self_high share_bound"

void table_add_bound_cells(struct table *table, const struct bin_uncertainty *uncertainty,
                           uint32_t row, double self);
