#include "perf_tasks.h"

#include "jit_name.h"
#include "scan.h"

/* In `misc`; some are newer than some hosts' headers. */
enum { MISC_DATA_MAPPING = 0x2000, MISC_EXEC = 0x2000, MISC_HAS_BUILD_ID = 0x4000 };

enum { SIMPLEPERF_PROT_JIT = 0x4000, BUILD_ID_MAX = 20 };

/* Returns NONE unless a KSYMBOL record covers `address`. */
static uint32_t locate_generated_kernel_code(struct perf_tasks *tasks, uint64_t address,
                                             enum location_kind kind)
{
    struct listed_symbol symbol = {.name = code_ranges_find(&tasks->bpf_programs, address)};
    const char *module_name = symbol.name.size ? "[bpf]" : "[kernel trampolines]";
    if (!symbol.name.size)
        symbol.name = code_ranges_find(&tasks->trampolines, address);
    if (!symbol.name.size)
        return NONE;
    struct profile_builder *builder = tasks->builder;
    struct module module = {.path = builder_intern_string(builder, module_name),
                            .kind = MODULE_KERNEL};
    return listed_location(builder, builder_intern_module(builder, module), address, kind, &symbol);
}

static uint32_t locate_with_symbols(void *context, const struct address_space *space,
                                    const struct mapping *mapping, uint64_t address,
                                    enum location_kind role)
{
    struct perf_tasks *tasks = context;
    struct profile_builder *builder = tasks->builder;
    uint32_t module = mapping ? mapping->module : NONE, location = NONE;
    struct carried_symbols carried =
        module < tasks->carried.count ? tasks->carried.at[module] : (struct carried_symbols){};
    if (space == &tasks->kernel)
        location = locate_generated_kernel_code(tasks, address, role);
    else if (space->process && (!mapping || carried.memory != MEMORY_FILE))
        location =
            perf_jit_locate(&tasks->jit, space, address, role, carried.memory == MEMORY_ANONYMOUS);
    if (location != NONE || !mapping)
        return location;
    address += mapping->offset - mapping->start;
    const struct listed_symbol *symbol = symbol_list_find(carried.list, address + carried.shift);
    /* Where loadable modules have no mappings, only their symbols tell them from the kernel. */
    if (symbol && symbol->owner.size &&
        builder->profile.modules.at[module].addressing != ADDRESS_TEXT_OFFSET) {
        address += carried.shift;
        module = builder_intern_module(
            builder, (struct module){.path = builder_intern_bytes(builder, symbol->owner),
                                     .kind = MODULE_KERNEL});
    }
    return listed_location(builder, module, address, role, symbol);
}

void perf_tasks_init(struct perf_tasks *tasks, struct arena *arena, struct profile_builder *builder)
{
    *tasks = (struct perf_tasks){arena, builder, locator_create(arena, builder)};
    tasks->locator.locate = locate_with_symbols;
    tasks->locator.context = tasks;
    tasks->first_context = builder->profile.contexts.count;
    tasks->jit.locator = &tasks->locator;
    tasks->file_versions.first_own_module = builder->profile.modules.count;
}

struct perf_thread *perf_tasks_find_thread(struct perf_tasks *tasks, int32_t tid)
{
    struct perf_thread thread = {.tid = tid, .context = NONE};
    uint32_t id = TABLE_INTERN(tasks->arena, tasks->threads, &thread, sizeof tid);
    tasks->recent[(uint32_t)tid % ARRAY_SIZE(tasks->recent)] = id;
    return &tasks->threads.at[id];
}

struct perf_file *perf_tasks_file(struct perf_tasks *tasks, struct bytes path)
{
    if (bytes_start_with(path, PERF_KERNEL_PATH))
        path = bytes_of(PERF_KERNEL_PATH);
    struct perf_file file = {.path = builder_intern_bytes(tasks->builder, path)};
    uint32_t id = TABLE_INTERN(tasks->arena, tasks->files, &file, sizeof file.path);
    return &tasks->files.at[id];
}

/* Adds the mapping, with the symbols that the capture has for its file, or else with `fallback`,
 * which is by run-time address. */
