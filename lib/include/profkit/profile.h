/* Opening captures. A list is an array that ends with NULL, or is itself NULL. Options structures
 * are meant to be zero-initialized: zero is always the default. */
#ifndef PROFKIT_PROFILE_H
#define PROFKIT_PROFILE_H

#include <profkit/error.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/** Any number of threads may query one profile at once, and each query gives what it would give
 *  alone. Separate profiles share nothing. */
typedef struct pk_profile pk_profile;

/** How the library tells its caller things. It calls these only on the thread of the call that
 *  they concern, so threads that share a profile can be in `warning` at the same time. */
typedef struct pk_listener {
    /** Something that is missing or doubtful, and what to do about it. */
    void (*warning)(void *context, const char *message);
    /** How many of the input files have been read. */
    void (*progress)(void *context, size_t done, size_t total);
    void *context;
} pk_listener;

/** What a profile keeps beyond the totals of all its runs. Each costs memory. A query that needs
 *  one that is absent fails with PK_ERROR_USAGE. */
enum {
    PK_KEEP_RUNS = 1,     /* each run's own costs: for spread, outliers and comparisons */
    PK_KEEP_TIMES = 2,    /* the time of each sample */
    PK_KEEP_COUNTERS = 4, /* counters and markers */
    PK_KEEP_CALLS = 8     /* each run's own call counts too */
};

/** What an OProfile session's addresses count from. The default works it out. */
typedef enum pk_offsets { PK_OFFSETS_AUTO, PK_OFFSETS_FILE, PK_OFFSETS_SEGMENT } pk_offsets;

/** C++, Rust and Fortran names are always demangled. Ada's and D's can be valid C names, so they
 *  are demangled only on request. */
typedef enum pk_demangling { PK_DEMANGLE_AUTO, PK_DEMANGLE_GNAT, PK_DEMANGLE_DLANG } pk_demangling;

/** The steps that can take long, and the unit in which each reports its progress. */
typedef enum pk_step {
    PK_STEP_NONE,    /* the outermost step has ended */
    PK_STEP_READ,    /* bytes of the capture that is being read; some are read in two passes */
    PK_STEP_SYMBOLS, /* binaries */
    PK_STEP_IMPORT,  /* runs */
} pk_step;

typedef struct pk_open_options {
    const char *const *symbols; /* binaries, APKs, and folders to search at any depth */
    const char *const *sources; /* folders where the source files are now */
    const char *maps;           /* a saved /proc/PID/maps, for a capture that lacks its own */
    bool has_load_address;
    uint64_t load_address; /* where a relocated image ran */
    bool trust_symbols;    /* use a binary even if it does not fit */
    double rate_hz;        /* replaces the sampling rate of every run */
    pk_offsets offsets;
    const char *time_column;       /* of CSV counter logs; NULL finds it by its name */
    double counter_offset_seconds; /* added to their times */

    const char *const
        *where; /* KEY=VALUE or KEY!=VALUE; several values of a key mean any of them */
    bool has_time_range;
    double from_seconds, to_seconds; /* only this part of each run */

    /* If the profile will serve only reports that this query covers, saying so makes some captures
     * much faster to read. A later query fails with PK_ERROR_USAGE if it needs threads (grouping by
     * process, thread or CPU; `thread`) or addresses (grouping by line, file or address; `inlines`,
     * `focus`, `exclude`, `hide`) and this one does not. Annotated source and the module list need
     * addresses, and the HTML report needs both. */
    const struct pk_query *only_query;
    /* The same if it will serve only reports on the counters of all threads. Any query on samples
     * then fails with PK_ERROR_USAGE. */
    bool only_counters;
    /* The file that a report will go to. A folder does not stand for it, and it must be no input.
     */
    const char *output;
    bool keep_going; /* skip, with a warning, an input that cannot be read */
    unsigned keep;   /* PK_KEEP_ flags */
    unsigned jobs;   /* threads; 0 is one per processor */
    pk_listener listener;
    const char *const *runs; /* decimal run_id values: only these runs of a store */
    /* With `only_query`: the profile will serve only flat profiles, runs and comparisons. A store
     * then reads its costs per function, and no stacks. */
    bool only_function_costs;
    double lock_timeout_seconds; /* how long to wait for a locked store; 0 is 600 */
    pk_demangling demangling;
    /* Also query the servers in $DEBUGINFOD_URLS. Nothing else in the library uses the network. */
    bool debuginfod;
    /* Called with the listener's context, on the thread that opened the profile, while a file for
     * `name` downloads. `total_bytes` is 0 if unknown. A NULL `name` ends the download. */
    void (*download_progress)(void *context, const char *name, uint64_t done_bytes,
                              uint64_t total_bytes);
    /* For pk_import(): also store the source text and instructions of the sampled functions. */
    bool embed;
    /* The objdump program, as a path or a name on $PATH, for functions that capstone cannot decode.
     * It is run without a shell. With NULL no process is started, and they are listed as bytes. */
    const char *objdump;
    /* Called with the listener's context when a step begins, advances or ends. `total` is 0 if it
     * is unknown. The first query that needs symbols or lines has a step too, reported on its
     * thread. The callback must not call the library. */
    void (*step_progress)(void *context, pk_step step, uint64_t done, uint64_t total);
} pk_open_options;

/** Read and merge `inputs`: captures, stores, binaries, folders, "-" and "@FILE", in any order and
 *  recognized by content. With no capture among them, ./gmon.out is read.
 *  On success the caller releases `*out` with pk_profile_destroy(); otherwise it is untouched.
 *  `options` may be NULL. Of it, only the listener's context must outlive the call. */
PK_API PK_MUST_USE pk_error *pk_profile_open(const char *const *inputs,
                                             const pk_open_options *options, pk_profile **out);

/** Accepts NULL. No other thread may be using `profile`, and its results must be destroyed first.
 */
PK_API void pk_profile_destroy(pk_profile *profile);

/** Such as "1.0.0". */
PK_API const char *pk_version(void);

/** Write `prefix`, `message` and a newline, showing the message's control characters as text. */
PK_API void pk_print_message(FILE *stream, const char *prefix, const char *message);

/** Whether a terminal can be sent this code point of an input's text. False for control characters
 *  and for the marks that reorder text. */
PK_API bool pk_is_printable(uint32_t code_point);

#endif
