/* A debuginfod client. This is the only code that uses the network, and it loads libdebuginfod
 * only when a session is opened. */
#pragma once

#include "arena.h"
#include <profkit/profile.h>

enum debuginfod_artifact { ARTIFACT_EXECUTABLE, ARTIFACT_DEBUG_FILE, ARTIFACT_SOURCE };

struct debuginfod_query {
    enum debuginfod_artifact artifact;
    const char *build_id;
    const char *path; /* of the source file; otherwise it only labels the progress */
};

/* Exactly one field is set. */
struct debuginfod_result {
    const char *path; /* in libdebuginfod's cache */
    const char *failure;
};

/* Threads may share a session. */
struct debuginfod_session;

/* Sets `*session`, which the caller closes, even on failure. Makes no request. */
PK_MUST_USE pk_error *debuginfod_session_open(struct debuginfod_session **session,
                                              const pk_open_options *options);

/* Accepts nullptr. */
void debuginfod_session_close(struct debuginfod_session *session);

/* Downloads a file unless it is cached. The result is allocated in `arena`. */
struct debuginfod_result debuginfod_session_fetch(struct debuginfod_session *session,
                                                  struct debuginfod_query query,
                                                  struct arena *arena);
