/* Fails a chosen allocation, and counts what a run leaves behind. A program that uses it is linked
 * with --wrap for each __wrap_ function of resource_tracker.c. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct tracker_options {
    size_t target_index; /* of the allocation to fail, from 0; SIZE_MAX is none */
    /* Also counts the allocations inside shared libraries. Ignored under a sanitizer. */
    bool includes_libraries;
    bool records_backtraces;
    /* If set, it is called at `target_index` and the allocation succeeds. */
    void (*on_target)(void *context);
    void *context;
};

struct tracker_result {
    size_t allocation_count;
    size_t block_count, mapping_count, thread_count, descriptor_count; /* that are left */
};

void tracker_start(struct tracker_options options);

/* Allocations count towards `target_index` only while this is set. It starts unset. */
void tracker_set_counting(bool is_counting);

struct tracker_result tracker_stop();

/* A hash of the call site of the oldest leaked allocation of the last run. */
uint64_t tracker_get_leak_site();

/* Prints the backtraces of the last run's failed allocation and of its oldest leaked one. */
void tracker_print_backtraces();
