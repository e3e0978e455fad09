#include "debuginfod.h"

#include "lock.h"
#include "path.h"
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define LIBRARY_NAME "libdebuginfod.so.1"

enum { DEFAULT_TIMEOUT_SECONDS = 30 };

/* The ABI of LIBRARY_NAME, declared here so that building profkit does not require it. */
struct debuginfod_client;
typedef int progress_function(struct debuginfod_client *client, long done, long total);
typedef int find_function(struct debuginfod_client *client, const char *build_id, int size,
                          char **path);

struct library_functions {
    struct debuginfod_client *(*begin)();
    void (*end)(struct debuginfod_client *client);
    find_function *find_executable, *find_debuginfo;
    int (*find_source)(struct debuginfod_client *client, const char *build_id, int size,
                       const char *source_path, char **path);
    void (*set_progressfn)(struct debuginfod_client *client, progress_function *function);
};

struct debuginfod_session {
    struct library_functions library;
    struct debuginfod_client *client;
    typeof((pk_open_options){}.download_progress) report_progress;
    void *progress_context;
    pthread_t opening_thread;
    long timeout_seconds; /* 0 or less for none */

    pthread_mutex_t lock; /* protects `client` and the fields below */
    bool has_timed_out;
    const char *label; /* of the current query */
    long done_bytes;
    time_t last_progress_time;
};

/* The session whose query this thread is running, for the progress callback. */
static thread_local struct debuginfod_session *current_session;

static time_t get_monotonic_seconds()
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

static void report_progress(const struct debuginfod_session *session, const char *label, long done,
                            long total)
{
    if (session->report_progress && pthread_equal(pthread_self(), session->opening_thread))
        session->report_progress(session->progress_context, label, (uint64_t)MAX(done, 0),
                                 (uint64_t)MAX(total, 0));
}

#ifdef PROFKIT_STATIC
static pk_error *load_library(struct library_functions *)
{
    return error_create(
        PK_ERROR_USAGE,
        "--debuginfod is not available in the static build, which cannot load " LIBRARY_NAME
        ". Use the dynamically linked build, or download the files with "
        "debuginfod-find and give --symbols their directory");
}
#else
static pk_error *load_library(struct library_functions *library)
{
    /* Never unloaded: the TLS libraries that it depends on do not support that. */
    void *handle = dlopen(LIBRARY_NAME, RTLD_NOW | RTLD_LOCAL);
#define LOAD_FUNCTION(name) (library->name = dlsym(handle, "debuginfod_" #name))
    if (handle && LOAD_FUNCTION(begin) && LOAD_FUNCTION(end) && LOAD_FUNCTION(find_executable) &&
        LOAD_FUNCTION(find_debuginfo) && LOAD_FUNCTION(find_source) &&
        LOAD_FUNCTION(set_progressfn))
        return nullptr;
    return error_create(PK_ERROR_IO,
                        "--debuginfod requires " LIBRARY_NAME " (Debian: libdebuginfod1): %s",
                        dlerror());
}
#endif

/* libdebuginfod calls this at least once a second, and cancels the query on a nonzero result. */
static int handle_progress(struct debuginfod_client *, long done, long total)
{
    struct debuginfod_session *session = current_session;
    time_t now = get_monotonic_seconds();
    /* Until a server responds, `done` counts polling iterations and `total` is 0. */
    if (total && done != session->done_bytes) {
        session->done_bytes = done;
        session->last_progress_time = now;
    }
    report_progress(session, session->label, session->done_bytes, total);
    session->has_timed_out |= session->timeout_seconds > 0 &&
                              now - session->last_progress_time > session->timeout_seconds;
    return session->has_timed_out;
}

