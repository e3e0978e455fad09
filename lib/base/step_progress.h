/* Reporting the long steps of a call to the application. The current step is per thread, so code
 * at any depth can advance it, and only the caller's thread ever calls back. */
#pragma once

#include "base.h"
#include <profkit/profile.h>

struct step_listener {
    typeof((pk_open_options){}.step_progress) notify; /* may be nullptr */
    void *context;
};

struct step_state {
    struct step_listener listener;
    pk_step step;
    uint64_t done, total;
};

static inline struct step_listener get_step_listener(const pk_open_options *options)
{
    return (struct step_listener){options->step_progress, options->listener.context};
}

/* Returns the enclosing step, which step_resume() makes current again. */
struct step_state step_begin(struct step_listener listener, pk_step step);
void step_resume(const struct step_state *enclosing);

/* Makes `step` the current one until the scope ends. */
#define STEP_GUARD(listener, step) \
    SCOPE_GUARD(step_resume, struct step_state, step_begin(listener, step))

/* Does nothing unless `step` is this thread's current step. */
void step_advance(pk_step step, uint64_t done, uint64_t total);
