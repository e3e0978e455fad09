#include "info_report.h"

#include "explain.h"
#include "file.h"
#include "heading.h"
#include "jit_name.h"
#include "scan.h"
#include "table.h"
#include "units.h"

enum { RUNS_SHOWN = 5, MODULES_SHOWN = 20, FACTS_SHOWN = 24 };

named_text_vec run_facts(const struct profile *profile, uint32_t id, struct arena *arena)
{
    const struct run *run = &profile->runs.at[id];
    named_text_vec facts = {};
    if (run->writer)
        VEC_PUSH(arena, facts, {"written by", profile_get_text(profile, run->writer)});
    struct number date = format_utc_time(run->start_ns, "%F %T UTC");
    if (*date.text)
        VEC_PUSH(arena, facts, {"started", arena_strdup(arena, date.text)});
    const char *names[] = {"duration", "sampling period"};
    int64_t times_ns[] = {run->duration_ns, run->period_ns};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        struct number time = quantity(UNIT_NANOSECONDS, (double)times_ns[i]);
        if (times_ns[i])
            VEC_PUSH(arena, facts, {names[i], arena_strdup(arena, time.text)});
    }
    static const char *const methods[] = {[INCLUSIVE_NONE] = "none, only self costs",
                                          [INCLUSIVE_STACKS] = "exact, from call stacks",
                                          [INCLUSIVE_ARC_COSTS] = "measured, by caller-callee pair",
                                          [INCLUSIVE_ESTIMATE] = "estimated from call counts"};
    if (profile_has_mixed_runs(profile) && (run->flags & RUN_HAS_VALUES)) {
        VEC_PUSH(arena, facts, {"totals", methods[run->inclusive_method]});
        VEC_PUSH(arena, facts,
                 {"calls", run->flags & RUN_COUNTS_CALLS ? "counted" : "not counted"});
    }
    unsigned shown = 0;
    VEC_EACH (fact, profile->metadata)
        if (fact->run == id && shown++ < FACTS_SHOWN)
            VEC_PUSH(
                arena, facts,
                {profile_get_text(profile, fact->key), profile_get_text(profile, fact->value)});
    VEC_EACH (label, profile->labels)
        if (label->run == id)
            VEC_PUSH(arena, facts,
                     {"label", arena_printf(arena, "%s=%s", profile_get_text(profile, label->key),
                                            profile_get_text(profile, label->value))});
    return facts;
}

static void write_run(struct page *page, const struct profile *profile, uint32_t id)
{
    const struct run *run = &profile->runs.at[id];
    page_line(page, "%s: %s", profile_get_text(profile, run->path),
              profile_get_text(profile, run->format));
    named_text_vec facts = run_facts(profile, id, &page->arena);
    VEC_EACH (fact, facts)
        page_line(page, "  %s: %s", fact->name, fact->text);
}

static const char *list_count(struct arena *arena, const char *list, uint32_t count,
                              const char *what)
{
    return !count ? list
                  : arena_printf(arena, "%s%s%s %s%s", list, *list ? ", " : "",
                                 number_grouped(count, 0).text, what, plural(count));
}

/* Inserts the stacks that have a value in a run with call stacks. */
static void collect_recorded_stacks(const struct profile *profile, struct arena *arena,
                                    number_map *stacks)
{
    for (unsigned run_class = 0; run_class < RUN_CLASS_COUNT; run_class++) {
        if (!(get_method_classes(INCLUSIVE_STACKS) >> run_class & 1))
            continue;
        VEC_EACH (metric, profile->metrics) {
            value_vec totals = profile_get_class_totals(profile, &metric->samples, run_class);
            for (uint32_t id = 0; id < totals.count; id++)
                if (totals.at[id])
                    map_slot(arena, stacks, profile->samples.at[id].stack);
        }
    }
}

