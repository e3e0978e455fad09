/* Estimates --focus, --exclude and --hide for runs that have arcs in place of stacks. */
#pragma once

#include "view_data.h"

/* `view` has an `arc_filter`, and its runs have one class. The result is allocated in `arena`. */
const struct filter_estimate *estimate_filters(const struct view *view, struct arena *arena);

/* A shallow copy of `profile`, allocated in `arena`, in which each call site has a root stack that
 * the cost of hidden callees can be charged to. */
const struct profile *add_call_site_stacks(const struct profile *profile, struct arena *arena);
