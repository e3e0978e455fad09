/* The records of a profile. They refer to each other by 32-bit index, and to text by string_id. */
#pragma once

#include "count_signature.h"
#include "sample_log.h"

static constexpr int64_t NO_TIME = INT64_MIN;

/* How the inclusive cost of a run's functions is computed. */
enum inclusive_method {
    INCLUSIVE_NONE,      /* no callers were recorded */
    INCLUSIVE_STACKS,    /* exactly, from call stacks */
    INCLUSIVE_ARC_COSTS, /* from arcs that have a measured cost */
    INCLUSIVE_ESTIMATE,  /* from arcs that have call counts */
    INCLUSIVE_METHOD_COUNT,
};

/* Runs are added up before analysis only if they have the same class: the same inclusive_method,
 * and either all or none of them counted calls. */
enum { RUN_CLASS_COUNT = 2 * INCLUSIVE_METHOD_COUNT };

enum run_flags {
    RUN_HAS_VALUES = 1 << 0, /* sample values, arc values or call counts */
    RUN_COUNTS_CALLS = 1 << 1,
    RUN_HAS_THREADS = 1 << 2,
    RUN_DERIVED_FLAGS = RUN_HAS_VALUES | RUN_COUNTS_CALLS | RUN_HAS_THREADS, /* from its values */
    RUN_LACKS_TIMESTAMPS = 1 << 3, /* set only under a load plan with a time range */
    RUN_IS_SUM = 1 << 4,           /* the capture is the sum of other captures */
    RUN_HAS_STACK_COPIES = 1 << 5, /* they are unwound only while the capture is read */
    RUN_IS_RESOLVED_LATE = 1 << 6, /* a module gained a binary, symbols or lines after its import */
    RUN_HAS_CPUS = 1 << 7,         /* a sample has a CPU number; only with DIMENSION_THREADS */
};

/* The `from_ns` of a run for which it was not recorded. */
static constexpr int64_t RUN_POSSIBLY_PARTIAL = INT64_MIN + 1;

/* One capture. */
struct run {
    string_id path;      /* as the user named it */
    string_id real_path; /* absolute, or "" for a stream; only with DIMENSION_RUN_IDENTITY */
    string_id format;
    string_id writer; /* the program that wrote it, as far as the file identifies it */
    uint64_t content_hash, device, inode; /* only with DIMENSION_RUN_IDENTITY */
    int64_t store_id;                     /* its run_id in the store that it was read from, or -1 */
    int64_t from_ns, to_ns; /* the part of the capture that it has; the limits of int64_t for all */
    int64_t mtime_ns;       /* of the file */
    int64_t start_ns;       /* Unix time; 0 if unknown */
    int64_t duration_ns;    /* 0 if unknown */
    int64_t period_ns;      /* the sampling period; 0 if unknown or variable */
    uint32_t default_metric; /* NONE if it measures no code */
    enum inclusive_method inclusive_method;
    unsigned flags; /* enum run_flags */
    struct count_signature
        count_signature; /* only of a capture of a process that may have forked */
};

static inline unsigned run_get_class(const struct run *run)
{
    return 2 * run->inclusive_method + !!(run->flags & RUN_COUNTS_CALLS);
}

/* The set of the classes that have `method`, with a bit for each. */
static inline unsigned get_method_classes(enum inclusive_method method)
{
    return 3U << 2 * method;
}

/* Whether `run` has values, and its class is in the set that `run_classes` points to. */
static inline bool run_is_in_classes(const struct run *run, const void *run_classes)
{
    return (run->flags & RUN_HAS_VALUES) &&
           (*(const unsigned *)run_classes >> run_get_class(run) & 1);
}

/* Whether `run` is in the set that `run_classes` points to, and identifies no thread. */
static inline bool run_lacks_threads(const struct run *run, const void *run_classes)
{
    return run_is_in_classes(run, run_classes) && !(run->flags & RUN_HAS_THREADS);
}

/* A label that the user assigned to a run, or an item of the capture's own metadata. */
struct run_attribute {
    uint32_t run;
    string_id key, value;
};

/* Records that a run mapped or profiled a module. */
struct run_module {
    uint32_t run, module;
};

/* A value that one run added to one row of a column. */
struct entry {
    int64_t value;
    uint32_t run, row;
};

/* Values by row. Rows past `count` are 0. */
typedef VEC(const int64_t) value_vec;

