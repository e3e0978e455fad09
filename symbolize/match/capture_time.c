#include "capture_time.h"

#include "path.h"

static constexpr int64_t SECOND_NS = 1'000'000'000;

/* Earlier times, before 2001, come from a device without a clock or from a reproducible archive. */
static constexpr int64_t PLAUSIBLE_TIME_MIN_NS = 1'000'000'000 * SECOND_NS;

/* A whole second was probably rounded down: by tar, or by up to 2 seconds by zip or FAT. */
static int64_t get_upper_bound_ns(int64_t time_ns, int64_t duration_ns)
{
    if (time_ns < PLAUSIBLE_TIME_MIN_NS)
        return INT64_MAX;
    return add_saturating(add_saturating(time_ns, MAX(duration_ns, 0)),
                          time_ns % SECOND_NS ? 0 : 2 * SECOND_NS);
}

/* Copying a capture can only make its modification time later, so that is an upper bound too. */
static int64_t get_run_end_ns(const struct run *run)
{
    int64_t recorded_end_ns = get_upper_bound_ns(run->start_ns, run->duration_ns);
    int64_t file_end_ns = get_upper_bound_ns(run->mtime_ns, 0);
    return MIN(recorded_end_ns, file_end_ns);
}

/* A capture that is a directory, as gator's is, may contain copies that were made afterwards. */
static bool is_inside_capture(const char *path, const char *capture_path)
{
    SCRATCH(scratch);
    return path_is_directory(capture_path) &&
           bytes_start_with(bytes_of(path_real(&scratch, path)),
                            JOIN(&scratch, path_real(&scratch, capture_path), "/"));
}

bool is_modified_after_capture(const struct profile *profile, const struct module *module,
                               int64_t mtime_ns)
{
    VEC_EACH (use, profile->run_modules) {
        const struct run *run = &profile->runs.at[use->run];
        if (&profile->modules.at[use->module] == module && mtime_ns > get_run_end_ns(run) &&
            !is_inside_capture(profile_get_text(profile, module->path),
                               profile_get_text(profile, run->path)))
            return true;
    }
    return false;
}
