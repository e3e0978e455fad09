/* A capture format: one reader, one descriptor, and one row in format_table.c. */
#pragma once

#include "file.h"
#include "run_builder.h"
#include "unwinder.h"

/* The user's options that affect reading. The builder's load plan says what to retain. */
struct read_options {
    const char *maps_path;     /* a saved /proc/PID/maps, or nullptr */
    enum addressing offsets;   /* for a format that does not record its own; else ADDRESS_NONE */
    const char *time_column;   /* of a counter log, or nullptr */
    int64_t counter_offset_ns; /* added to the times of a counter log */
    bool has_several_binaries; /* among the inputs, perhaps each beside its own captures */
    unsigned jobs;             /* the number of threads that one reader may use */
    const struct unwinder *unwinder; /* for stack copies; may be nullptr */
    /* May be nullptr. Its first call selects the binaries of all modules of `partial`. */
    struct function_bounds (*find_function_bounds)(void *context, const struct profile *partial,
                                                   uint32_t module, struct arena *arena);
    void *context;
};

struct capture {
    const char *path;
    struct bytes data; /* decompressed; empty for a directory */
    struct file *file; /* for file_release() */
    const struct read_options *options;
};

struct format {
    const char *name;
    /* Each examines contents, never the name. A format has either or both. */
    bool (*detect)(struct bytes data);
    bool (*detect_directory)(const char *path);
    /* Required with `detect_directory`: whether a file under a capture's directory belongs to the
     * capture. `relative_path` starts at that directory. */
    bool (*is_member)(const char *relative_path);
    /* For a format whose `detect` also accepts unrelated files: whether there is reliable evidence.
     * It is required of a file that was found in a directory, and not named by the user. */
    bool (*confirm_detection)(const char *path, struct bytes data);
    /* For a format that can hold the sum of other captures: whether the file that starts with
     * `head` is known to be one, and the conventional name of such a file. `detect` must then also
     * accept a `head`. */
    bool (*is_sum)(struct bytes head);
    const char *sum_file_name;
    /* Required with `is_sum`: a hash that is linear in the counts, so that the fingerprint of a sum
     * is the sum of its terms' fingerprints, modulo 2^64. Corrupt data is an error. */
    pk_error *(*fingerprint_counts)(struct bytes data, uint64_t *fingerprint);
    /* Whether `read` sets the file, line or address of a function. */
    bool has_function_definitions;
    /* Adds one capture to the builder's current run. Corruption that leaves usable data is a
     * diagnostic, not an error. The caller prefixes any message with the path. */
    pk_error *(*read)(const struct capture *capture, struct profile_builder *builder);
};
