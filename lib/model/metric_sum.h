/* Deriving a metric of the current run as a sum of its other metrics. */
#pragma once

#include "run_builder.h"

/* Adds `factor` times each sample value that the current run has in metric `source` to metric
 * `target`, with its time. The samples of an idle CPU are omitted. */
void builder_add_metric_values(struct profile_builder *builder, uint32_t target, uint32_t source,
                               int64_t factor);
