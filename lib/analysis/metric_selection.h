/* Selecting the metric of a query. */
#pragma once

#include "metric_list.h"

/* Sets `*metric` to the one called `name` or, for nullptr, to the default metric of all runs. */
PK_MUST_USE pk_error *select_metric(const struct profile *profile, const char *name,
                                    uint32_t *metric);

/* The same for `text` that may be a list of metrics and ratios. */
PK_MUST_USE pk_error *select_metric_list(const struct profile *profile, const char *text,
                                         struct arena *arena, struct metric_list *list);

/* The name of the default metric or, if the runs have none in common, of the first run's. `profile`
 * must have a metric. */
const char *get_fallback_metric_name(const struct profile *profile);
