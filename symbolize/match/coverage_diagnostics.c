#include "coverage_diagnostics.h"

static const char *const startup_symbols[] = {"__monstartup", "monstartup", nullptr};
static const char *const mcount_symbols[] = {"mcount", "_mcount", "__gnu_mcount_nc", "__fentry__",
                                             nullptr};
static const char *const thread_symbols[] = {"pthread_create",      "GOMP_parallel",
                                             "__kmpc_fork_call",    "thrd_create",
                                             "_ZNSt6thread4joinEv", nullptr};

/* `names` ends with nullptr. Imports count. */
static bool has_any_symbol(const struct binary *binary, const char *const *names)
{
    for (; *names; names++)
        if (binary_symbol_named(binary, *names))
            return true;
    return false;
}

static bool is_runtime_library(const char *soname)
{
    static const char *const prefixes[] = {"libc.",      "libm.",     "libdl.",    "librt.",
                                           "libpthread", "libgcc_s.", "libstdc++", "libc++",
                                           "ld-",        "ld.",       "ld64.",     "liblog."};
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
        if (bytes_start_with(bytes_of(soname), prefixes[i]))
            return true;
    return false;
}

static void add_library_diagnostic(struct arena *arena, const struct binary *binary,
                                   match_diagnostic_vec *diagnostics)
{
    SCRATCH(scratch);
    const char *library_list = "";
    VEC_EACH (soname, binary->libraries)
        if (!is_runtime_library(*soname))
            library_list = JOIN(&scratch, library_list, *library_list ? ", " : "", *soname);
    if (*library_list)
        match_diagnostics_add(
            arena, diagnostics, SEVERITY_WARNING,
            "time and calls in shared libraries (%s) were not recorded, so shares are "
            "of %s alone. Link them statically, or record with perf",
            library_list, path_base(binary->path));
    else if (binary->libraries.count)
        match_diagnostics_add(
            arena, diagnostics, SEVERITY_DETAIL,
            "only %s itself was measured, and not the system libraries that it calls",
            path_base(binary->path));
}

/* A module without a histogram has no range, and passes. */
static bool range_contains_code(const struct module *module, const struct binding *binding)
{
    VEC_EACH (section, binding->binary->code)
        if (section->address < module->high - binding->bias &&
            section->address + section->size > module->low - binding->bias)
            return true;
    return !module->high;
}

static bool has_callee_location(const struct match_constraints *constraints)
{
    for (uint32_t i = 0; i < constraints->location_count; i++)
        if (constraints_get_location(constraints, i)->kind == LOCATION_CALLEE)
            return true;
    return false;
}

void add_coverage_diagnostics(struct arena *arena, const struct match_constraints *constraints,
                              const struct binding *binding, match_diagnostic_vec *diagnostics)
{
    const struct binary *binary = binding->binary;
    const struct module *module = constraints->module;
    if (!range_contains_code(module, binding)) {
        match_diagnostics_add(
            arena, diagnostics, SEVERITY_IF_EMPTY,
            "the profiled range 0x%" PRIx64 "-0x%" PRIx64 " contains none of the code of "
            "%s. android-ndk-profiler takes a library's first mapping: link with "
            "-Wl,-z,noseparate-code (lld: -Wl,--no-rosegment) to put the code there",
            module->low, module->high, path_base(binary->path));
        return;
    }
    bool has_arcs = has_callee_location(constraints);
    bool is_linked_with_pg = has_any_symbol(binary, startup_symbols);
    if (is_linked_with_pg)
        add_library_diagnostic(arena, binary, diagnostics);
    if (!has_arcs && is_linked_with_pg && !has_any_symbol(binary, mcount_symbols))
        match_diagnostics_add(
            arena, diagnostics, SEVERITY_WARNING,
            "there are no call counts: %s was linked with -pg, but nothing in it was "
            "compiled with -pg, so nothing calls mcount. Self times are valid",
            path_base(binary->path));
    if (has_arcs && has_any_symbol(binary, thread_symbols))
        match_diagnostics_add(
            arena, diagnostics, SEVERITY_HEADER,
            "call counts are lower bounds if threads ran: mcount drops overlapping calls");
}