static void write_contents(struct page *page, const struct info *info)
{
    const struct profile *profile = info->profile;
    SCRATCH(scratch);
    number_map processes = {}, threads = {}, stacks = {};
    VEC_EACH (context, profile->contexts) {
        if (context->pid >= 0)
            map_slot(&scratch, &processes, (uint32_t)context->pid);
        if (context->tid >= 0 || context->thread)
            map_slot(&scratch, &threads,
                     context->tid >= 0 ? (uint32_t)context->tid : pair_key(context->thread, 0));
    }
    if (info->view && view_uses_method(info->view, INCLUSIVE_STACKS))
        collect_recorded_stacks(profile, &scratch, &stacks);
    const char *list = list_count(&scratch, "", stacks.count, "distinct call stack");
    list = list_count(&scratch, list, profile->arcs.count, "caller-callee pair");
    list = list_count(&scratch, list, processes.count, "process id");
    list = list_count(&scratch, list, threads.count, "thread");
    list = list_count(&scratch, list, profile->counters.count, "counter");
    list = list_count(&scratch, list, profile->markers.count, "marker");
    if (*list)
        page_line(page, "Contents: %s.", list);
    if (info->view && info->view->totals == TOTALS_NONE)
        page_line(page, "No callers were recorded, so there are self costs and no totals.");
}

static void write_metrics(struct page *page, const struct info *info)
{
    const struct profile *profile = info->profile;
    struct table table = {.page = page};
    table_column(&table, "metric", COLUMN_TEXT);
    table_column(&table, "total", COLUMN_FIGURE);
    table_column(&table, "", COLUMN_TEXT);
    VEC_EACH (metric, profile->metrics) {
        double total = 0;
        VEC_EACH (value, metric->samples.totals)
            total += (double)*value;
        table_text(&table, profile_get_text(profile, metric->name));
        table_text(&table, quantity(profile_get_text(profile, metric->unit), total).text);
        table_text(&table, metric == view_metric(info->view) ? "(shown below)" : "");
    }
    table_end(&table);
}

/* Returns nullptr unless the module is code that a JIT compiler may have generated. */
static const char *advise_on_generated_code(const char *name, const struct module *module)
{
    if (strcmp(name, "[anon]") == 0 || bytes_start_with(bytes_of(name), "[anon:"))
        return "No file holds this code. If a JIT compiler generated it, record again with perf "
               "while the runtime writes /tmp/perf-PID.map (node --perf-basic-prof, python -X "
               "perf, "
               "java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit). On another host, copy "
               "that file into the capture's directory";
    if (strcmp(name, JIT_MODULE_NAME) != 0)
        return nullptr;
    return module->addressing == ADDRESS_FILE_OFFSET
               ? "Give --symbols the directory with the jitted-*.so files of 'perf inject'"
               : "Copy the capture, and the perf-PID.map or jit-PID.dump that the recorded process "
                 "wrote, into a new directory";
}

static const char *advise_on_no_file(const struct profile *profile, const struct module *module)
{
    const char *name = profile_get_text(profile, module->name);
    if (module->kind == MODULE_IDLE)
        return "";
    if (module->flags & MODULE_IS_ADDRESS_SPACE)
        return "No image has these addresses. Name the ELF file or nm list of each: application, "
               "boot loader, ROM or radio stack. 'profkit flat --by address' lists them";
    if (module->kind == MODULE_KERNEL)
        return "Give --symbols the kernel's vmlinux and .ko files, or a copy of /proc/kallsyms "
               "that was saved as root";
    if (strcmp(name, "[vdso]") == 0)
        return module->build_id
                   ? "Run profkit on the recording host, or give --symbols a copy of its ~/.debug"
                   : "The capture has no build id for the vDSO. Record with perf record, to a file "
                     "and without -z or --no-buildid";
    if (module->addressing == ADDRESS_NONE && strcmp(name, "[unknown]") == 0)
        return "No recorded mapping holds these addresses: the code was unloaded before the end, "
               "or the stack could not be followed (build with -fno-omit-frame-pointer). --maps "
               "FILE can add mappings";
    const char *generated_code_advice = advise_on_generated_code(name, module);
    if (generated_code_advice)
        return generated_code_advice;
    if (module->flags & MODULE_SHARES_PATH)
        return "This path was several files. Record again with 'perf record --buildid-mmap', and "
               "give --symbols a directory that holds each of them";
    if (module->addressing == ADDRESS_NONE && name[0] != '[')
        return "The capture has neither names nor usable addresses for this code. Record again, "
               "with an unstripped build";
    if (name[0] == '[')
        return "The kernel or the program generated this code, and the capture has no names for it";
    if (!module->path && module->addressing == ADDRESS_LINK_TIME)
        return "The capture has no mappings. Name the program; if it is position-independent, or "
               "to see its libraries, also give --maps FILE, a copy of /proc/PID/maps";
    if (!module->path)
        return "The capture does not name its program. Name the unstripped executable or library, "
               "or give --symbols DIR";
    if (module->build_id && !path_has_suffix(name, ".apk"))
        return "No file has this build id. Give --symbols the build that ran, a directory that "
               "contains it, or a copy of the recording host's ~/.debug. For a distribution's "
               "file, try --debuginfod";
    if (module->rejected)
        return "Give --symbols the very build that ran; from a device, copy the file at the "
               "recorded path. --trust-symbols uses a file that does not fit";
    if (path_has_suffix(name, ".apk"))
        return "This is a library inside an APK. Give --symbols both the APK that was installed "
               "and the folder with its unstripped libraries";
    return "No file of this name was found. Give --symbols a folder that holds it at any depth";
}

