/* gatord's metrics, such as IPC or the top-down ratios. A capture has samples of the PMU events
 * that each is computed from, but not its formula. */
#pragma once

#include "gator_perf.h"

/* Before the events are listed: gives each event of a metric a counter. */
void gator_metrics_add_counters(struct gator_perf *perf);

/* After the replay: lists each metric's events as metadata, and adds the values of those metrics
 * whose name determines their formula. */
void gator_metrics_finish(struct gator_perf *perf);
