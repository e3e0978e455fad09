#include "perf_jit.h"

#include "jit_name.h"
#include "jitdump.h"
#include "scan.h"
#include "sort.h"
#include "symbol_list.h"
#include <elf.h>

/* Values of a mapping's `module` in `dump_code`, besides an index of `sources`. */
enum : uint32_t { CODE_REMOVED = UINT32_MAX, CODE_AMBIGUOUS = UINT32_MAX - 1 };

struct code_event {
    uint64_t time, address, old_address, size;
    uint32_t code;
};

/* A map or a dump. */
struct jit_source {
    struct jit_file file;
    uint32_t process; /* the index of its writer, or NONE for a carried map */
    uint32_t module;
    const char *rejection_reason;
    /* Among the addresses that were looked up. */
    bool has_named_code;
    uint64_t randomized_named_count, unnamed_count;
    struct code_ranges ranges;     /* of a map */
    VEC(struct code_event) events; /* of a dump, in time order */
    uint32_t applied_event_count;
    bool is_timed; /* its events have the capture's clock */
    bool has_ambiguous_code;
};

struct jit_process {
    int32_t pid;
    uint32_t parent; /* whose code it inherited on fork, or NONE */
    struct process_lifetime lifetime;
    bool has_searched_map;
    uint32_t map, dump;             /* sources, or NONE */
    struct address_space dump_code; /* from runtime addresses to link-time addresses of dumps */
};

static struct jit_process *get_process(struct perf_jit *jit, const struct address_space *space)
{
    return &jit->processes.at[space->process - 1];
}

void perf_jit_start_process(struct perf_jit *jit, struct address_space *space, int32_t pid,
                            uint64_t start_time)
{
    struct jit_process process = {pid, space->process - 1, {start_time}, .map = NONE, .dump = NONE};
    if (space->process)
        process.dump_code = address_space_copy(&get_process(jit, space)->dump_code);
    VEC_PUSH(jit->locator->arena, jit->processes, process);
    space->process = jit->processes.count;
    address_space_invalidate(jit->locator, space);
}

void perf_jit_end_thread(struct perf_jit *jit, const struct address_space *space, int32_t tid,
                         uint64_t time)
{
    struct jit_process *process = space->process ? get_process(jit, space) : nullptr;
    if (process && (tid == process->pid || process->lifetime.exit_time))
        process->lifetime.exit_time = time;
}

static struct jit_source *add_source(struct perf_jit *jit, struct jit_file file, uint32_t process)
{
    struct jit_source *source = NEW(jit->locator->arena, struct jit_source, 1);
    *source = (struct jit_source){file, process, .module = NONE};
    VEC_PUSH(jit->locator->arena, jit->sources, source);
    return source;
}

/* The module of a source that may be rejected later must not be shared with another process or
 * capture, so its key identifies both. */
static uint32_t get_module(struct perf_jit *jit, struct jit_source *source)
{
    struct profile_builder *builder = jit->locator->builder;
    if (source->module == NONE)
        source->module = builder_intern_module(
            builder, (struct module){
                         .inode = source->process == NONE
                                      ? 0
                                      : hash_mix((uint64_t)jit->origin.mtime_ns, source->process),
                         .path = builder_intern_string(builder, source->file.path),
                         .name = builder_intern_string(builder, JIT_MODULE_NAME)});
    return source->module;
}

/* Destroys `error`, which may be nullptr. */
static void reject_on_error(struct perf_jit *jit, struct jit_source *source, pk_error *error)
{
    SCOPED_ERROR(owned_error) = error;
    if (!owned_error)
        return;
    struct bytes message = bytes_of(pk_error_message(owned_error));
    if (scan_literal(&message, source->file.path) && scan_literal(&message, ":"))
        scan_blanks(&message);
    source->rejection_reason = arena_copy(jit->locator->arena, message.start, message.size);
}

struct code_ranges *perf_jit_add_carried_map(struct perf_jit *jit, int32_t pid, struct bytes path)
{
    struct arena *arena = jit->locator->arena;
    *map_slot(arena, &jit->carried_maps, (uint32_t)pid) = jit->sources.count;
    struct jit_file file = {arena_copy(arena, path.start, path.size)};
    return &add_source(jit, file, NONE)->ranges;
}

static pk_error *read_map(struct perf_jit *jit, struct jit_source *source)
{
    CLEANUP(file_close) struct file file = {};
    TRY(file_open(&file, source->file.path));
    struct bytes text = {
        (uint8_t *)arena_copy(jit->locator->arena, file.data.start, file.data.size),
        file.data.size};
    TRY(file_check_unchanged(&file));
    return code_ranges_add_perf_map(jit->locator, &source->ranges, text);
}

