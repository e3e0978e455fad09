/* --focus and --exclude on arcs. */
#pragma once

#include "arc_model.h"

/* Reduces the costs and calls of `model` to those of the call paths that avoid the excluded code
 * and, with `has_focus`, pass through focused code. Calls that lead to focused code are retained.
 * Multiplies `kept_shares`, by stack, by the share of its cost that is retained. */
void arc_model_select_paths(struct arc_model *model, bool has_focus, double *kept_shares);
