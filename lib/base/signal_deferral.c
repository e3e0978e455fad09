#include "signal_deferral.h"

#include "base.h"
#include <pthread.h>

static const int termination_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

void signal_deferral_begin(struct signal_deferral *deferral)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    sigemptyset(&deferral->deferred);
    for (size_t i = 0; i < ARRAY_SIZE(termination_signals); i++) {
        struct sigaction action;
        if (!sigismember(&blocked, termination_signals[i]) &&
            sigaction(termination_signals[i], nullptr, &action) == 0 &&
            action.sa_handler == SIG_DFL)
            sigaddset(&deferral->deferred, termination_signals[i]);
    }
    deferral->is_active = pthread_sigmask(SIG_BLOCK, &deferral->deferred, nullptr) == 0;
}

bool signal_deferral_is_pending(const struct signal_deferral *deferral)
{
    sigset_t pending;
    if (!deferral->is_active || sigpending(&pending) != 0)
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(termination_signals); i++)
        if (sigismember(&deferral->deferred, termination_signals[i]) &&
            sigismember(&pending, termination_signals[i]))
            return true;
    return false;
}

void signal_deferral_end(struct signal_deferral *deferral)
{
    if (deferral->is_active)
        pthread_sigmask(SIG_UNBLOCK, &deferral->deferred, nullptr);
    deferral->is_active = false;
}
