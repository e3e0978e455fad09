/* Unwinding the stack copies of samples, and reporting why stacks are incomplete. */
#pragma once

#include "perf_tasks.h"
#include "unwinder.h"

/* The numbers of stacks that end in one module. */
struct unwind_failures {
    uint64_t no_binary_count, no_tables_count;
};

/* Zero-initialize it, and set `unwinder`. */
struct perf_unwinding {
    const struct unwinder *unwinder; /* may be nullptr */
    struct unwind_session *session;
    bool has_unsupported_machine;
    uint64_t stack_count, truncated_count;
    VEC(struct unwind_failures) failures; /* by module */
};

/* Appends the user frames of `sample` to `locations`, which has the frames of its chain. `machine`
 * is the capture's ELF e_machine, or 0. */
void perf_unwind_sample(struct perf_unwinding *unwinding, struct perf_tasks *tasks,
                        const struct perf_events *events, unsigned machine,
                        const struct perf_sample *sample, index_vec *locations);

void perf_unwinding_diagnose(const struct perf_unwinding *unwinding,
                             struct profile_builder *builder);

void perf_unwinding_deinit(struct perf_unwinding *unwinding);
