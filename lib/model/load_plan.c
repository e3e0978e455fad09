#include "load_plan.h"

#include "metric_names.h"

pk_error *query_check(const pk_query *query)
{
    if (query->by == PK_BY_TAG && !(query->tag_key && *query->tag_key))
        return error_create(PK_ERROR_USAGE,
                            "the query's 'by' is PK_BY_TAG, but its 'tag_key' is empty");
    return (unsigned)query->by <= PK_BY_TAG
               ? nullptr
               : error_create(PK_ERROR_USAGE, "the query's 'by' is %d, which is not a pk_group",
                              (int)query->by);
}

bool query_needs_lines(const pk_query *query)
{
    return query->inlines || query->by == PK_BY_LINE || query->by == PK_BY_FILE ||
           query->by == PK_BY_ADDRESS;
}

bool query_names_metric(const pk_query *query, const char *name)
{
    for (const char *at = query->metric; at && (at = strstr(at, name)); at++)
        if ((at == query->metric || strchr(",/", at[-1])) && strchr(",/", at[strlen(name)]))
            return true;
    return false;
}

bool query_selects_calls(const pk_query *query)
{
    return query_names_metric(query, METRIC_CALLS);
}

unsigned query_get_run_dimension(const pk_query *query)
{
    return query->metric && strcmp(query->metric, METRIC_CALLS) == 0 ? DIMENSION_RUN_ARCS
                                                                     : DIMENSION_RUN_SAMPLES;
}

unsigned query_get_dimensions(const pk_query *query)
{
    bool needs_tags = query->tag || query->by == PK_BY_TAG;
    bool needs_threads = query->thread || query->cpu || needs_tags || is_context_group(query->by);
    /* A stack filter may match an inlined function. */
    bool needs_addresses = query_needs_lines(query) || query_has_stack_filter(query);
    bool needs_callers = needs_threads || needs_addresses || query->by != PK_BY_FUNCTION ||
                         query->module || query_selects_calls(query);
    return DIMENSION_STACKS | (needs_callers ? DIMENSION_CALLERS : 0U) |
           (needs_threads ? DIMENSION_THREADS : 0U) | (needs_tags ? DIMENSION_TAGS : 0U) |
           (needs_addresses ? DIMENSION_ADDRESSES : 0U) |
           (query->spread ? query_get_run_dimension(query) : 0U);
}

struct load_plan load_plan_create(const pk_open_options *options, unsigned extra_dimensions)
{
    static const struct {
        unsigned keep_flag, dimensions;
    } keep_flags[] = {
        {PK_KEEP_RUNS, DIMENSION_RUN_SAMPLES},
        {PK_KEEP_CALLS, DIMENSION_RUN_SAMPLES | DIMENSION_RUN_ARCS},
        {PK_KEEP_TIMES, DIMENSION_RUN_SAMPLES | DIMENSION_TIMESTAMPS},
        {PK_KEEP_COUNTERS, DIMENSION_COUNTERS},
    };
    unsigned dimensions = options->only_query ? query_get_dimensions(options->only_query)
                                              : DIMENSION_STACKS | DIMENSION_THREADS |
                                                    DIMENSION_TAGS | DIMENSION_ADDRESSES;
    if (!options->only_query || !options->only_function_costs || options->has_time_range ||
        (options->keep & PK_KEEP_TIMES))
        dimensions |= DIMENSION_CALLERS;
    if (options->only_counters)
        dimensions &= ~(unsigned)DIMENSION_STACKS;
    for (size_t i = 0; i < ARRAY_SIZE(keep_flags); i++)
        if (options->keep & keep_flags[i].keep_flag)
            dimensions |= keep_flags[i].dimensions;
    return (struct load_plan){
        .dimensions = dimensions | extra_dimensions,
        .query_metric = options->only_query ? options->only_query->metric : nullptr,
        .has_time_range = options->has_time_range,
        .from_ns = round_saturating(options->from_seconds * 1e9),
        .to_ns = round_saturating(options->to_seconds * 1e9),
        .period_ns = options->rate_hz > 0 ? MAX(round_saturating(1e9 / options->rate_hz), 1) : 0};
}

pk_error *load_plan_check(const struct load_plan *plan, unsigned required_dimensions)
{
    static const struct {
        unsigned dimension;
        const char *description, *remedy;
    } dimensions[] = {
        {DIMENSION_STACKS, "the samples", "without only_counters"},
        {DIMENSION_TAGS, "the samples' tags",
         "without only_query, or with one that groups or filters by tag"},
        {DIMENSION_THREADS, "the samples' threads",
         "without only_query, or with one that groups or filters by thread"},
        {DIMENSION_ADDRESSES, "the samples' addresses",
         "without only_query, or with one that groups by line"},
        {DIMENSION_CALLERS, "the samples' stacks", "without only_function_costs"},
        {DIMENSION_RUN_SAMPLES, "each run's costs", "with PK_KEEP_RUNS"},
        {DIMENSION_RUN_ARCS, "each run's call counts", "with PK_KEEP_CALLS"},
        {DIMENSION_TIMESTAMPS, "the samples' timestamps", "with PK_KEEP_TIMES"},
        {DIMENSION_COUNTERS, "counters and markers", "with PK_KEEP_COUNTERS"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(dimensions); i++)
        if (dimensions[i].dimension & required_dimensions & ~plan->dimensions)
            return error_create(PK_ERROR_USAGE,
                                "this query requires %s, which the profile did not retain. Open "
                                "the profile %s",
                                dimensions[i].description, dimensions[i].remedy);
    return nullptr;
}