/* A value for each sample, or for each arc. */
struct column {
    value_vec totals; /* over all runs */
    /* RUN_CLASS_COUNT vectors that add up to `totals`; nullptr if all runs have one class. */
    const value_vec *class_totals;
    /* In run order; a run may repeat a row. Only with DIMENSION_RUN_SAMPLES or _ARCS. */
    VEC(const struct entry) entries;
    value_vec times; /* by entry, in ns from its run's start; entries past `count` have NO_TIME */
    /* With DIMENSION_SAMPLE_LOGS, in run order: each value of the runs that have times. Their
     * entries are then sums by row. */
    VEC(const struct sample_log) logs;
};

static inline int64_t column_get_total(const struct column *column, uint32_t row)
{
    return row < column->totals.count ? column->totals.at[row] : 0;
}

static inline int64_t column_get_time(const struct column *column, uint32_t entry)
{
    return entry < column->times.count ? column->times.at[entry] : NO_TIME;
}

struct metric {
    string_id name, unit;
    string_id alias;      /* another name that --metric accepts, such as the event's */
    string_id counted_by; /* the name of the metric that has its sample counts; 0 if it is exact */
    struct column samples, arcs;
    /* By sample, without entries: the cost of the callees of its function. Only for runs that were
     * read from a store without DIMENSION_CALLERS, which have a sample for each function. */
    struct column callee_costs;
};

/* What the addresses of a module's locations are relative to. */
enum addressing {
    ADDRESS_NONE,        /* no file contains this code, so they cannot be symbolized */
    ADDRESS_FILE_OFFSET, /* offsets in the file at `path`, which may be an APK */
    ADDRESS_LINK_TIME,   /* the addresses of the binary's symbol table */
    /* Link-time or runtime addresses in [low, high) of a binary that the capture does not name.
     * Matching determines both the binary and its load bias. */
    ADDRESS_RANGE,
    ADDRESS_TEXT_OFFSET,   /* offsets from the start of section .text */
    ADDRESS_SYMBOL_OFFSET, /* offsets from `base_symbol` */
    /* File offsets, or offsets from the first page of the code segment: matching determines it. */
    ADDRESS_FILE_OR_SEGMENT_OFFSET,
    ADDRESS_SEGMENT_OFFSET, /* offsets from the first page of the code segment */
};

enum module_kind { MODULE_USER, MODULE_KERNEL, MODULE_IDLE };

enum module_flags {
    MODULE_HAS_SYMBOLS = 1 << 0, /* a full symbol table, not only the dynamic one */
    MODULE_HAS_LINES = 1 << 1,
    MODULE_IS_MAIN = 1 << 2,           /* the program, not a library */
    MODULE_PROFILED_ITSELF = 1 << 3,   /* by monstartup(), as a program linked with -pg does */
    MODULE_LACKS_COMMON_FILE = 1 << 4, /* its DWARF refers to a dwz file that was not found */
    MODULE_LACKS_SPLIT_UNITS = 1 << 5, /* or to .dwo files */
    /* Its path named several files in one run, and only its inode identifies this one. */
    MODULE_SHARES_PATH = 1 << 6,
    /* For ADDRESS_RANGE: a debug probe sampled it, so it may have several images, and other code.
     */
    MODULE_IS_ADDRESS_SPACE = 1 << 7,
};

/* Code as a capture recorded it. One library may be several modules (two mappings, two builds);
 * reports join them by `name`. Fields that the capture lacks are 0. */
struct module {
    uint64_t low, high; /* the address range that was mapped or profiled */
    int64_t mtime;      /* of the file on the target, in seconds */
    uint64_t inode;
    string_id path;
    string_id build_id; /* lower-case hex */
    /* For ADDRESS_RANGE: the directory of the captures, if it distinguishes two programs. */
    string_id base_symbol;
    uint32_t addressing, kind;
    uint32_t word_size, big_endian; /* `big_endian` is valid only with a word size */
    string_id name;                 /* by default the base name of `path`: see module_names.h */
    uint32_t flags;                 /* enum module_flags */

    /* Set once a binary has been selected. */
    string_id binary_id; /* its build id, or a hash */
    string_id file;      /* its path */
    string_id machine;   /* its architecture */
    string_id rejected;  /* a line "path: reason" for each candidate that was rejected */
    uint64_t bias;       /* recorded address minus link-time address, if that is constant */
};

/* The addresses of a module at which a function starts or ends, in ascending order. */
struct function_bounds {
    const uint64_t *at;
    uint32_t count;
};

enum linkage {
    LINKAGE_UNKNOWN, /* the capture names the function, but not its linkage */
    LINKAGE_GLOBAL,
    LINKAGE_STATIC,
    LINKAGE_NO_SYMBOL, /* represents all unresolved code of a module: [libfoo.so] */
};

