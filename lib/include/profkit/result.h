/* What all result objects have in common. docs/library.md is a guide.
 *
 * A pk_X_create() function returns NULL on success, and the caller releases `*out` with
 * pk_X_destroy(), which accepts NULL. Otherwise `*out` is untouched and the caller owns the error.
 * It fails with PK_ERROR_USAGE if a profile or `out` is NULL, if `flags` has a bit that it does not
 * list, or if `query` is invalid or needs data that the profile did not retain. `query` may be
 * NULL, and need not outlive the call. The listener is not called: see pk_summary.
 *
 * A result is immutable, so any number of threads may read it. It refers to its profile, which must
 * outlive it. Every record and string that it returns is valid until it is destroyed. Accessors
 * never allocate; for a NULL result or an index out of range they return NULL, 0 or PK_NO_INDEX.
 *
 * Later versions may append fields to a record, so use only the pointers that accessors return. In
 * a record, absent text is "", an absent count is -1, and an absent cost is NaN. Text is as the
 * inputs have it, and may contain control characters or invalid UTF-8. */
#ifndef PROFKIT_RESULT_H
#define PROFKIT_RESULT_H

#include <profkit/report.h>

#define PK_NO_INDEX SIZE_MAX

/** The `flags` of the create functions. Each costs time. */
enum {
    PK_WITH_SOURCE_LOCATIONS = 1, /* reads debug information for each function's file and line */
    PK_WITH_RUN_COSTS = 2,
    PK_WITH_INSTRUCTIONS = 4
};

/** How inclusive costs were obtained. A mixture of runs has several flags, and a result without
 *  inclusive costs has none. They are exact only if PK_TOTALS_EXACT is the only flag. */
enum {
    PK_TOTALS_EXACT = 1,      /* from call stacks */
    PK_TOTALS_MEASURED = 2,   /* from caller-callee pairs that have a measured cost */
    PK_TOTALS_ESTIMATED = 4,  /* by dividing a function's cost among its callers */
    PK_TOTALS_LOWER_BOUND = 8 /* some runs record no callers, and add only self costs */
};

typedef enum pk_severity {
    PK_SEVERITY_DETAIL,     /* only `profkit info` prints it */
    PK_SEVERITY_NOTE,       /* a report's header prints it */
    PK_SEVERITY_WARNING,    /* it affects the interpretation of the values */
    PK_SEVERITY_CORRUPTION, /* part of a capture is lost */
} pk_severity;

typedef struct pk_diagnostic {
    pk_severity severity;
    const char *message;
} pk_diagnostic;

/** What a result measures, and how reliable it is. */
typedef struct pk_summary {
    const char *metric, *unit; /* all costs of the result are in `unit` */
    double grand_total;        /* the sum of the absolute sample values, before filtering */
    double filtered_total;     /* the sum of the sample values that the filters retain */
    double sample_count;       /* of `grand_total`; NaN for a metric that is not sampled */
    unsigned totals;           /* PK_TOTALS_ flags */
    const char *subject;       /* "demo" */
    const char *description;   /* "1.88 s of CPU time in 188 samples at 100 Hz" */
    size_t diagnostic_count;
    double percent_base; /* 100% in reports: `grand_total`, or with `relative` what is retained */
    /* A stack filter was applied to caller-callee pairs, so self costs and calls are estimates. */
    bool has_estimated_filters;
    size_t column_count; /* the items of the query's `metric`; at least 1 if there is a metric */
} pk_summary;

/** An item of a query's `metric`. The summary's own metric, unit and totals are the first item's.
 */
typedef struct pk_metric_column {
    const char *name, *unit; /* of a ratio: "instructions/cycles", "count/count" */
    bool is_ratio;           /* its values are NaN where the denominator is 0 */
    double grand_total, filtered_total, percent_base; /* of a ratio: the ratios of its operands' */
    unsigned totals;                                  /* PK_TOTALS_ flags */
} pk_metric_column;

/** `summary` is a pointer that a result returned, not a copy. NULL if `index` is out of range. */
PK_API const pk_metric_column *pk_summary_get_column(const pk_summary *summary, size_t index);

/** `summary` is a pointer that a result returned, not a copy. */
PK_API const pk_diagnostic *pk_summary_get_diagnostic(const pk_summary *summary, size_t index);

/** The function, line, module or thread that a row or node stands for. */
typedef struct pk_row_key {
    const char *label;    /* as text reports print it: "helper (demo.c)", "render (demo.c:44)" */
    const char *function; /* demangled */
    const char *symbol;   /* mangled */
    const char *module;
    const char *scope; /* the source file of a function that is not known to be global */
    unsigned instance; /* distinguishes functions that agree in `symbol`, `module` and `scope` */
    const char *file;  /* by function, this and `line` need PK_WITH_SOURCE_LOCATIONS */
    int line;
    uint64_t address; /* by address; otherwise 0 */
    const char *name; /* by process, thread, command or tag */
    int number;       /* by process, thread or CPU */
} pk_row_key;

/** Whether both keys are of one function. They may come from different results of one profile.
 *  False if either is NULL or has no function. */
PK_API bool pk_is_same_function(const pk_row_key *first, const pk_row_key *second);

#endif
