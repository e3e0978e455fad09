#include "step_progress.h"

/* In the default TLS model, a shared library's first access may allocate, and abort if it cannot.
 */
__attribute__((tls_model("initial-exec"))) static thread_local struct step_state current;

static void notify(struct step_listener listener)
{
    if (listener.notify)
        listener.notify(listener.context, current.step, current.done, current.total);
}

struct step_state step_begin(struct step_listener listener, pk_step step)
{
    const struct step_state enclosing = current;
    current = (struct step_state){listener, step};
    notify(listener);
    return enclosing;
}

void step_resume(const struct step_state *enclosing)
{
    const struct step_listener listener = current.listener;
    current = *enclosing;
    notify(listener);
}

void step_advance(pk_step step, uint64_t done, uint64_t total)
{
    if (current.step != step)
        return;
    current.done = done;
    current.total = total;
    notify(current.listener);
}
