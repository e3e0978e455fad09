#include "run_warning.h"

#include "listener.h"

void run_warning_add(struct run_warning *warning, struct arena *arena, const char *path,
                     const char *detail)
{
    if (warning->count++)
        return;
    warning->first_path = arena_strdup(arena, path);
    warning->first_detail = arena_strdup(arena, detail);
}

void run_warning_report_known(const struct run_warning *warning, const pk_listener *listener,
                              const char *verb, const char *suffix)
{
    if (warning->count == 1)
        listener_warn(listener, "%s %s, which is in the store already%s", verb, warning->first_path,
                      suffix);
    else if (warning->count)
        listener_warn(listener, "%s %s and %" PRIu32 " more, which are in the store already%s",
                      verb, warning->first_path, warning->count - 1, suffix);
}

void run_warning_report_detail(const struct run_warning *warning, const pk_listener *listener,
                               const char *noun)
{
    if (warning->count == 1)
        listener_warn(listener, "%s: %s", warning->first_path, warning->first_detail);
    else if (warning->count)
        listener_warn(listener, "%s: %s (and %" PRIu32 " more %s%s)", warning->first_path,
                      warning->first_detail, warning->count - 1, noun, plural(warning->count - 1));
}
