#include <profkit/comparison.h>

#include "comparison_result.h"

static pk_error *check_and_build_comparison(struct result *result,
                                            const struct result_request *request)
{
    const struct comparison_arguments *arguments = request->argument;
    if (!arguments->base)
        return error_create(PK_ERROR_USAGE, "pk_comparison_create: base is NULL");
    if (arguments->gate && !(arguments->gate->percent >= 0))
        return error_create(
            PK_ERROR_USAGE,
            "pk_comparison_create: the gate's percent is %g, and must be at least 0",
            arguments->gate->percent);
    return build_comparison_result(result, request);
}

pk_error *pk_comparison_create(pk_profile *base, pk_profile *changed, const pk_query *query,
                               const pk_gate *gate, pk_comparison **out)
{
    static const struct result_type type = {"pk_comparison_create", sizeof(pk_comparison), 0,
                                            check_and_build_comparison};
    const struct comparison_arguments arguments = {base, gate};
    return result_create(&type, (struct result_request){changed, query, 0, &arguments},
                         (void *)out);
}

void pk_comparison_destroy(pk_comparison *comparison)
{
    result_destroy(comparison);
}

const pk_summary *pk_comparison_get_summary(const pk_comparison *comparison, pk_side side)
{
    if (comparison && side == PK_SIDE_BASE)
        return &comparison->base_summary.record;
    return side == PK_SIDE_CHANGED ? result_get_summary(comparison) : nullptr;
}

const pk_comparison_outcome *pk_comparison_get_outcome(const pk_comparison *comparison)
{
    return comparison ? &comparison->outcome : nullptr;
}

const pk_change *pk_comparison_get_total(const pk_comparison *comparison)
{
    return comparison ? &comparison->total : nullptr;
}

size_t pk_comparison_get_change_count(const pk_comparison *comparison)
{
    return comparison ? comparison->changes.count : 0;
}

const pk_change *pk_comparison_get_change(const pk_comparison *comparison, size_t index)
{
    return RESULT_ITEM(comparison, changes, index);
}

size_t pk_comparison_get_blame_count(const pk_comparison *comparison)
{
    return comparison ? comparison->blame.count : 0;
}

const pk_blame *pk_comparison_get_blame(const pk_comparison *comparison, size_t index)
{
    const struct blame_record *blame = RESULT_ITEM(comparison, blame, index);
    return blame ? &blame->record : nullptr;
}

const pk_change *pk_comparison_get_blame_line(const pk_comparison *comparison, size_t index,
                                              size_t line_index)
{
    const struct blame_record *blame = RESULT_ITEM(comparison, blame, index);
    return blame && line_index < blame->record.line_count ? &blame->lines[line_index] : nullptr;
}