/* Identified by its first four fields and never by address, so that two builds merge. */
struct function {
    string_id module;  /* the module's name */
    string_id name;    /* mangled, if the mangled name is known */
    string_id scope;   /* the base name of its source file, unless it is known to be global */
    uint32_t instance; /* distinguishes functions of one binary that agree in the fields above */
    uint32_t linkage;
    string_id file; /* of its first line, if lines were resolved */
    uint32_t line;
    uint32_t declaration_line; /* DW_AT_decl_line, which may precede `line`; 0 if unknown */
    uint64_t address;          /* the link-time address of its entry; 0 if unknown */
    string_id build;           /* with DIMENSION_BUILDS, it is part of the identity too; else 0 */
};

enum location_kind {
    LOCATION_CODE,   /* within an instruction; with a span, a histogram bin */
    LOCATION_RETURN, /* a return address minus 1, which is within the call instruction */
    LOCATION_CALLEE, /* a function's entry, or the return address of its profiling hook */
    /* A return address that was rounded down by less than `span` bytes. */
    LOCATION_NEAR_RETURN,
    /* A link register minus 1. It is stale, and pruned, if it is in the function that it called. */
    LOCATION_LINK_REGISTER,
    /* A return address minus 1 that nearly all stacks have directly above their leaf. It is pruned
     * if it is in a signal handler, or is unresolved in a module that may contain one. */
    LOCATION_MAYBE_HANDLER,
};

/* The records below are their own hash keys, compared as bytes, so they must have no padding. */
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"

/* A source line of a function, and the chain of lines that it was inlined into. */
struct frame {
    uint32_t function;
    string_id file;
    uint32_t line;         /* 0 if unknown */
    uint32_t inlined_into; /* a lower index; NONE for the function that contains the code */
};

struct location {
    uint64_t address;
    uint32_t module;
    uint32_t span;                /* in bytes; 0 for a single address */
    uint32_t kind;                /* enum location_kind */
    uint32_t presymbolized_frame; /* the frame that the capture gives, or NONE */
};

/* A stack node: a location under the stack of its callers, which has a lower index or is NONE. */
struct stack {
    uint32_t parent, location;
};

/* The thread that a sample or arc belongs to. Numbers that the capture lacks are -1. */
struct context {
    int32_t pid, tid, cpu;
    string_id process, thread;
    string_id labels; /* "key=value" lines */
    /* Extended regular expressions for whole function names. The outermost frame that matches the
     * first and not the second, below a frame that does not, is pruned with all its callees. */
    string_id drop_frames, keep_frames;
};

/* A row of the metrics' sample columns. */
struct sample {
    uint32_t context, stack;
};

/* A row of the call counts and of the metrics' arc columns. */
struct arc {
    uint32_t caller, callee; /* locations; `caller` may be NONE */
    uint32_t context;
};

#pragma GCC diagnostic pop

static inline bool context_identifies_thread(const struct context *context)
{
    return context->thread || context->process || context->pid >= 0 || context->tid >= 0;
}

enum counter_kind {
    COUNTER_LEVEL,         /* a value is valid until the next one */
    COUNTER_DELTA,         /* a value is the amount since the previous one */
    COUNTER_INTERVAL_MEAN, /* a value is the mean since the previous one, or since `start_ns` */
    COUNTER_LIMIT,         /* a level that is configured, not measured, so it has no integral */
};

struct counter_point {
    int64_t time_ns; /* from the start of the run */
    double value;
};

/* One time series. A per-core or per-thread counter has one for each core or thread. */
struct counter {
    uint32_t run;
    string_id name, unit;
    uint32_t kind;
    int32_t cpu, tid; /* -1 if it is not specific to one */
    int64_t start_ns;
    VEC(const struct counter_point) points; /* in time order; only with DIMENSION_COUNTERS */
    bool is_estimate; /* its amounts are predicted or partial, and not counted */
};

static inline bool counter_is_level(const struct counter *counter)
{
    return counter->kind == COUNTER_LEVEL || counter->kind == COUNTER_LIMIT;
}

/* A labelled instant, or a time range if it has a duration. */
struct marker {
    uint32_t run;
    int32_t tid;
    int64_t time_ns, duration_ns;
    string_id channel, text;
};

enum severity {
    SEVERITY_DETAIL,     /* shown by `info` and the HTML report */
    SEVERITY_IF_EMPTY,   /* why a run has no cost; shown if no other run has any */
    SEVERITY_HEADER,     /* a short phrase for the header of every report */
    SEVERITY_WARNING,    /* affects the interpretation of the values */
    SEVERITY_CORRUPTION, /* part of the capture is lost, so `sum` and `import` reject it */
};

/* Missing or unreliable data, and its remedy. It concerns a run, a module, or neither. */
struct diagnostic {
    string_id text;
    uint32_t severity;
    uint32_t run, module; /* each may be NONE */
};
