/* Building a counter. */
#pragma once

#include "builder.h"

/* Adds a counter without points to the current run. The result is valid until the next call. */
struct counter *builder_add_counter(struct profile_builder *builder, const char *name,
                                    const char *unit, enum counter_kind kind, int32_t cpu,
                                    int32_t tid);

/* Sorts the points by time. The sort is stable. */
void counter_sort(struct counter *counter);

/* Retains the points in [from_ns, to_ns). A level or an interval mean that crosses a boundary is
 * retained for the part inside. `run_end_ns` is where the last level ends. */
void counter_clip(struct counter *counter, int64_t from_ns, int64_t to_ns, int64_t run_end_ns);