static void add_mapping(struct perf_tasks *tasks, struct address_space *space,
                        struct mapping mapping, const struct perf_file *file,
                        struct symbol_list *fallback)
{
    struct carried_symbols carried = {file->symbols ? file->symbols : fallback,
                                      mapping.start - mapping.offset};
    if (file->symbols && file->addressing != CARRIED_BY_RUNTIME_ADDRESS)
        carried.shift =
            file->shift - (file->addressing == CARRIED_BY_MAPPING_OFFSET ? mapping.offset : 0);
    if (carried.list) {
        VEC_EXTEND(tasks->arena, tasks->carried, (size_t)mapping.module + 1);
        tasks->carried.at[mapping.module] = carried;
    }
    address_space_add(&tasks->locator, space, mapping);
}

void perf_tasks_map_kernel(struct perf_tasks *tasks, uint64_t start, uint64_t end,
                           struct bytes anchor, uint64_t anchor_address)
{
    const struct perf_file *file = perf_tasks_file(tasks, bytes_of(PERF_KERNEL_PATH));
    bool anchored = anchor.size && anchor_address;
    struct module module = {.path = file->path,
                            .build_id = file->build_id,
                            .base_symbol =
                                anchored ? builder_intern_bytes(tasks->builder, anchor) : 0,
                            .addressing = anchored ? ADDRESS_SYMBOL_OFFSET : ADDRESS_LINK_TIME,
                            .kind = MODULE_KERNEL};
    struct mapping mapping = {start, end, start - (anchored ? anchor_address : 0),
                              builder_intern_module(tasks->builder, module)};
    tasks->kernel_image = mapping;
    add_mapping(tasks, &tasks->kernel, mapping, file, &tasks->kallsyms);
}

static void map_in_kernel(struct perf_tasks *tasks, const struct file_mapping *mapped,
                          struct perf_file *file)
{
    if (bytes_start_with(mapped->path, PERF_KERNEL_PATH)) {
        file->build_id = mapped->build_id;
        perf_tasks_map_kernel(tasks, mapped->start, mapped->end,
                              bytes_from(mapped->path, strlen(PERF_KERNEL_PATH)),
                              mapped->offset ? mapped->offset : mapped->start);
        return;
    }
    struct module module = {.low = mapped->start,
                            .high = mapped->end,
                            .path = file->path,
                            .build_id = mapped->build_id,
                            .addressing = ADDRESS_TEXT_OFFSET,
                            .kind = MODULE_KERNEL};
    /* simpleperf records the distance to .text, which on arm64 follows the module's PLT. */
    uint64_t offset = file->addressing == CARRIED_BY_MAPPING_OFFSET ? file->shift : 0;
    struct mapping mapping = {mapped->start, mapped->end, offset,
                              builder_intern_module(tasks->builder, module)};
    add_mapping(tasks, &tasks->kernel, mapping, file, &tasks->kallsyms);
}

/* An MMAP or MMAP2 record. */
struct mmap_record {
    int32_t pid;
    struct file_mapping file;
    uint32_t inode_generation, protection;
    uint64_t time;
};

/* Whether the base name of `path` is `prefix`, a decimal number, anything, and `suffix`. */
static bool is_numbered_file(const char *path, const char *prefix, const char *suffix)
{
    struct bytes name = bytes_of(path_base(path));
    uint64_t number;
    return scan_literal(&name, prefix) && scan_decimal(&name, &number) &&
           bytes_contain(name, suffix);
}

static bool is_private_memory(struct bytes path)
{
    return mapping_path_is_anonymous(path) || bytes_start_with(path, "[anon") ||
           bytes_start_with(path, "[heap") || bytes_start_with(path, "[stack");
}

static bool is_shared_memory(struct bytes path)
{
    return bytes_start_with(path, "/memfd:") || bytes_start_with(path, "/SYSV");
}

/* Returns the mapping of a file whose code `file` is a copy of, or an empty one. Servers move their
 * code to huge pages at the same address. Unmapping is not recorded, so a library may instead have
 * been unloaded: it counts only if the copy consists of huge pages inside its code. */
static struct mapping find_copied_code(struct perf_tasks *tasks, const struct perf_thread *process,
                                       const struct file_mapping *file)
{
    enum { HUGE_PAGE_SIZE = 2 << 20 };
    if (file->start < process->program.end && process->program.start < file->end)
        return process->program;
    const struct mapping *old = address_space_find(&process->space, file->start);
    return old && file->end <= old->end && (file->start | file->end) % HUGE_PAGE_SIZE == 0 &&
                   tasks->builder->profile.modules.at[old->module].addressing != ADDRESS_NONE
               ? *old
               : (struct mapping){};
}

