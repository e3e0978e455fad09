/* The load plan: which dimensions of the inputs a profile retains. Readers aggregate over the
 * others, which saves time and memory, and a query that needs one of those is an error. */
#pragma once

#include "errors.h"
#include <profkit/report.h>

enum dimension {
    DIMENSION_STACKS = 1 << 0,    /* the code that each sample was taken in */
    DIMENSION_THREADS = 1 << 1,   /* process, thread and CPU */
    DIMENSION_ADDRESSES = 1 << 2, /* distinct addresses within one function */
    /* Every recorded address, even where the current symbols make it redundant. */
    DIMENSION_RAW_ADDRESSES = 1 << 3,
    DIMENSION_RUN_SAMPLES = 1 << 4, /* each run's sample values */
    DIMENSION_RUN_ARCS = 1 << 5,    /* each run's arc values and call counts */
    DIMENSION_TIMESTAMPS = 1 << 6,  /* of samples; requires DIMENSION_RUN_SAMPLES */
    DIMENSION_COUNTERS = 1 << 7,    /* counter values and markers */
    DIMENSION_RUN_IDENTITY = 1 << 8,
    DIMENSION_CALLERS = 1 << 9, /* the stacks above the sampled function, and not only the totals */
    DIMENSION_BUILDS = 1 << 10, /* each build's own source location of a function */
    DIMENSION_TAGS = 1 << 11,   /* the labels of samples */
    DIMENSIONS_ALL = (1 << 12) - 1,
    /* Required by profile.proto and the store, which alone have functions' declaration lines. */
    DIMENSIONS_OF_EXPORT = DIMENSION_THREADS | DIMENSION_ADDRESSES,
    /* Timed samples go to the columns' `logs` in place of `times`, where no report reads them. */
    DIMENSION_SAMPLE_LOGS = 1 << 12,
};

struct load_plan {
    unsigned dimensions;
    bool has_time_range; /* retain only [from_ns, to_ns) of each run */
    int64_t from_ns, to_ns;
    int64_t period_ns; /* replaces each run's sampling period, unless it is 0 */
    /* Unless it is nullptr, a store may omit each run's sample values of every metric but this one;
     * "" is each run's default metric. It is read only during loading. */
    const char *run_metric;
    const char *query_metric; /* of `only_query`, or nullptr; also read only during loading */
};

/* The plan that `options` describe, plus `extra_dimensions`. */
struct load_plan load_plan_create(const pk_open_options *options, unsigned extra_dimensions);

/* Fails with PK_ERROR_USAGE if a field of `query` is out of range. */
PK_MUST_USE pk_error *query_check(const pk_query *query);

/* The dimensions that a report on `query` reads, if it shows only function costs. Any other report
 * also reads DIMENSION_CALLERS. */
unsigned query_get_dimensions(const pk_query *query);

/* The dimension that a per-run report on the metric of `query` also reads. */
unsigned query_get_run_dimension(const pk_query *query);

/* Whether the rows of `query` depend on source lines or inlined functions. */
bool query_needs_lines(const pk_query *query);

/* Whether `name` may be the metric of `query`, an item of its list, or an operand of a ratio. */
bool query_names_metric(const pk_query *query, const char *name);

/* Whether a metric of `query` is the call counts. */
bool query_selects_calls(const pk_query *query);

static inline bool query_has_stack_filter(const pk_query *query)
{
    return query->focus || query->exclude || query->hide;
}

/* Whether the rows of `group` depend on the contexts of samples, and not on their code. */
static inline bool is_context_group(pk_group group)
{
    return group == PK_BY_PROCESS || group == PK_BY_THREAD || group == PK_BY_CPU ||
           group == PK_BY_COMMAND || group == PK_BY_TAG;
}

/* Fails with PK_ERROR_USAGE unless `plan` retains all of `required_dimensions`. */
PK_MUST_USE pk_error *load_plan_check(const struct load_plan *plan, unsigned required_dimensions);

static inline bool load_plan_retains(const struct load_plan *plan, enum dimension dimension)
{
    return plan->dimensions & dimension;
}
