/* Identifies the kernel of a capture that has no build ids, as with `perf record -z` or a pipe. */
#pragma once

#include "perf_tasks.h"

/* Gives the kernel and the vDSO the running ones' build ids, if they have none and the capture was
 * recorded on this host since its last boot. Call it after the last record. */
void perf_identify_running_kernel(struct perf_tasks *tasks);
