/* The contents of a view, and the costs and orders that follow from them. view.h creates views. */
#pragma once

#include "filter_estimate.h"
#include "names.h"

/* Where a function's total comes from. */
enum totals {
    TOTALS_NONE,      /* the capture says nothing of callers */
    TOTALS_EXACT,     /* stacks */
    TOTALS_MEASURED,  /* arcs that have a cost */
    TOTALS_ESTIMATED, /* arcs that have call counts */
    TOTALS_MIXED,     /* the sum over the classes of runs: see view_split_by_class() */
};

/* What a row stands for. Parts that its grouping does not tell apart are NONE, 0 or -1. */
struct row_key {
    uint64_t address;
    uint32_t function;
    string_id module, file;
    uint32_t line;
    string_id name; /* of a process, thread or tag value: see view_get_row_name() */
    int32_t number; /* of a process, thread or CPU */
};

#define ROW_KEY_BLANK ((struct row_key){.function = NONE, .number = -1})

struct view {
    const struct profile *profile;
    struct names *names;
    struct arena arena;
    pk_group by;
    bool inlines;
    uint32_t metric;
    enum totals totals;
    /* A bit for each class of runs that has values of the metric, at the index of the class that it
     * has for this metric: a run with stacks may have none for one of its metrics. */
    unsigned run_classes;
    unsigned recorded_classes; /* the same classes, as run_get_class() gives them */

    TABLE(struct row_key) rows;
    /* The rows of location l, outermost first, are chains[chain_start[l]] up to the start of the
     * next. There are several if inlined functions count, and none if it is hidden. */
    uint32_t *chain_start;
    index_vec chains;
    uint32_t *leaf_row;      /* by stack: the row that has its self cost */
    uint32_t *context_row;   /* by context, if is_context_group(by); else nullptr */
    const char *tag_key;     /* with PK_BY_TAG */
    string_table tag_values; /* with PK_BY_TAG: what the `name` of a row refers to */
    bool *stack_kept;        /* nullptr keeps all */
    bool *context_kept;
    /* Stack filters on runs without stacks. Those runs ignore `stack_kept`. */
    const struct arc_filter *arc_filter;
    uint32_t *fallback_row;     /* by location: its outermost function's, even if that is hidden */
    unsigned estimated_classes; /* the recorded classes that have an estimate */
    const struct filter_estimate *estimates[RUN_CLASS_COUNT];
    bool *stack_selected;      /* applies after the estimates; nullptr keeps all */
    const bool *row_discarded; /* rows whose self cost counts as 0; may be nullptr */

    double *self;        /* by stack; 0 for those that the filters drop */
    double shown;        /* the sum of `self` */
    double whole;        /* the same before filtering, with every value taken as positive */
    double percent_base; /* 100%: `whole`, or with `is_relative` its part that the filters keep */
    bool is_relative;
    bool filtered; /* a filter was given */
};

/* Like `self`, for any column of samples. */
double *view_weigh_stacks(const struct view *view, struct arena *arena,
                          const struct column *column);

/* The self cost of each row. */
double *view_weigh_rows(const struct view *view, struct arena *arena, const struct column *column);

/* The sum of the absolute values of `column`. */
double column_get_magnitude(const struct column *column);

/* The samples behind the view's metric; nullptr if it is exact. */
const struct column *view_sample_counts(const struct view *view);

/* How many those are, before filtering; NaN if it is exact. */
double view_sample_total(const struct view *view);

/* Order functions, and rows, by what they stand for, whatever order the inputs came in. */
int compare_functions(const void *profile, uint32_t a, uint32_t b);
int compare_row_keys(const struct view *view, uint32_t a, uint32_t b);

static inline const char *view_get_row_name(const struct view *view, uint32_t row)
{
    return string_text(view->by == PK_BY_TAG ? &view->tag_values : &view->profile->strings,
                       view->rows.at[row].name);
}

static inline const struct metric *view_metric(const struct view *view)
{
    return &view->profile->metrics.at[view->metric];
}

static inline bool view_uses_method(const struct view *view, enum inclusive_method method)
{
    return view->run_classes & get_method_classes(method);
}

/* Whether the filters are estimated for `run`, whose own costs then come from run_view.h. */
static inline bool view_estimates_run(const struct view *view, uint32_t run)
{
    return run_is_in_classes(&view->profile->runs.at[run], &view->estimated_classes);
}

/* Whether any part of the totals comes from arcs. */
static inline bool view_has_arc_totals(const struct view *view)
{
    return view_uses_method(view, INCLUSIVE_ARC_COSTS) ||
           view_uses_method(view, INCLUSIVE_ESTIMATE);
}

static inline bool view_has_estimates(const struct view *view)
{
    return view_uses_method(view, INCLUSIVE_ESTIMATE);
}

/* Whether some runs, but not all, record no callers and so add only self costs to the totals. */
static inline bool view_has_lower_bounds(const struct view *view)
{
    return view_uses_method(view, INCLUSIVE_NONE) &&
           (view->run_classes & ~get_method_classes(INCLUSIVE_NONE));
}

/* The same for totals per call, which cover only the runs that counted calls. */
static inline bool view_has_per_call_lower_bounds(const struct view *view)
{
    const struct run without_callers = {.flags = RUN_COUNTS_CALLS};
    return view_has_lower_bounds(view) &&
           (view->run_classes >> run_get_class(&without_callers) & 1);
}

static inline bool view_keeps_context(const struct view *view, uint32_t context)
{
    return !view->context_kept || view->context_kept[context];
}

static inline bool view_keeps_stack(const struct view *view, uint32_t stack)
{
    return !view->stack_kept || view->stack_kept[stack];
}

/* NONE for a hidden or absent location. */
static inline uint32_t view_outer_row(const struct view *view, uint32_t location)
{
    return location == NONE || view->chain_start[location] == view->chain_start[location + 1]
               ? NONE
               : view->chains.at[view->chain_start[location]];
}

static inline uint32_t view_inner_row(const struct view *view, uint32_t location)
{
    return view_outer_row(view, location) == NONE
               ? NONE
               : view->chains.at[view->chain_start[location + 1] - 1];
}

/* The row of an end of an estimated arc, which is hidden if it has no caller; NONE for NONE. */
static inline uint32_t view_get_arc_row(const struct view *view, uint32_t location)
{
    const uint32_t row = view_outer_row(view, location);
    return row == NONE && location != NONE ? view->fallback_row[location] : row;
}

/* For a view whose runs have one class. Returns nullptr unless its filters are estimated. */
static inline const struct filter_estimate *view_get_estimate(const struct view *view)
{
    return view->estimated_classes ? view->estimates[__builtin_ctz(view->estimated_classes)]
                                   : nullptr;
}
