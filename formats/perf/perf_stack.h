/* The call stack of a perf sample: from its chain, or by unwinding its copy of the stack. */
#pragma once

#include "perf_registers.h"
#include "perf_unwind.h"

/* Zero-initialize it, and set the first three. */
struct perf_stacker {
    struct perf_tasks *tasks;
    const struct perf_events *events;
    struct perf_unwinding unwinding;
    unsigned machine;              /* as ELF numbers them; 0 if unknown */
    bool callers_point_into_calls; /* the recorder has moved return addresses back */

    index_vec locations; /* the result, innermost first */
    uint64_t deferred;   /* the cookie of the record that has the rest of it, or 0 */

    uint32_t last_tag; /* of the last sample's own address in the locator */
};

/* `machine` is an ELF e_machine, or 0. */
void perf_stacker_set_machine(struct perf_stacker *stacker, unsigned machine);

/* Fills `locations` and `deferred`. */
void perf_stack_of_sample(struct perf_stacker *stacker, const struct perf_sample *sample);

/* The same for a chain of user addresses that came after its sample. */
void perf_stack_of_chain(struct perf_stacker *stacker, int32_t pid, struct bytes chain);