/* Returns nullptr if the process has no map. */
static struct jit_source *find_map(struct perf_jit *jit, uint32_t process_id)
{
    struct arena *arena = jit->locator->arena;
    struct jit_process *process = &jit->processes.at[process_id];
    if (!process->has_searched_map) {
        process->has_searched_map = true;
        process->map = map_get(&jit->carried_maps, (uint32_t)process->pid);
        struct jit_file file = process->map == NONE && jit->origin.directory
                                   ? jit_file_find_map(arena, &jit->origin, process->pid)
                                   : (struct jit_file){};
        if (file.path) {
            process->map = jit->sources.count;
            struct jit_source *source = add_source(jit, file, process_id);
            uint32_t previous = map_get(&jit->latest_maps, (uint32_t)process->pid);
            if (previous == NONE) {
                reject_on_error(jit, source, read_map(jit, source));
            } else {
                source->ranges = jit->sources.at[previous]->ranges;
                source->rejection_reason = jit->sources.at[previous]->rejection_reason;
            }
            *map_slot(arena, &jit->latest_maps, (uint32_t)process->pid) = process->map;
        }
    }
    return process->map == NONE ? nullptr : jit->sources.at[process->map];
}

/* A 64-bit kernel also runs the 32-bit programs of its family. */
static unsigned get_machine_family(unsigned machine)
{
    return machine == EM_386 ? EM_X86_64 : machine == EM_ARM ? EM_AARCH64 : machine;
}

/* `announcement_time` is that at which the process mapped the file, or 0. */
static pk_error *check_dump(const struct perf_jit *jit, const struct jit_source *source,
                            const struct jitdump *dump, const char *recorded_path,
                            uint64_t announcement_time)
{
    SCRATCH(scratch);
    const struct jit_process *process = &jit->processes.at[source->process];
    if (dump->pid != (uint32_t)process->pid &&
        !strstr(path_base(recorded_path), arena_printf(&scratch, "-%" PRIu32, dump->pid)))
        return error_create(PK_ERROR_MISMATCH, "it was written by process %" PRIu32, dump->pid);
    if (jit->machine && dump->machine &&
        get_machine_family(jit->machine) != get_machine_family(dump->machine))
        return error_create(PK_ERROR_MISMATCH,
                            "its code is for ELF machine %u, and the capture's is %u",
                            dump->machine, jit->machine);
    if (source->is_timed && announcement_time &&
        dump->events.at[0].time < process->lifetime.start_time)
        return error_create(PK_ERROR_MISMATCH,
                            "its first function was compiled before process %" PRId32 " started",
                            process->pid);
    return nullptr;
}

static void copy_events(struct perf_jit *jit, struct jit_source *source, const struct jitdump *dump)
{
    SCRATCH(scratch);
    struct keyed *order = NEW(&scratch, struct keyed, dump->events.count);
    for (uint32_t id = 0; id < dump->events.count; id++)
        order[id] = (struct keyed){dump->events.at[id].time, id};
    sort_keyed(order, dump->events.count);
    for (uint32_t i = 0; i < dump->events.count; i++) {
        const struct jit_event *event = &dump->events.at[order[i].id];
        VEC_PUSH(jit->locator->arena, source->events,
                 {event->time, event->address, event->old_address,
                  dump->codes.at[event->code].instructions.size, event->code});
    }
}

static struct mapping get_code_mapping(const struct code_event *event, uint32_t source_id)
{
    return (struct mapping){event->address, event->address + MIN(event->size, ~event->address),
                            jitdump_get_link_address(event->code), source_id};
}

/* Without a common clock, only an address that always held one function can be named. */
static void add_untimed_code(struct perf_jit *jit, struct jit_process *process)
{
    const struct jit_source *source = jit->sources.at[process->dump];
    SCRATCH(scratch);
    struct keyed *order = NEW(&scratch, struct keyed, source->events.count);
    for (uint32_t id = 0; id < source->events.count; id++)
        order[id] = (struct keyed){source->events.at[id].address, id};
    sort_keyed(order, source->events.count);
    uint64_t covered_end = 0;
    for (uint32_t i = 0; i < source->events.count; i++) {
        struct mapping code = get_code_mapping(&source->events.at[order[i].id], process->dump);
        address_space_add(
            jit->locator, &process->dump_code,
            (struct mapping){code.start, MIN(code.end, covered_end), .module = CODE_AMBIGUOUS});
        code.offset += MAX(code.start, covered_end) - code.start;
        code.start = MAX(code.start, covered_end);
        address_space_add(jit->locator, &process->dump_code, code);
        covered_end = MAX(covered_end, code.end);
    }
}

