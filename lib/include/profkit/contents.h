/* The metrics, runs and modules of a profile, as data. result.h has the rules for ownership,
 * lifetime and failure. */
#ifndef PROFKIT_CONTENTS_H
#define PROFKIT_CONTENTS_H

#include <profkit/result.h>

typedef struct pk_metric_list pk_metric_list;

typedef struct pk_metric {
    const char *name, *alias; /* pk_query's `metric` accepts either */
    const char *unit;
    double grand_total; /* as in pk_summary */
    unsigned totals;    /* PK_TOTALS_ flags */
    bool is_default;    /* false for all metrics if the runs have no common default */
} pk_metric;

/** Lists every metric that a query can select, "calls" included; none if the inputs measure no
 *  code. The summary is of the default metric, or else of the first run's. The caller releases
 *  `*out`, before `profile`. */
PK_API PK_MUST_USE pk_error *pk_metric_list_create(pk_profile *profile, pk_metric_list **out);
PK_API void pk_metric_list_destroy(pk_metric_list *list);

PK_API const pk_summary *pk_metric_list_get_summary(const pk_metric_list *list);
PK_API size_t pk_metric_list_get_count(const pk_metric_list *list);
/** NULL if `index` is out of range. */
PK_API const pk_metric *pk_metric_list_get_metric(const pk_metric_list *list, size_t index);

typedef struct pk_run_list pk_run_list;

typedef struct pk_label {
    const char *key, *value;
} pk_label;

typedef struct pk_run {
    const char *path, *format;
    int64_t start_ns, duration_ns, period_ns; /* 0 if unknown; `start_ns` is Unix time */
    size_t label_count;
    /* These need PK_WITH_RUN_COSTS, and a run that measures code. */
    double total;
    const pk_row_key *top_function; /* the one with the highest self cost, or NULL */
    double top_self;
    const char *outlier; /* why the run is an outlier */
} pk_run;

/** Lists all runs, in input order. With PK_WITH_RUN_COSTS in `flags`, it has the values of
 *  pk_report_runs(), and fails as that does; the query's `by` and `top` do not apply. Without it,
 *  `query` is unused and the summary has only diagnostics. The caller releases `*out`, before
 *  `profile`. */
PK_API PK_MUST_USE pk_error *pk_run_list_create(pk_profile *profile, const pk_query *query,
                                                unsigned flags, pk_run_list **out);
PK_API void pk_run_list_destroy(pk_run_list *list);

PK_API const pk_summary *pk_run_list_get_summary(const pk_run_list *list);
PK_API size_t pk_run_list_get_count(const pk_run_list *list);
/** Both return NULL if an index is out of range. */
PK_API const pk_run *pk_run_list_get_run(const pk_run_list *list, size_t index);
PK_API const pk_label *pk_run_list_get_label(const pk_run_list *list, size_t run, size_t index);

typedef struct pk_module_list pk_module_list;

typedef struct pk_module {
    const char *name;
    const char *path, *build_id; /* as the capture recorded them */
    const char *file, *machine;  /* of the binary that supplies the symbols */
    double self, unresolved;     /* `unresolved` is the part of `self` that has no function name */
    bool has_symbols;            /* a full symbol table, not only the exported functions */
    bool has_lines, has_source;
    const char *rejected; /* a line "path: reason" for each binary that did not match */
    const char *advice;   /* how to supply what is missing */
} pk_module;

/** Lists the modules of pk_report_info(), costliest first; the same fields of `query` apply. The
 *  profile must have retained addresses, as for a query by line. The caller releases `*out`, before
 *  `profile`. */
PK_API PK_MUST_USE pk_error *pk_module_list_create(pk_profile *profile, const pk_query *query,
                                                   pk_module_list **out);
PK_API void pk_module_list_destroy(pk_module_list *list);

PK_API const pk_summary *pk_module_list_get_summary(const pk_module_list *list);
PK_API size_t pk_module_list_get_count(const pk_module_list *list);
/** NULL if `index` is out of range. */
PK_API const pk_module *pk_module_list_get_module(const pk_module_list *list, size_t index);

#endif
