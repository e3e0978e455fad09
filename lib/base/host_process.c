#include "host_process.h"

#include "file.h"
#include "scan.h"
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static constexpr int64_t SECOND_NS = 1'000'000'000;

bool host_has_name(struct bytes name)
{
    struct utsname host;
    return uname(&host) == 0 && bytes_equal(name, host.nodename);
}

static int64_t read_clock_ns(clockid_t clock)
{
    struct timespec now = {};
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec;
}

int64_t host_get_time_ns()
{
    return read_clock_ns(CLOCK_REALTIME);
}

/* `stat_line` is "pid (name) state ...", and the name may contain any character. */
static bool parse_start_ticks(struct bytes stat_line, int64_t *ticks)
{
    enum { FIELDS_BEFORE_START_TIME = 19 };
    size_t name_end = stat_line.size;
    while (name_end && stat_line.start[name_end - 1] != ')')
        name_end--;
    struct bytes fields = bytes_from(stat_line, name_end);
    for (unsigned i = 0; i < FIELDS_BEFORE_START_TIME; i++)
        scan_word(&fields);
    return scan_signed(&fields, ticks);
}

bool host_find_process(int32_t pid, struct host_process *process)
{
    SCRATCH(scratch);
    CLEANUP(file_close) struct file file = {};
    int64_t ticks;
    if (!file_try_open(&file, arena_printf(&scratch, "/proc/%" PRId32 "/stat", pid)) ||
        !parse_start_ticks(file.data, &ticks))
        return false;
    int64_t boot_ns = host_get_time_ns() - read_clock_ns(CLOCK_BOOTTIME);
    *process = (struct host_process){
        add_saturating(boot_ns, multiply_saturating(ticks, SECOND_NS / sysconf(_SC_CLK_TCK))),
        (uint32_t)pid};
    if (file_try_open(&file, arena_printf(&scratch, "/proc/%" PRId32 "/status", pid)))
        for (struct bytes text = file.data, line; scan_line(&text, &line);)
            if (scan_literal(&line, "NSpid:"))
                for (uint64_t id; scan_decimal(&line, &id);)
                    process->namespace_pid = id;
    return true;
}
