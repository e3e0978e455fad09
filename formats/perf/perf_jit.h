/* The code that JIT compilers generated in the processes of a capture. */
#pragma once

#include "code_ranges.h"
#include "perf_jit_files.h"

/* Zero-initialize it, and set `locator` and `origin`. An address space's `process` is an index of
 * `processes` plus 1. */
struct perf_jit {
    struct locator *locator;
    struct recording_origin origin;
    unsigned machine; /* an ELF e_machine; 0 if unknown */
    VEC(struct jit_process) processes;
    VEC(struct jit_source *) sources;
    number_map latest_maps;  /* from a pid to the source that last read its map file */
    number_map carried_maps; /* from a pid to a source */
    bool has_timed_dumps;
};

/* Makes `space` that of a new process, or of a new program after exec. A `space` that was copied on
 * fork inherits its parent's code. `start_time` is 0 if it precedes the recording. */
void perf_jit_start_process(struct perf_jit *jit, struct address_space *space, int32_t pid,
                            uint64_t start_time);

/* A process ends with the last thread that exits with or after its main thread. */
void perf_jit_end_thread(struct perf_jit *jit, const struct address_space *space, int32_t tid,
                         uint64_t time);

/* Returns the ranges, for the caller to fill, of a map that the capture itself contains. */
struct code_ranges *perf_jit_add_carried_map(struct perf_jit *jit, int32_t pid, struct bytes path);

/* Reads the dump that the process announced at `time` by mapping `path`. */
void perf_jit_add_dump(struct perf_jit *jit, struct address_space *space, const char *path,
                       uint64_t time);

/* Applies the events of the process's dump up to `time`. */
void perf_jit_advance(struct perf_jit *jit, struct address_space *space, uint64_t time);

/* Returns the location of `address` in generated code, or NONE. If `is_anonymous`, an address that
 * no function contains also has one, provided that the process has a map or a dump. */
uint32_t perf_jit_locate(struct perf_jit *jit, const struct address_space *space, uint64_t address,
                         enum location_kind kind, bool is_anonymous);

/* After the last record: removes the names from files that prove to be another process's, and
 * records the rejection reasons in the modules. */
void perf_jit_finish(struct perf_jit *jit);
