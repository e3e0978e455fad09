#include "listener.h"

#include "arena.h"

void listener_warn(const pk_listener *listener, const char *format, ...)
{
    SCRATCH(scratch);
    if (listener->warning)
        listener->warning(listener->context, FORMAT_ARGUMENTS(&scratch, format));
}

void progress_advance(struct progress *progress, unsigned worker)
{
    size_t done_count = ++progress->done_count;
    if (!worker && progress->listener->progress)
        progress->listener->progress(progress->listener->context, done_count, progress->total);
}
