/* Deferring the signals that would terminate the process (SIGINT, SIGTERM, SIGHUP and SIGQUIT with
 * their default action) in the calling thread, and in threads that it starts meanwhile. */
#pragma once

#include <signal.h>

/* Zero-initialize it. */
struct signal_deferral {
    bool is_active;
    sigset_t deferred;
};

void signal_deferral_begin(struct signal_deferral *deferral);

/* Whether a deferred signal has arrived, so that the work should be abandoned. */
bool signal_deferral_is_pending(const struct signal_deferral *deferral);

/* Delivers any pending signal. Does nothing if the deferral is not active. */
void signal_deferral_end(struct signal_deferral *deferral);
