#include "perf_jit_files.h"

#include "host_process.h"

static constexpr int64_t SECOND_NS = 1'000'000'000;

static bool is_from_other_host(const struct recording_origin *origin)
{
    return origin->host.size && !host_has_name(origin->host);
}

static bool stat_regular_file(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode);
}

struct jit_file jit_file_find(struct arena *arena, const struct recording_origin *origin,
                              const char *runtime_path)
{
    SCRATCH(scratch);
    const char *copy_path = path_join(&scratch, origin->directory, path_base(runtime_path));
    struct stat original, copy;
    bool has_original = stat_regular_file(runtime_path, &original);
    if (stat_regular_file(copy_path, &copy)) {
        bool is_original = has_original && !is_from_other_host(origin) &&
                           strcmp(path_real(&scratch, origin->directory),
                                  path_real(&scratch, path_directory(&scratch, runtime_path))) == 0;
        return (struct jit_file){path_real(arena, copy_path), file_mtime_ns(&copy), is_original};
    }
    if (!has_original)
        return (struct jit_file){};
    return (struct jit_file){arena_strdup(arena, runtime_path), file_mtime_ns(&original), true};
}

/* Whether the process that has the id `pid` now already had it during the recording. */
static bool find_surviving_process(int32_t pid, int64_t recording_end_ns,
                                   struct host_process *process)
{
    return host_find_process(pid, process) && process->start_ns <= recording_end_ns;
}

struct jit_file jit_file_find_map(struct arena *arena, const struct recording_origin *origin,
                                  int32_t pid)
{
    SCRATCH(scratch);
    struct jit_file file =
        jit_file_find(arena, origin, arena_printf(&scratch, "/tmp/perf-%" PRId32 ".map", pid));
    struct host_process process;
    if (file.path || is_from_other_host(origin) ||
        !find_surviving_process(pid, origin->mtime_ns, &process))
        return file;
    const char *path = arena_printf(&scratch, "/proc/%" PRId32 "/root/tmp/perf-%" PRIu64 ".map",
                                    pid, process.namespace_pid);
    struct stat status;
    return stat_regular_file(path, &status)
               ? (struct jit_file){arena_strdup(arena, path), file_mtime_ns(&status), true}
               : file;
}

static int64_t get_unix_time_ns(const struct recording_origin *origin, uint64_t time)
{
    int64_t offset_ns =
        origin->has_clock_offset
            ? origin->clock_offset_ns
            : add_saturating(origin->mtime_ns, -(int64_t)MIN(origin->last_time, INT64_MAX));
    return add_saturating(offset_ns, (int64_t)MIN(time, INT64_MAX));
}

/* Without a clock offset, times are estimated from the capture's modification time. They are late
 * by the time that the recorder took to collect build ids, which grows with the capture. */
static int64_t get_start_tolerance_ns(const struct recording_origin *origin)
{
    enum { BASE_SECONDS = 10, BYTES_PER_SECOND = 10 << 20 };
    return origin->has_clock_offset
               ? SECOND_NS
               : multiply_saturating((int64_t)(BASE_SECONDS + origin->size / BYTES_PER_SECOND),
                                     SECOND_NS);
}

const char *jit_file_check_writer(struct arena *arena, const struct recording_origin *origin,
                                  const struct jit_file *file, int32_t pid,
                                  struct process_lifetime lifetime, bool matches_address_layout)
{
    static constexpr int64_t END_TOLERANCE_NS = SECOND_NS / 4;
    if (!file->is_original)
        return nullptr;
    if (is_from_other_host(origin))
        return arena_printf(arena, "it is this host's file, and the capture is from host '%.*s'",
                            BYTES_PRINTF(origin->host));
    /* Copying a capture makes its estimated times late. */
    if ((origin->has_clock_offset || !matches_address_layout) &&
        add_saturating(file->mtime_ns, get_start_tolerance_ns(origin)) <
            get_unix_time_ns(origin, lifetime.start_time))
        return arena_printf(arena, "it was last modified before process %" PRId32 " started", pid);
    int64_t end_ns =
        get_unix_time_ns(origin, lifetime.exit_time ? lifetime.exit_time : origin->last_time);
    struct host_process process;
    if (file->mtime_ns <= add_saturating(end_ns, END_TOLERANCE_NS) ||
        (!lifetime.exit_time &&
         (matches_address_layout || find_surviving_process(pid, end_ns, &process))))
        return nullptr;
    return arena_printf(arena,
                        lifetime.exit_time
                            ? "it was modified after process %" PRId32 " exited"
                            : "it was modified after the recording and process %" PRId32
                              " has exited since, so another process may have written it",
                        pid);
}