struct module_state module_state(const struct info *info, const struct module_summary *summary)
{
    const struct module *module = summary->module;
    bool has_symbols = module->file ? module->flags & MODULE_HAS_SYMBOLS : summary->has_names;
    /* DWARF that was rejected as corrupt provides no lines. */
    bool has_lines =
        summary->has_lines || ((module->flags & MODULE_HAS_LINES) && !module->rejected);
    bool has_source =
        summary->hottest_file &&
        info->has_source(info->context, profile_get_text(info->profile, summary->hottest_file));
    struct module_state state = {has_symbols    ? "yes"
                                 : module->file ? "exports"
                                                : "no",
                                 has_lines ? "yes" : "no", has_source ? "yes" : "no", ""};
    if (!module->file && (!has_symbols || (module->rejected && module->addressing == ADDRESS_NONE)))
        state.advice = advise_on_no_file(info->profile, module);
    else if (strcmp(profile_get_text(info->profile, module->name), "[vdso]") == 0 && !has_lines)
        state.advice = "The vDSO has only exported symbols. For the others and for lines, give "
                       "--symbols the kernel's debug package, or vdso64.so.dbg from its build";
    else if (!has_symbols && (!has_lines || summary->nameless > 0))
        state.advice = "The file is stripped, so only its exported functions have names. Give "
                       "--symbols the unstripped build (the NDK leaves it in obj/local, Gradle in "
                       "intermediates/cxx) or its debug file, or link without -s. For a "
                       "distribution's file, install its debug package or try --debuginfod";
    else if (module->flags & MODULE_LACKS_COMMON_FILE)
        state.advice = "Its DWARF refers to a dwz common file, which has the names of inlined "
                       "functions. Give --symbols that file, or the whole debug package";
    else if (module->flags & MODULE_LACKS_SPLIT_UNITS)
        state.advice = "Its inlined calls are in .dwo files that were not found. Package them with "
                       "dwp or llvm-dwp where it was built, and give --symbols that package";
    else if (!has_lines && module->kind == MODULE_USER && module->addressing != ADDRESS_NONE)
        state.advice = module->file
                           ? "It has no line numbers. Build with -g, or give --symbols its "
                             "debug file"
                           : "The capture has no line numbers. Give --symbols a build with -g";
    else if (summary->hottest_file && !has_source)
        state.advice = "Its source files are not where it was built. Give --source DIR";
    return state;
}

static void write_module_rows(struct page *page, const struct info *info,
                              const module_summary_table *modules)
{
    struct table table = {.page = page};
    table_columns(&table, "module path build_id self unresolved file machine symbols lines source "
                          "rejected advice");
    VEC_EACH (summary, *modules) {
        const struct module *module = summary->module;
        struct module_state state = module_state(info, summary);
        table_text(&table, profile_get_text(info->profile, module->name));
        table_text(&table, profile_get_text(info->profile, module->path));
        table_text(&table, profile_get_text(info->profile, module->build_id));
        table_number(&table, summary->cost);
        table_number(&table, summary->nameless);
        const char *cells[] = {profile_get_text(info->profile, module->file),
                               profile_get_text(info->profile, module->machine),
                               state.symbols,
                               state.lines,
                               state.source,
                               profile_get_text(info->profile, module->rejected),
                               state.advice};
        for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
            table_text(&table, cells[i]);
    }
    table_end(&table);
}

