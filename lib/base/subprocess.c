#include "subprocess.h"

#include "scan.h"
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAM_COUNT = 3, QUOTED_ERROR_SIZE_MAX = 400 };

/* Files in memory, by the child's descriptor. Unlike pipes, they cannot fill up and block it. */
struct standard_streams {
    int descriptors[STREAM_COUNT];
    int open_count;
};

static void close_streams(const struct standard_streams *streams)
{
    for (int i = 0; i < streams->open_count; i++)
        close(streams->descriptors[i]);
}

/* Returns false, with errno set, on failure. */
static bool open_streams(struct standard_streams *streams, struct bytes input)
{
    while (streams->open_count < STREAM_COUNT) {
        int descriptor = memfd_create("profkit", MFD_CLOEXEC);
        if (descriptor < 0)
            return false;
        streams->descriptors[streams->open_count++] = descriptor;
    }
    for (size_t offset = 0; offset < input.size;) {
        ssize_t size = pwrite(streams->descriptors[STDIN_FILENO], input.start + offset,
                              input.size - offset, (off_t)offset);
        if (size < 0)
            return false;
        offset += (size_t)size;
    }
    return true;
}

static struct bytes read_stream(int descriptor, struct arena *arena)
{
    size_t capacity = (size_t)MAX(lseek(descriptor, 0, SEEK_END), 0), size = 0;
    uint8_t *data = NEW(arena, uint8_t, capacity + 1);
    for (ssize_t count; (count = pread(descriptor, data + size, capacity - size, (off_t)size)) > 0;)
        size += (size_t)count;
    return (struct bytes){data, size};
}

static char **copy_environment(struct arena *arena, const char *unset_variable)
{
    const char *prefix = unset_variable ? JOIN(arena, unset_variable, "=") : nullptr;
    VEC(char *) entries = {};
    for (char **entry = environ; entry && *entry; entry++)
        if (!prefix || !bytes_start_with(bytes_of(*entry), prefix))
            VEC_PUSH(arena, entries, *entry);
    VEC_PUSH(arena, entries, nullptr);
    return entries.at;
}

/* Returns an errno value, or 0. */
static int spawn_process(const char *const *argv, char **environment,
                         const struct standard_streams *streams, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure)
        return failure;
    for (int i = 0; i < STREAM_COUNT && !failure; i++)
        failure = posix_spawn_file_actions_adddup2(&actions, streams->descriptors[i], i);
    if (!failure)
        failure = posix_spawnp(pid, argv[0], &actions, nullptr, (char *const *)argv, environment);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

pk_error *subprocess_run(const struct subprocess_request *request, struct arena *arena,
                         struct bytes *output)
{
    SCRATCH(scratch);
    const char *program = request->argv[0];
    char **environment = copy_environment(&scratch, request->unset_variable);
    CLEANUP(close_streams) struct standard_streams streams = {};
    pid_t pid = 0;
    if (!open_streams(&streams, request->input) ||
        (errno = spawn_process(request->argv, environment, &streams, &pid)))
        return error_from_errno("cannot run '%s'", program);
    /* If the caller ignores SIGCHLD, waitpid() fails after the exit, and the status stays 0. */
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    if (!status) {
        *output = read_stream(streams.descriptors[STDOUT_FILENO], arena);
        return nullptr;
    }
    struct bytes messages = read_stream(streams.descriptors[STDERR_FILENO], &scratch), line = {};
    while (!line.size && scan_line(&messages, &line))
        line = bytes_slice(scan_trim(line), 0, QUOTED_ERROR_SIZE_MAX);
    return error_create(PK_ERROR_IO, "'%s' %s %d%s%.*s", program,
                        WIFEXITED(status) ? "exited with status" : "was terminated by signal",
                        WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
                        line.size ? ": " : "", BYTES_PRINTF(line));
}