static pk_error *read_dump(struct perf_jit *jit, struct jit_source *source,
                           const char *recorded_path, uint64_t announcement_time)
{
    struct profile_builder *builder = jit->locator->builder;
    SCRATCH(scratch);
    CLEANUP(file_close) struct file file = {};
    struct jitdump dump;
    TRY(file_map(&file, source->file.path));
    TRY(file_check_read(&file, jitdump_parse(&scratch, file.data, &dump)));
    source->is_timed = jit->origin.has_monotonic_clock && !dump.has_cycle_timestamps;
    TRY(check_dump(jit, source, &dump, recorded_path, announcement_time));
    copy_events(jit, source, &dump);
    uint32_t module_id = get_module(jit, source);
    struct module module = builder->profile.modules.at[module_id];
    module.addressing = ADDRESS_LINK_TIME;
    module.build_id = builder_intern_string(builder, dump.id);
    builder_replace_module(builder, module_id, module);
    if (dump.corruption)
        builder_add_diagnostic(builder, SEVERITY_WARNING,
                               "%s: %s. Code that was compiled later is unresolved, or attributed "
                               "to the function that it replaced. Copy the file again",
                               source->file.path, dump.corruption);
    return nullptr;
}

void perf_jit_add_dump(struct perf_jit *jit, struct address_space *space, const char *path,
                       uint64_t time)
{
    struct arena *arena = jit->locator->arena;
    struct jit_process *process = get_process(jit, space);
    if (!jit->origin.directory || process->dump != NONE)
        return;
    process->dump = jit->sources.count;
    struct jit_source *source =
        add_source(jit, jit_file_find(arena, &jit->origin, path), space->process - 1);
    if (source->file.path) {
        reject_on_error(jit, source, read_dump(jit, source, path, time));
    } else {
        source->file.path = arena_strdup(arena, path);
        source->rejection_reason = "it does not exist, nor does a copy in the capture's directory";
    }
    address_space_invalidate(jit->locator, space);
    if (!source->is_timed)
        add_untimed_code(jit, process);
    jit->has_timed_dumps |= source->is_timed;
}

void perf_jit_advance(struct perf_jit *jit, struct address_space *space, uint64_t time)
{
    struct jit_process *process = get_process(jit, space);
    struct jit_source *source = process->dump == NONE ? nullptr : jit->sources.at[process->dump];
    while (source && source->is_timed && source->applied_event_count < source->events.count &&
           source->events.at[source->applied_event_count].time <= time) {
        const struct code_event *event = &source->events.at[source->applied_event_count++];
        struct mapping code = get_code_mapping(event, process->dump);
        const struct mapping *old =
            event->old_address ? address_space_find(&process->dump_code, event->old_address)
                               : nullptr;
        if (old && old->offset == code.offset)
            address_space_add(jit->locator, &process->dump_code,
                              (struct mapping){old->start, old->end, .module = CODE_REMOVED});
        address_space_add(jit->locator, &process->dump_code, code);
        address_space_invalidate(jit->locator, space);
    }
}

static void count_named_address(struct jit_source *source, uint64_t address)
{
    source->has_named_code = true;
    /* Lower addresses are fixed, or have too few random bits to identify a process. */
    source->randomized_named_count += address > UINT32_MAX;
}

/* Searches the map of the process, then those of the ancestors whose memory it inherited. Sets
 * `*nearest` to the first map that exists. */
static uint32_t locate_in_maps(struct perf_jit *jit, uint32_t process_id, uint64_t address,
                               enum location_kind kind, struct jit_source **nearest)
{
    enum { ANCESTOR_COUNT_MAX = 8 };
    for (unsigned depth = 0; process_id != NONE && depth <= ANCESTOR_COUNT_MAX; depth++) {
        struct jit_source *map = find_map(jit, process_id);
        process_id = jit->processes.at[process_id].parent;
        *nearest = *nearest ? *nearest : map;
        if (!map || map->rejection_reason)
            continue;
        struct bytes name = code_ranges_find(&map->ranges, address);
        if (!name.size)
            continue;
        SCRATCH(scratch);
        count_named_address(map, address);
        struct listed_symbol symbol = {.name = bytes_of(jit_name_normalize(&scratch, name))};
        return listed_location(jit->locator->builder, get_module(jit, map), address, kind, &symbol);
    }
    return NONE;
}

