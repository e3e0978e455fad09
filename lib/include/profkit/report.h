/* Flat profiles and call graphs, and what all reports have in common. */
#ifndef PROFKIT_REPORT_H
#define PROFKIT_REPORT_H

#include <profkit/profile.h>

typedef enum pk_group {
    PK_BY_FUNCTION,
    PK_BY_LINE,
    PK_BY_FILE,
    PK_BY_MODULE,
    PK_BY_PROCESS,
    PK_BY_THREAD,
    PK_BY_CPU,
    PK_BY_ADDRESS,
    PK_BY_COMMAND, /* the process name, over all processes that have it */
    PK_BY_TAG,     /* the value of the sample label `tag_key` */
} pk_group;

/** Descending, except by name. */
typedef enum pk_sort { PK_SORT_SELF, PK_SORT_TOTAL, PK_SORT_CALLS, PK_SORT_NAME } pk_sort;

typedef enum pk_cost { PK_COST_SELF, PK_COST_TOTAL } pk_cost;

typedef enum pk_side { PK_SIDE_BASE, PK_SIDE_CHANGED } pk_side;

/** What a comparison compares. Other reports ignore it. */
typedef struct pk_diff_options {
    /* Totals need profiles opened without `only_function_costs`, and with PK_KEEP_CALLS if they
     * have caller-callee pairs in place of stacks. */
    pk_cost cost;
    /* PK_BY_FUNCTION, PK_BY_LINE or PK_BY_MODULE. A comparison does not read the query's own `by`,
     * but `only_query` does: set both. */
    pk_group by;
    bool normalize; /* compare percentages of each run's cost before filtering */
    /* May be NULL. Called if a function is slower and the profile of `side` did not retain the
     * stacks, addresses or call counts that explain it. It opens the same inputs with PK_KEEP_CALLS
     * and without `only_query`, and the library destroys `*out`. After an error, which becomes a
     * warning, the explanation is limited to what was retained. */
    pk_error *(*reopen)(void *context, pk_side side, pk_profile **out);
    void *reopen_context;
} pk_diff_options;

/** What to report on. Each filter is NULL, or unanchored extended regular expressions separated by
 *  newlines, as in grep: each is compiled on its own, and the filter selects their union.
 *
 *  A `module` expression also selects the modules whose name, base name or recorded path equals it.
 *  If it equals one and does not match all of itself ("[vdso]", "a(b"), it is only that literal.
 *
 *  A `thread` expression matches any part of a name, but only a whole id. An expression or
 *  top-level alternative of the form N selects that thread or process id, and tid=N that thread id;
 *  neither is a regular expression.
 *
 *  In reports whose rows are not functions, and in a comparison of self costs, `function` keeps
 *  only the self cost of the matching functions.
 *
 *  For runs that have caller-callee pairs in place of stacks, `focus`, `exclude` and `hide` give
 *  estimates. A report on each of those runs then needs PK_KEEP_CALLS.
 *
 *  Flat profiles and line costs also take a list as `metric`: items separated by commas, each a
 *  metric or the ratio of two, as in "cycles,instructions/cycles". The first metric named orders
 *  the rows. A metric's own name may contain commas and slashes: the longest name matches. */
typedef struct pk_query {
    const char *metric; /* NULL is the captures' own, which for CPU profiles is time */
    pk_group by;
    bool inlines;         /* inlined functions get rows of their own */
    const char *function; /* only the entries of these functions */
    const char *focus;    /* only the stacks through these functions */
    const char *exclude;  /* not the stacks through these */
    const char *hide;     /* charge these to their callers */
    const char *module;   /* only the samples taken in these modules */
    const char *thread;   /* only these threads or processes, by name or number */
    size_t top;           /* at most this many rows; 0 is all */
    bool spread; /* flat: each row's least, median and most over the runs; needs PK_KEEP_RUNS */
    pk_diff_options diff;
    const char *cpu; /* only the samples of these CPUs: numbers and ranges, such as "0-3,6" */
    /* Only the samples with these labels: lines of KEY=VALUE or KEY!=VALUE. Several values of a key
     * mean any of them, and different keys must all hold. An absent label has the value "". */
    const char *tag;
    const char *tag_key; /* for PK_BY_TAG */
    bool relative;       /* percentages are shares of what the filters keep */
    pk_sort sort; /* flat: the order before `top` applies; PK_ERROR_MISMATCH if rows lack it */
} pk_query;

typedef enum pk_format {
    PK_FORMAT_TEXT,
    PK_FORMAT_TSV,
    PK_FORMAT_CSV,
    PK_FORMAT_JSON,
    PK_FORMAT_MARKDOWN,
} pk_format;

typedef struct pk_output {
    const char *path; /* written beside itself and renamed, so a failure leaves the old file */
    FILE *stream;     /* if there is no path; NULL is standard output */
    pk_format format;
    unsigned width; /* of the terminal, to which text is fitted; 0 cuts nothing */
    bool color;
    bool explain; /* follow the report with what its columns mean */
} pk_output;

/** `query` and `output` may be NULL, here and in every other report. A report fails with
 *  PK_ERROR_USAGE if `query` is invalid, or needs data that the profile did not retain: see
 *  pk_open_options. Concurrent reports need separate outputs. */
PK_API PK_MUST_USE pk_error *pk_report_flat(pk_profile *profile, const pk_query *query,
                                            const pk_output *output);
PK_API PK_MUST_USE pk_error *pk_report_graph(pk_profile *profile, const pk_query *query,
                                             const pk_output *output);

/** What the inputs hold, which binaries were found, and how to fill each gap. It opens the inputs
 *  itself, so that it can also explain a binary that pk_profile_open() would refuse. Of `query`,
 *  `metric`, `focus`, `exclude`, `module`, `thread`, `cpu`, `tag`, `relative` and `top` count. */
PK_API PK_MUST_USE pk_error *pk_report_info(const char *const *inputs,
                                            const pk_open_options *options, const pk_query *query,
                                            const pk_output *output);

/** A row of the flat profile. Text that the capture lacks is "", and a number is -1 or NaN. */
typedef struct pk_row {
    const char *function, *module, *file;
    int line;
    uint64_t address;   /* by address */
    const char *name;   /* by process, thread, command or tag */
    int number;         /* by process, thread or CPU */
    double self, total; /* in `unit` */
    const char *unit;
    int64_t calls;
} pk_row;

/** Call `visit` for each row of the flat profile, costliest first, until it returns false.
 *  A row lasts only for the call. flat_profile.h has the same rows as a result object. */
PK_API PK_MUST_USE pk_error *pk_profile_rows(pk_profile *profile, const pk_query *query,
                                             bool (*visit)(void *context, const pk_row *row),
                                             void *context);

#endif
