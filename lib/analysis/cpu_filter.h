/* --cpu: a list of CPU numbers and ranges. */
#pragma once

#include "profile.h"

struct cpu_range {
    int32_t first, last; /* inclusive */
};

typedef VEC(struct cpu_range) cpu_list;

/* `text` has items such as "6" and "0-3", separated by commas or newlines. */
PK_MUST_USE pk_error *parse_cpu_list(const char *text, struct arena *arena, cpu_list *cpus);

bool cpu_list_contains(cpu_list cpus, int32_t cpu);

/* Replaces `*profile` with a shallow copy, allocated in `arena`, that has only the counters of the
 * CPUs in `text`, and no markers. Does nothing if `text` is nullptr. */
PK_MUST_USE pk_error *select_cpu_counters(const struct profile **profile, const char *text,
                                          struct arena *arena);

/* Fails, naming the runs, if a run has counters but none that is specific to a CPU. */
PK_MUST_USE pk_error *check_counter_cpus(const struct profile *profile);
