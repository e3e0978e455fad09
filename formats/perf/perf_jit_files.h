/* Finding the perf-PID.map and jit-PID.dump of a process, and verifying that it wrote them. */
#pragma once

#include "file.h"

/* Where and when a capture was recorded. */
struct recording_origin {
    const char *directory;       /* of the capture; nullptr if its format has no JIT files */
    struct bytes host;           /* empty if unknown */
    struct bytes kernel_release; /* likewise */
    int64_t mtime_ns;            /* of the capture */
    uint64_t size;               /* likewise, in bytes */
    bool has_monotonic_clock;
    bool has_clock_offset;
    int64_t clock_offset_ns; /* Unix time minus the time of a record */
    uint64_t last_time;      /* of any record so far */
};

/* In the time of the records. Each is 0 if it is outside the recording. */
struct process_lifetime {
    uint64_t start_time, exit_time;
};

struct jit_file {
    const char *path; /* nullptr if there is no such file */
    int64_t mtime_ns;
    /* It is where the runtime writes it, so another process with the same id may have replaced it.
     * The user vouches for a copy. */
    bool is_original;
};

/* Prefers a copy in the capture's directory to the file at `runtime_path`. */
struct jit_file jit_file_find(struct arena *arena, const struct recording_origin *origin,
                              const char *runtime_path);

/* The same for the map of `pid`, which may be in the /tmp of a running container. */
struct jit_file jit_file_find_map(struct arena *arena, const struct recording_origin *origin,
                                  int32_t pid);

/* Returns why process `pid` cannot have written `file`, or nullptr. Call it after the last record.
 * `matches_address_layout` means that the file names most of the process's sampled JIT addresses,
 * and that they are randomized, so that another process's file would name none. */
const char *jit_file_check_writer(struct arena *arena, const struct recording_origin *origin,
                                  const struct jit_file *file, int32_t pid,
                                  struct process_lifetime lifetime, bool matches_address_layout);