static void map_memory(struct perf_tasks *tasks, struct perf_thread *process,
                       const struct file_mapping *file)
{
    struct mapping copied_code = find_copied_code(tasks, process, file);
    struct mapping mapping = mapping_of_file(&tasks->locator, file);
    VEC_EXTEND(tasks->arena, tasks->carried, (size_t)mapping.module + 1);
    tasks->carried.at[mapping.module].memory =
        is_shared_memory(file->path) ? MEMORY_SHARED : MEMORY_ANONYMOUS;
    address_space_add(&tasks->locator, &process->space, mapping);
    address_space_add(&tasks->locator, &process->space, copied_code);
}

/* A file of generated code has a different path in each run, so all are one module in reports. */
static struct mapping create_jit_file_mapping(struct perf_tasks *tasks,
                                              const struct mmap_record *mmap,
                                              struct perf_file *file)
{
    const struct file_mapping *mapped = &mmap->file;
    struct mapping mapping = {mapped->start, mapped->end, mapped->start};
    struct module module = {.path = file->path,
                            .name = builder_intern_string(tasks->builder, JIT_MODULE_NAME)};
    if (mmap->protection & SIMPLEPERF_PROT_JIT) {
        file->addressing = CARRIED_BY_RUNTIME_ADDRESS;
    } else {
        mapping.offset = mapped->offset;
        module.addressing = ADDRESS_FILE_OFFSET;
        module.build_id = mapped->build_id ? mapped->build_id : file->build_id;
        module.inode = module.build_id ? 0 : mapped->inode;
    }
    mapping.module = builder_intern_module(tasks->builder, module);
    return mapping;
}

static struct mapping create_file_mapping(struct perf_tasks *tasks, const struct mmap_record *mmap,
                                          const struct perf_file *file)
{
    struct file_mapping mapped = mmap->file;
    if (mapped.inode)
        return file_versions_map(&tasks->file_versions, &tasks->locator, mapped,
                                 mmap->inode_generation, file->build_id);
    mapped.build_id = mapped.build_id ? mapped.build_id : file->build_id;
    return mapping_of_file(&tasks->locator, &mapped);
}

static void map_in_process(struct perf_tasks *tasks, const struct mmap_record *mmap,
                           struct perf_file file)
{
    const struct file_mapping *mapped = &mmap->file;
    const char *path = builder_get_text(tasks->builder, file.path);
    struct address_space *space = perf_tasks_get_space(tasks, mmap->pid);
    struct perf_thread *process = perf_tasks_thread(tasks, mmap->pid);
    struct mapping mapping = {mapped->start, mapped->end, mapped->offset};
    /* `perf inject --jit` writes a jitted-PID-INDEX.so for each function. */
    if ((mmap->protection & SIMPLEPERF_PROT_JIT) || is_numbered_file(path, "jitted-", ".so")) {
        mapping = create_jit_file_mapping(tasks, mmap, &file);
    } else if (file.is_bytecode) {
        mapping.module = builder_intern_module(tasks->builder, (struct module){.path = file.path});
    } else if (is_numbered_file(path, "jit-", ".dump")) {
        perf_jit_add_dump(&tasks->jit, space, path, mmap->time);
        return;
    } else if (is_private_memory(mapped->path) ||
               (is_shared_memory(mapped->path) && !file.symbols && !file.build_id)) {
        map_memory(tasks, process, mapped);
        return;
    } else {
        mapping = create_file_mapping(tasks, mmap, &file);
        if (strcmp(builder_get_text(tasks->builder, file.path), "[vdso]") == 0) {
            tasks->vdso = mapping;
            tasks->has_32_bit_vdso |= mapping.start <= UINT32_MAX;
        }
        bool replaces_program =
            mapping.start < process->program.end && process->program.start < mapping.end;
        if (replaces_program || (!process->program.end && *path == '/'))
            process->program = mapping;
    }
    add_mapping(tasks, space, mapping, &file, nullptr);
}

