/* The user registers of a sample, on each machine. A `machine` is the capture's ELF e_machine, or 0
 * if it names none. */
#pragma once

#include "perf_event.h"
#include "unwinder.h"
#include <elf.h>

/* From the output of `uname -m`; 0 for a machine that needs no special handling. */
unsigned perf_machine_named(struct bytes name);

/* The machine of the sampled process, which may be a 32-bit one under a 64-bit kernel; else 0. */
unsigned perf_get_sample_machine(const struct perf_events *events, const struct perf_sample *sample,
                                 unsigned machine);

/* Returns false if the machine has no link register, or the sample lacks it. */
bool perf_get_link_register(const struct perf_events *events, const struct perf_sample *sample,
                            unsigned machine, uint64_t *value);

/* Returns false if the machine is unsupported, or the sample lacks its pc or stack pointer. */
bool perf_get_frame_state(const struct perf_events *events, const struct perf_sample *sample,
                          unsigned machine, struct frame_state *state);

/* An address inside the call that returns to `return_address`. On Arm, bit 0 marks Thumb code. */
static inline uint64_t get_call_address(unsigned machine, uint64_t return_address)
{
    bool is_arm = machine == EM_ARM || machine == EM_AARCH64;
    return (is_arm ? return_address & ~(uint64_t)1 : return_address) - 1;
}