uint32_t perf_jit_locate(struct perf_jit *jit, const struct address_space *space, uint64_t address,
                         enum location_kind kind, bool is_anonymous)
{
    struct profile_builder *builder = jit->locator->builder;
    const struct jit_process *process = get_process(jit, space);
    const struct mapping *code = address_space_find(&process->dump_code, address);
    if (code && code->module < CODE_AMBIGUOUS) {
        struct jit_source *dump = jit->sources.at[code->module];
        count_named_address(dump, address);
        return builder_intern_address(builder, dump->module, address - code->start + code->offset,
                                      kind);
    }
    struct jit_source *source = process->dump == NONE ? nullptr : jit->sources.at[process->dump];
    /* A map has no times, so it cannot name what a valid dump shows to be replaced or moved. */
    uint32_t location =
        code ? NONE : locate_in_maps(jit, space->process - 1, address, kind, &source);
    if (location != NONE || !source || !is_anonymous)
        return location;
    source->unnamed_count++;
    source->has_ambiguous_code |= code && code->module == CODE_AMBIGUOUS;
    /* No function of a dump has the link-time address 0. */
    return builder_intern_address(builder, get_module(jit, source),
                                  source->events.count ? 0 : address, kind);
}

static const char *check_writer(struct arena *arena, const struct perf_jit *jit,
                                const struct jit_source *source)
{
    const struct jit_process *process = &jit->processes.at[source->process];
    return jit_file_check_writer(arena, &jit->origin, &source->file, process->pid,
                                 process->lifetime,
                                 source->randomized_named_count > source->unnamed_count);
}

/* A runtime truncates its map when it starts, so of the processes that had one id and that have
 * code in the map, the last one wrote it. */
static bool is_map_overwritten(const struct perf_jit *jit, uint32_t source_id)
{
    int32_t pid = jit->processes.at[jit->sources.at[source_id]->process].pid;
    const struct jit_source *latest = jit->sources.at[map_get(&jit->latest_maps, (uint32_t)pid)];
    SCRATCH(scratch);
    return latest != jit->sources.at[source_id] && latest->has_named_code &&
           !check_writer(&scratch, jit, latest);
}

static const char *find_late_rejection_reason(struct perf_jit *jit, uint32_t source_id)
{
    struct arena *arena = jit->locator->arena;
    const struct jit_source *source = jit->sources.at[source_id];
    const struct jit_process *process = &jit->processes.at[source->process];
    if (source->unnamed_count && !source->has_named_code && !source->has_ambiguous_code)
        return arena_printf(arena, "it has no function at any sampled address of process %" PRId32,
                            process->pid);
    if (process->map == source_id && is_map_overwritten(jit, source_id))
        return arena_printf(arena, "a later process with the id %" PRId32 " overwrote it",
                            process->pid);
    /* The times of its events already tie such a dump to the process. */
    return source->is_timed ? nullptr : check_writer(arena, jit, source);
}

/* Makes the code of the rejected sources unresolved. `info` shows one module of each name, so each
 * gets all `rejections`. */
static void clear_rejected_modules(struct perf_jit *jit, const char *rejections)
{
    struct profile_builder *builder = jit->locator->builder;
    SCRATCH(scratch);
    bool *is_rejected = NEW(&scratch, bool, builder->profile.modules.count);
    VEC_EACH (source, jit->sources) {
        uint32_t id = (*source)->module;
        if (id == NONE || !(*source)->rejection_reason)
            continue;
        struct module module = builder->profile.modules.at[id];
        module.addressing = ADDRESS_NONE;
        module.build_id = 0;
        module.rejected = builder_intern_string(builder, rejections);
        builder_replace_module(builder, id, module);
        is_rejected[id] = true;
    }
    for (uint32_t id = 0; id < builder->profile.locations.count; id++)
        if (is_rejected[builder->profile.locations.at[id].module])
            builder_clear_presymbolized_frame(builder, id);
}

void perf_jit_finish(struct perf_jit *jit)
{
    enum { LISTED_REJECTION_COUNT_MAX = 8 };
    const char *rejections = "";
    unsigned rejection_count = 0;
    for (uint32_t id = 0; id < jit->sources.count; id++) {
        struct jit_source *source = jit->sources.at[id];
        if (source->process != NONE && !source->rejection_reason)
            source->rejection_reason = find_late_rejection_reason(jit, id);
        if (source->rejection_reason && rejection_count++ < LISTED_REJECTION_COUNT_MAX)
            rejections = JOIN(jit->locator->arena, rejections, *rejections ? "\n" : "",
                              source->file.path, ": ", source->rejection_reason);
        /* Without a module, no row of `info` shows the reason. */
        if (source->rejection_reason && source->module == NONE)
            builder_add_diagnostic(jit->locator->builder, SEVERITY_DETAIL, "%s is not used: %s",
                                   source->file.path, source->rejection_reason);
        if (source->has_ambiguous_code && !source->rejection_reason)
            builder_add_diagnostic(jit->locator->builder, SEVERITY_WARNING,
                                   "%s has another clock than the capture, so addresses that held "
                                   "several functions are unresolved. Record with 'perf record -k "
                                   "mono', and without JITDUMP_USE_ARCH_TIMESTAMP",
                                   source->file.path);
    }
    if (rejection_count)
        clear_rejected_modules(jit, rejections);
}