pk_error *debuginfod_session_open(struct debuginfod_session **result,
                                  const pk_open_options *options)
{
    struct debuginfod_session *session = *result = calloc(1, sizeof *session);
    if (!session)
        memory_exhausted();
    const char *urls = getenv("DEBUGINFOD_URLS"), *timeout = getenv("DEBUGINFOD_TIMEOUT");
    *session = (struct debuginfod_session){.report_progress = options->download_progress,
                                           .progress_context = options->listener.context,
                                           .opening_thread = pthread_self(),
                                           .timeout_seconds = timeout ? strtol(timeout, nullptr, 10)
                                                                      : DEFAULT_TIMEOUT_SECONDS,
                                           .lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(load_library(&session->library));
    if (!urls || !*urls)
        return error_create(PK_ERROR_USAGE,
                            "--debuginfod requires DEBUGINFOD_URLS, which is not set. Set it to "
                            "your distribution's server, as in /etc/debuginfod/*.urls");
    session->client = session->library.begin();
    if (!session->client)
        memory_exhausted();
    session->library.set_progressfn(session->client, handle_progress);
    return nullptr;
}

void debuginfod_session_close(struct debuginfod_session *session)
{
    if (session && session->client)
        session->library.end(session->client);
    free(session);
}

/* libdebuginfod caches a cancelled query as a missing file, by creating an empty one. That would
 * suppress the next attempt for 10 minutes. */
static void remove_negative_cache_entry(struct debuginfod_query query)
{
    SCRATCH(scratch);
    static const struct {
        const char *variable, *subdirectory;
    } caches[] = {{"DEBUGINFOD_CACHE_PATH", ""},
                  {"HOME", "/.debuginfod_client_cache"},
                  {"XDG_CACHE_HOME", "/debuginfod_client"},
                  {"HOME", "/.cache/debuginfod_client"}};
    for (size_t i = 0; i < ARRAY_SIZE(caches); i++) {
        const char *root = getenv(caches[i].variable);
        const char *directory = root ? JOIN(&scratch, root, caches[i].subdirectory) : "";
        if (!path_is_directory(directory))
            continue;
        const char *path =
            JOIN(&scratch, directory, "/", query.build_id,
                 query.artifact == ARTIFACT_EXECUTABLE ? "/executable" : "/debuginfo");
        struct stat status;
        if (stat(path, &status) == 0 && !status.st_size)
            unlink(path);
        return;
    }
}

/* Returns a descriptor, or a negated errno. A size of 0 means that the id is hexadecimal text. */
static int run_query(struct debuginfod_session *session, struct debuginfod_query query, char **path)
{
    const struct library_functions *library = &session->library;
    session->label = path_base(query.path);
    session->done_bytes = 0;
    session->last_progress_time = get_monotonic_seconds();
    current_session = session;
    int status = query.artifact == ARTIFACT_SOURCE
                     ? library->find_source(session->client, query.build_id, 0, query.path, path)
                     : (query.artifact == ARTIFACT_EXECUTABLE
                            ? library->find_executable
                            : library->find_debuginfo)(session->client, query.build_id, 0, path);
    current_session = nullptr;
    report_progress(session, nullptr, 0, 0);
    if (session->has_timed_out && status == -ENOENT && query.artifact != ARTIFACT_SOURCE)
        remove_negative_cache_entry(query);
    session->has_timed_out |= status == -ETIME;
    return status;
}

static void free_string(char **text)
{
    free(*text);
}

struct debuginfod_result debuginfod_session_fetch(struct debuginfod_session *session,
                                                  struct debuginfod_query query,
                                                  struct arena *arena)
{
    LOCK_GUARD(&session->lock);
    CLEANUP(free_string) char *path = nullptr;
    /* After one timeout no query is made, because each would take as long. */
    int status = session->has_timed_out ? -ETIME : run_query(session, query, &path);
    if (status >= 0) {
        close(status);
        return (struct debuginfod_result){.path = arena_strdup(arena, path)};
    }
    const char *failure;
    if (session->has_timed_out)
        failure = arena_printf(arena, "a request timed out after %ld s (DEBUGINFOD_TIMEOUT)",
                               session->timeout_seconds);
    else if (status == -ENOENT)
        failure = JOIN(arena, "no server has build id ", query.build_id);
    else
        failure = JOIN(arena, "the request failed: ", strerror(-status));
    return (struct debuginfod_result){.failure = failure};
}
