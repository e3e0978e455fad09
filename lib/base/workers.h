/* Threads, for work that divides into numbered items. */
#pragma once

#include "errors.h"
#include <pthread.h>

/* How many threads to use when the user asked for `jobs`; 0 asks for one per processor. */
unsigned workers_count(unsigned jobs);

/* `worker` is below `jobs`, and no two calls with the same one overlap. Worker 0 is the caller. */
typedef pk_error *work_function(void *context, uint32_t item, unsigned worker);

/* Calls `work` for the items from 0, on at most `jobs` threads, until one fails. Returns the error
 * of the lowest item that fails, so that the outcome does not depend on `jobs`. If that item ran
 * out of memory, calls memory_exhausted() once every thread has ended. */
PK_MUST_USE pk_error *workers_run(unsigned jobs, uint32_t item_count, work_function *work,
                                  void *context);

/* The same, for work that can fail only for lack of memory. */
void workers_run_all(unsigned jobs, uint32_t item_count, work_function *work, void *context);

/* One piece of work that runs beside the caller. Zero-initialize it. */
struct background {
    pk_error *(*work)(void *argument);
    void *argument;
    pk_error *error;
    pthread_t thread;
    bool is_running;
};

/* With fewer than 2 `jobs`, or no thread to be had, the work is done before this returns. */
void background_start(struct background *background, unsigned jobs, pk_error *(*work)(void *),
                      void *argument);

/* Returns the error of the work that was last started, once. */
PK_MUST_USE pk_error *background_wait(struct background *background);

/* Waits, and discards the error. As a cleanup it must run before those of what the work uses. */
void background_deinit(struct background *background);
