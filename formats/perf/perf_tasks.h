/* The processes, threads and mappings of a machine, as perf records change them. */
#pragma once

#include "address_space.h"
#include "perf_event.h"
#include "perf_file_versions.h"
#include "perf_jit.h"
#include "symbol_list.h"

struct perf_thread {
    int32_t tid;
    /* Not part of the key. */
    string_id name;
    struct address_space space; /* of the process whose pid is `tid` */
    struct mapping program;     /* likewise: its first mapping of a file; empty if there is none */
    string_id process_name;     /* likewise: the name in its contexts; 0 until it is fixed */
    bool is_forked;             /* likewise: it has not called exec since its fork */
    uint32_t context;           /* of its last sample, or NONE */
    struct address_space space_before_exec; /* empty once a sample shows the new program */
};

/* Where a file's own symbols are looked up. */
enum carried_addressing {
    CARRIED_BY_RUNTIME_ADDRESS,
    CARRIED_BY_FILE_OFFSET,    /* plus `shift` */
    CARRIED_BY_MAPPING_OFFSET, /* plus `shift` */
};

/* What a capture says of a file, apart from where it is mapped. */
struct perf_file {
    string_id path;
    /* Not part of the key. */
    string_id build_id;
    struct symbol_list *symbols; /* or nullptr */
    enum carried_addressing addressing;
    uint64_t shift;
    bool is_bytecode;
};

struct carried_symbols {
    struct symbol_list *list;
    uint64_t shift; /* from an address in the module to one in the list */
    enum {
        MEMORY_FILE,
        MEMORY_ANONYMOUS,
        MEMORY_SHARED
    } memory; /* a JIT compiler uses the last two */
};

/* It must not be moved. */
struct perf_tasks {
    struct arena *arena;
    struct profile_builder *builder;
    struct locator locator;
    TABLE(struct perf_thread) threads;
    uint32_t recent[256]; /* the thread that was last found, by the low bits of its tid */
    TABLE(struct perf_file) files;
    VEC(struct carried_symbols) carried; /* by module */
    struct address_space kernel;
    struct mapping kernel_image; /* empty if the capture does not map it */
    struct mapping vdso;         /* the last one of any process, or empty */
    bool has_32_bit_vdso;
    struct symbol_list kallsyms;
    struct code_ranges bpf_programs, trampolines; /* from KSYMBOL records */
    struct perf_jit jit;
    struct file_versions file_versions;
    uint32_t first_context; /* of this run */
    number_map final_names; /* of renamed processes, by pid and `process_name` */
};

#define PERF_KERNEL_PATH "[kernel.kallsyms]"

void perf_tasks_init(struct perf_tasks *tasks, struct arena *arena,
                     struct profile_builder *builder);

struct perf_thread *perf_tasks_find_thread(struct perf_tasks *tasks, int32_t tid);

/* Each of these adds the record if need be. It lasts until the next call. */
static inline struct perf_thread *perf_tasks_thread(struct perf_tasks *tasks, int32_t tid)
{
    uint32_t id = tasks->recent[(uint32_t)tid % ARRAY_SIZE(tasks->recent)];
    return id < tasks->threads.count && tasks->threads.at[id].tid == tid
               ? &tasks->threads.at[id]
               : perf_tasks_find_thread(tasks, tid);
}

/* The address space of process `pid`. */
static inline struct address_space *perf_tasks_get_space(struct perf_tasks *tasks, int32_t pid)
{
    struct address_space *space = &perf_tasks_thread(tasks, pid)->space;
    if (!space->process)
        perf_jit_start_process(&tasks->jit, space, pid, 0);
    return space;
}

struct perf_file *perf_tasks_file(struct perf_tasks *tasks, struct bytes path);

/* Maps the kernel at `start`, where its symbol `anchor` lies at `anchor_address`. With no anchor,
 * it is taken to have run where it was linked. */
void perf_tasks_map_kernel(struct perf_tasks *tasks, uint64_t start, uint64_t end,
                           struct bytes anchor, uint64_t anchor_address);

/* Applies an MMAP, MMAP2, COMM, FORK, EXIT or KSYMBOL record. Returns false if it is too short. */
bool perf_tasks_apply(struct perf_tasks *tasks, const struct perf_events *events,
                      const struct perf_record *record);

/* After the last sample: corrects the modules and process names by what the later records showed.
 */
void perf_tasks_finish(struct perf_tasks *tasks);

/* The context of a sample, with the name that its thread has now. Renaming a main thread does
 * not split its process. */
uint32_t perf_tasks_context(struct perf_tasks *tasks, int32_t pid, int32_t tid, int32_t cpu);
