#include "cpu_filter.h"

#include "pattern.h"
#include "scan.h"

static bool scan_cpu(struct bytes *text, int32_t *cpu)
{
    uint64_t number;
    if (!scan_decimal(text, &number) || number > INT32_MAX)
        return false;
    *cpu = (int32_t)number;
    return true;
}

static bool scan_cpu_range(struct bytes *text, struct cpu_range *range)
{
    if (!scan_cpu(text, &range->first))
        return false;
    range->last = range->first;
    return !scan_literal(text, "-") ||
           (scan_cpu(text, &range->last) && range->first <= range->last);
}

pk_error *parse_cpu_list(const char *text, struct arena *arena, cpu_list *cpus)
{
    *cpus = (cpu_list){};
    const string_vec lines = split_expressions(arena, text);
    VEC_EACH (line, lines) {
        struct bytes rest = bytes_of(*line);
        struct cpu_range range;
        bool is_valid;
        do {
            is_valid = scan_cpu_range(&rest, &range);
            if (is_valid)
                VEC_PUSH(arena, *cpus, range);
        } while (is_valid && scan_literal(&rest, ","));
        if (!is_valid || rest.size)
            return error_create(
                PK_ERROR_USAGE,
                "--cpu takes CPU numbers and ascending ranges, such as 0-3,6, not '%s'", *line);
    }
    return nullptr;
}

bool cpu_list_contains(cpu_list cpus, int32_t cpu)
{
    VEC_EACH (range, cpus)
        if (range->first <= cpu && cpu <= range->last)
            return true;
    return false;
}

pk_error *select_cpu_counters(const struct profile **profile, const char *text, struct arena *arena)
{
    if (!text)
        return nullptr;
    cpu_list cpus;
    TRY(parse_cpu_list(text, arena, &cpus));
    struct counter *counters = NEW(arena, struct counter, (*profile)->counters.count);
    uint32_t count = 0;
    VEC_EACH (counter, (*profile)->counters)
        if (cpu_list_contains(cpus, counter->cpu))
            counters[count++] = *counter;
    struct profile *selection = profile_copy_shallow(*profile, arena);
    selection->counters.at = counters;
    selection->counters.count = count;
    selection->markers.count = 0;
    *profile = selection;
    return nullptr;
}

enum { HAS_COUNTER = 1, HAS_CPU_COUNTER = 2 };

struct counter_flags {
    const struct run *runs;
    uint8_t *by_run;
};

static bool run_lacks_cpu_counters(const struct run *run, const void *context)
{
    const struct counter_flags *flags = context;
    return flags->by_run[run - flags->runs] == HAS_COUNTER;
}

pk_error *check_counter_cpus(const struct profile *profile)
{
    SCRATCH(scratch);
    const struct counter_flags flags = {profile->runs.at,
                                        NEW(&scratch, uint8_t, profile->runs.count)};
    VEC_EACH (counter, profile->counters)
        flags.by_run[counter->run] |= HAS_COUNTER | (counter->cpu >= 0 ? HAS_CPU_COUNTER : 0);
    uint32_t count;
    const char *runs = profile_list_runs(profile, run_lacks_cpu_counters, &flags, &scratch, &count);
    return !count
               ? nullptr
               : error_create(PK_ERROR_MISMATCH, "--cpu requires per-CPU counters, but %s %s none",
                              runs, count == 1 ? "has" : "have");
}
