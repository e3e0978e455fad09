/* One warning for many runs of an import: it names the first, and counts the others. */
#pragma once

#include "arena.h"
#include <profkit/profile.h>

/* Zero-initialize it. */
struct run_warning {
    uint32_t count;
    const char *first_path, *first_detail;
};

/* `detail` is for run_warning_report_detail(), and may be "" otherwise. */
void run_warning_add(struct run_warning *warning, struct arena *arena, const char *path,
                     const char *detail);

/* Reports "VERB PATH, which is in the store already" and `suffix`. */
void run_warning_report_known(const struct run_warning *warning, const pk_listener *listener,
                              const char *verb, const char *suffix);

/* Reports "PATH: DETAIL", and counts the others as `noun`. */
void run_warning_report_detail(const struct run_warning *warning, const pk_listener *listener,
                               const char *noun);
