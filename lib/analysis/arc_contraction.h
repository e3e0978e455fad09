/* --hide on arcs. */
#pragma once

#include "arc_model.h"

/* Charges the self cost of hidden code to the call sites that lead to it, and replaces the paths
 * through it with arcs from those sites. The share of a hidden function that has no caller stays
 * with it. Fills `moved_shares` and `received_costs` of `estimate`. Each call site must have a root
 * stack. */
void arc_model_contract_hidden(struct arc_model *model, struct filter_estimate *estimate);
