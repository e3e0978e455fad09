/* The comparison of two profiles as data. result.h has the rules for ownership, lifetime and
 * failure, and docs/compare.md the method. */
#ifndef PROFKIT_COMPARISON_H
#define PROFKIT_COMPARISON_H

#include <profkit/compare.h>
#include <profkit/result.h>

typedef struct pk_comparison pk_comparison;

typedef enum pk_verdict {
    PK_VERDICT_SAME, /* within noise */
    PK_VERDICT_SLOWER,
    PK_VERDICT_FASTER,
    PK_VERDICT_NEW,
    PK_VERDICT_GONE,
} pk_verdict;

typedef enum pk_gate_status {
    PK_GATE_PASSED,       /* also without a gate */
    PK_GATE_INCONCLUSIVE, /* an increase is above the limit, but within noise */
    PK_GATE_FAILED,
} pk_gate_status;

/** The change in the cost of one function, line or module, or in the total. */
typedef struct pk_change {
    const char *function, *module;
    const char *file;     /* only where it distinguishes two functions */
    double base, changed; /* the mean cost per run; in percent with `diff.normalize` */
    double low, high;     /* the 95% interval of `changed` minus `base`; infinite if unknown */
    pk_verdict verdict;
    pk_gate_status gate_status;
    /* Only for a line; otherwise "" and 0. A line number is 0 on a side without a cost there. */
    const char *source_file, *source_text;
    uint32_t base_line, changed_line;
    const char *matched_by; /* "number", "text", "offset" or "cost": see docs/compare.md */
} pk_change;

/** Where the self cost of a slower function grew. */
typedef struct pk_blame {
    const pk_change *function;
    /* The caller under which it grew more than under the others, with the function's self cost
     * under that caller; NULL if there is none. */
    const pk_change *caller;
    /* The call path that has the growth, from the outermost caller to the function. Its length is
     * 0 if there are no callers, or if the growth is spread over several. */
    const char *const *path;
    size_t path_length;
    bool is_path_estimated; /* from caller-callee pairs */
    size_t line_count;      /* see pk_comparison_get_blame_line() */
} pk_blame;

typedef struct pk_comparison_outcome {
    size_t base_run_count, changed_run_count;
    size_t significant_count; /* the functions beyond noise, including those past `top` */
    pk_gate_status gate_status;
    /* The report's sentences: what changed, what the intervals cover, how many runs would resolve
     * a change within noise, and the gate's result. */
    const char *verdict, *basis, *advice, *gate;
} pk_comparison_outcome;

/** The changes of pk_report_diff(); it fails as that does. `gate` may be NULL, and only its
 *  `percent` is read. The caller releases `*out`, before both profiles. */
PK_API PK_MUST_USE pk_error *pk_comparison_create(pk_profile *base, pk_profile *changed,
                                                  const pk_query *query, const pk_gate *gate,
                                                  pk_comparison **out);
PK_API void pk_comparison_destroy(pk_comparison *comparison);

/** NULL if `side` is out of range. */
PK_API const pk_summary *pk_comparison_get_summary(const pk_comparison *comparison, pk_side side);
PK_API const pk_comparison_outcome *pk_comparison_get_outcome(const pk_comparison *comparison);
PK_API const pk_change *pk_comparison_get_total(const pk_comparison *comparison);

PK_API size_t pk_comparison_get_change_count(const pk_comparison *comparison);
/** Those beyond noise first, each group by descending size. NULL if `index` is out of range. */
PK_API const pk_change *pk_comparison_get_change(const pk_comparison *comparison, size_t index);

/** At most 3 functions whose self cost grew beyond noise, as a whole or under one caller. There are
 *  none unless the comparison is by function. */
PK_API size_t pk_comparison_get_blame_count(const pk_comparison *comparison);
/** NULL if `index` is out of range. */
PK_API const pk_blame *pk_comparison_get_blame(const pk_comparison *comparison, size_t index);
/** The lines of blame `index` that grew, largest first. NULL if an index is out of range. */
PK_API const pk_change *pk_comparison_get_blame_line(const pk_comparison *comparison, size_t index,
                                                     size_t line_index);

#endif