/* The fields that MMAP2 adds before the path. */
static void read_mmap2_fields(struct perf_tasks *tasks, const struct perf_record *record,
                              struct cursor *in, struct mmap_record *mmap)
{
    struct bytes identity = cursor_bytes(in, 24, "file identity");
    if (in->failed)
        return;
    if (record->misc & MISC_HAS_BUILD_ID) {
        mmap->file.build_id = builder_intern_hex(
            tasks->builder, bytes_slice(identity, 4, MIN(identity.start[0], BUILD_ID_MAX)));
    } else {
        mmap->file.inode = load_uint(identity.start + 8, 8, in->big_endian);
        mmap->inode_generation = (uint32_t)load_uint(identity.start + 16, 8, in->big_endian);
    }
    /* Before Linux 3.16 the path follows at once. No protection starts with such a byte. */
    struct bytes rest = bytes_from(in->data, in->offset);
    if (bytes_start_with(rest, "/") || bytes_start_with(rest, "["))
        return;
    mmap->protection = cursor_u32(in, "protection");
    cursor_u32(in, "flags");
}

static void apply_mmap(struct perf_tasks *tasks, const struct perf_record *record,
                       struct cursor *in, uint64_t time)
{
    struct mmap_record mmap = {.pid = (int32_t)cursor_u32(in, "pid"), .time = time};
    struct file_mapping *mapped = &mmap.file;
    cursor_u32(in, "tid");
    mapped->start = cursor_uint(in, 8, "start");
    uint64_t length = cursor_uint(in, 8, "length");
    mapped->end = mapped->start + MIN(length, UINT64_MAX - mapped->start);
    mapped->offset = cursor_uint(in, 8, "offset");
    if (record->type == PERF_RECORD_MMAP2)
        read_mmap2_fields(tasks, record, in, &mmap);
    mapped->path = bytes_until_nul(cursor_bytes(in, cursor_left(in), "path"));
    if (in->failed)
        return;
    struct perf_file *file = perf_tasks_file(tasks, mapped->path);
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (mode == PERF_RECORD_MISC_KERNEL) {
        mapped->build_id = mapped->build_id ? mapped->build_id : file->build_id;
        map_in_kernel(tasks, mapped, file);
    } else if (mode <= PERF_RECORD_MISC_USER &&
               (!(record->misc & MISC_DATA_MAPPING) || file->symbols ||
                (mmap.protection & SIMPLEPERF_PROT_JIT))) {
        map_in_process(tasks, &mmap, *file);
    }
}

static void start_process(struct perf_tasks *tasks, int32_t pid, struct address_space space,
                          struct mapping program, uint64_t time)
{
    struct perf_thread *process = perf_tasks_thread(tasks, pid);
    process->space = space;
    process->space_before_exec = (struct address_space){};
    process->program = program;
    process->process_name = 0;
    process->is_forked = false;
    perf_jit_start_process(&tasks->jit, &process->space, pid, time);
}

static void apply_comm(struct perf_tasks *tasks, const struct perf_record *record,
                       struct cursor *in, uint64_t time)
{
    int32_t pid = (int32_t)cursor_u32(in, "pid"), tid = (int32_t)cursor_u32(in, "tid");
    if (in->failed)
        return;
    const string_id name =
        builder_intern_bytes(tasks->builder, cursor_bytes(in, cursor_left(in), "name"));
    struct perf_thread *thread = perf_tasks_thread(tasks, tid);
    thread->name = name;
    if (!(record->misc & MISC_EXEC)) {
        /* The name of a forked child is that of its parent until it sets its own. */
        if (tid == pid && thread->is_forked && thread->process_name)
            *map_slot(tasks->arena, &tasks->final_names,
                      pair_key((uint32_t)pid, thread->process_name)) = name;
        return;
    }
    struct address_space old_space = address_space_copy(&perf_tasks_thread(tasks, pid)->space);
    start_process(tasks, pid, (struct address_space){}, (struct mapping){}, time);
    struct perf_thread *process = perf_tasks_thread(tasks, pid);
    process->space_before_exec = old_space;
    process->process_name = name;
}