static void write_module_table(struct page *page, const struct info *info,
                               const module_summary_table *modules)
{
    static const char *const titles[] = {"symbols", "lines", "source"};
    struct table table = {.page = page};
    table_column(&table, "self", COLUMN_FIGURE);
    table_column(&table, "unresolved", COLUMN_FIGURE);
    for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
        table_column(&table, titles[i], COLUMN_TEXT);
    table_column(&table, "module", COLUMN_PATH);
    VEC_EACH (summary, *modules) {
        struct module_state state = module_state(info, summary);
        table_text(&table, percentage(summary->cost, info->view->whole).text);
        table_color(&table, COLOR_HOT);
        table_text(&table, summary->nameless > 0
                               ? percentage(summary->nameless, info->view->whole).text
                               : "");
        table_text(&table, state.symbols);
        table_text(&table, state.lines);
        table_text(&table, state.source);
        table_text(&table, profile_get_text(info->profile, summary->name));
    }
    table_end(&table);
}

static void write_module(struct page *page, const struct info *info,
                         const struct module_summary *summary)
{
    const struct profile *profile = info->profile;
    const struct module *module = summary->module;
    const char *advice = module_state(info, summary).advice;
    if (!module->file && !*advice)
        return;
    page_gap(page);
    page_line(page, "%s", profile_get_text(profile, module->name));
    if (module->path && module->path != module->file && module->path != module->name)
        page_line(page, "  recorded as: %s", profile_get_text(profile, module->path));
    if (module->build_id)
        page_line(page, "  build id: %s", profile_get_text(profile, module->build_id));
    if (module->file)
        page_line(page, module->machine ? "  using: %s (%s)" : "  using: %s",
                  profile_get_text(profile, module->file),
                  profile_get_text(profile, module->machine));
    for (struct bytes rest = bytes_of(profile_get_text(profile, module->rejected)), line;
         scan_line(&rest, &line);)
        page_line(page, "  rejected: %.*s", BYTES_PRINTF(line));
    if (*advice)
        page_line(page, "  %s.", advice);
}

static void write_modules(struct page *page, const struct info *info, module_summary_table modules)
{
    uint32_t all = modules.count;
    modules.count = (uint32_t)MIN(all, info->top ? info->top : MODULES_SHOWN);
    page_gap(page);
    write_module_table(page, info, &modules);
    if (modules.count < all)
        page_line(page, "... and %" PRIu32 " more; --top N shows them.", all - modules.count);
    VEC_EACH (summary, modules)
        write_module(page, info, summary);
}

static void write_notes(struct page *page, const struct info *info)
{
    const bool is_empty = !info->view || info->view->whole == 0;
    note_vec notes = profile_notes(info->profile, &page->arena);
    if (info->view)
        add_mixed_run_notes(info->view, &page->arena, &notes);
    bool first = true;
    VEC_EACH (note, notes) {
        if (note->severity == SEVERITY_IF_EMPTY && !is_empty)
            continue;
        if (first)
            page_gap(page);
        first = false;
        page_line(page, "%s: %s.", note->severity >= SEVERITY_WARNING ? "Warning" : "Note",
                  note->text);
    }
}

module_summary_table select_info_modules(const struct info *info, struct arena *arena)
{
    module_summary_table modules = {};
    if (!info->view)
        return modules;
    const module_summary_table all = module_summaries(info->view, arena);
    VEC_EACH (summary, all)
        if (module_selection_contains(&info->modules, summary->module->name))
            VEC_PUSH(arena, modules, *summary);
    return modules;
}

void info_report(struct page *page, const struct info *info)
{
    const struct profile *profile = info->profile;
    module_summary_table modules = select_info_modules(info, &page->arena);
    if (!page_is_for_people(page)) {
        note_vec notes = profile_notes(profile, &page->arena);
        page_notes(page, &notes);
        if (info->top)
            modules.count = (uint32_t)MIN(modules.count, info->top);
        write_module_rows(page, info, &modules);
        return;
    }
    if (info->view) {
        struct heading heading = heading_build(info->view, &page->arena);
        page_title(page, "Profile of %s: %s", heading.subject, heading.amount);
        if (info->view->filtered)
            page_line(page, "The filters keep %s of it.",
                      percentage(info->view->shown, info->view->whole).text);
        page_gap(page);
    }
    uint32_t shown = (uint32_t)MIN(profile->runs.count, info->top ? info->top : RUNS_SHOWN);
    for (uint32_t id = 0; id < shown; id++)
        write_run(page, profile, id);
    if (shown < profile->runs.count)
        page_line(page, "... and %" PRIu32 " more; 'profkit runs' lists them.",
                  profile->runs.count - shown);
    write_contents(page, info);
    if (info->view) {
        page_gap(page);
        write_metrics(page, info);
    }
    if (info->view && modules.count)
        write_modules(page, info, modules);
    write_notes(page, info);
    page_explain(page, "info");
}
