/* Calling the user's pk_listener. */
#pragma once

#include "base.h"
#include <profkit/profile.h>

PRINTF_LIKE(2) void listener_warn(const pk_listener *listener, const char *format, ...);

/* Counts the inputs that any worker has finished. */
struct progress {
    const pk_listener *listener;
    size_t total;
    _Atomic size_t done_count;
};

/* Only worker 0, which is the caller's thread, notifies the listener. */
void progress_advance(struct progress *progress, unsigned worker);