static void apply_fork(struct perf_tasks *tasks, const struct perf_record *record,
                       struct cursor *in, uint64_t time)
{
    int32_t pid = (int32_t)cursor_u32(in, "pid"), parent_pid = (int32_t)cursor_u32(in, "ppid");
    int32_t tid = (int32_t)cursor_u32(in, "tid"), parent_tid = (int32_t)cursor_u32(in, "ptid");
    if (in->failed)
        return;
    string_id name = perf_tasks_thread(tasks, parent_tid)->name;
    perf_tasks_thread(tasks, tid)->name = name;
    if (pid == parent_pid)
        return;
    if (record->misc & MISC_EXEC) {
        /* The recorder sets this flag on a process that already ran, and lists its mappings. */
        start_process(tasks, pid, (struct address_space){}, (struct mapping){}, 0);
    } else {
        struct address_space *space = perf_tasks_get_space(tasks, parent_pid);
        if (tasks->jit.has_timed_dumps)
            perf_jit_advance(&tasks->jit, space, time);
        struct address_space copy = address_space_copy(space);
        start_process(tasks, pid, copy, perf_tasks_thread(tasks, parent_pid)->program, time);
        perf_tasks_thread(tasks, pid)->is_forked = true;
    }
}

static void apply_exit(struct perf_tasks *tasks, struct cursor *in, uint64_t time)
{
    int32_t pid = (int32_t)cursor_u32(in, "pid");
    cursor_u32(in, "ppid");
    int32_t tid = (int32_t)cursor_u32(in, "tid");
    if (!in->failed)
        perf_jit_end_thread(&tasks->jit, &perf_tasks_thread(tasks, pid)->space, tid, time);
}

static void apply_ksymbol(struct perf_tasks *tasks, struct cursor *in)
{
    enum { TYPE_BPF = 1, FLAG_UNREGISTER = 1 };
    uint64_t address = cursor_uint(in, 8, "address"), size = cursor_u32(in, "size");
    uint64_t type = cursor_uint(in, 2, "symbol type"), flags = cursor_uint(in, 2, "flags");
    struct bytes name = bytes_until_nul(cursor_bytes(in, cursor_left(in), "name"));
    if (in->failed)
        return;
    name.start = (const uint8_t *)arena_copy(tasks->arena, name.start, name.size);
    code_ranges_add(&tasks->locator, type == TYPE_BPF ? &tasks->bpf_programs : &tasks->trampolines,
                    address, size, flags & FLAG_UNREGISTER ? bytes_of("") : name);
    address_space_invalidate(&tasks->locator, &tasks->kernel);
}

bool perf_tasks_apply(struct perf_tasks *tasks, const struct perf_events *events,
                      const struct perf_record *record)
{
    struct cursor in = {.data = record->body, .big_endian = events->big_endian};
    uint64_t time = perf_record_time(events, record);
    if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
        apply_mmap(tasks, record, &in, time);
    else if (record->type == PERF_RECORD_COMM)
        apply_comm(tasks, record, &in, time);
    else if (record->type == PERF_RECORD_FORK)
        apply_fork(tasks, record, &in, time);
    else if (record->type == PERF_RECORD_EXIT)
        apply_exit(tasks, &in, time);
    else if (record->type == PERF_RECORD_KSYMBOL)
        apply_ksymbol(tasks, &in);
    return !in.failed;
}

static void apply_final_names(struct perf_tasks *tasks)
{
    struct profile *profile = &tasks->builder->profile;
    for (uint32_t id = tasks->first_context; id < profile->contexts.count; id++) {
        struct context *context = VEC_MUTABLE(profile->contexts) + id;
        string_id name =
            map_get(&tasks->final_names, pair_key((uint32_t)context->pid, context->process));
        if (name != NONE)
            context->process = name;
    }
}

void perf_tasks_finish(struct perf_tasks *tasks)
{
    apply_final_names(tasks);
    perf_jit_finish(&tasks->jit);
    file_versions_finish(&tasks->file_versions, tasks->builder);
}

uint32_t perf_tasks_context(struct perf_tasks *tasks, int32_t pid, int32_t tid, int32_t cpu)
{
    struct perf_thread *main_thread = perf_tasks_thread(tasks, pid);
    if (!main_thread->process_name)
        main_thread->process_name = main_thread->name;
    const string_id process = main_thread->process_name;
    struct perf_thread *thread = perf_tasks_thread(tasks, tid);
    const struct context *last =
        thread->context == NONE ? nullptr : &tasks->builder->profile.contexts.at[thread->context];
    if (!last || last->cpu != cpu || last->pid != pid || last->process != process ||
        last->thread != thread->name)
        thread->context = builder_intern_context(
            tasks->builder, (struct context){pid, tid, cpu, process, thread->name});
    return thread->context;
}
