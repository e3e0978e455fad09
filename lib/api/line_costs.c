#include <profkit/line_costs.h>

#include "line_result.h"

const char *pk_source_file_get_line(const pk_source_file *file, int line)
{
    return get_source_line(file, line);
}

pk_error *pk_line_costs_create(pk_profile *profile, const pk_query *query,
                               const pk_row_key *function, unsigned flags, pk_line_costs **out)
{
    static const struct result_type type = {"pk_line_costs_create", sizeof(pk_line_costs),
                                            PK_WITH_INSTRUCTIONS, build_line_result};
    return result_create(&type, (struct result_request){profile, query, flags, function},
                         (void *)out);
}

void pk_line_costs_destroy(pk_line_costs *costs)
{
    result_destroy(costs);
}

const pk_summary *pk_line_costs_get_summary(const pk_line_costs *costs)
{
    return result_get_summary(costs);
}

size_t pk_line_costs_get_function_count(const pk_line_costs *costs)
{
    return costs ? costs->functions.count : 0;
}

const pk_annotated_function *pk_line_costs_get_function(const pk_line_costs *costs, size_t function)
{
    const struct line_result_function *item = RESULT_ITEM(costs, functions, function);
    return item ? &item->record : nullptr;
}

const pk_line_cost *pk_line_costs_get_line(const pk_line_costs *costs, size_t function,
                                           size_t index)
{
    const struct line_result_function *item = RESULT_ITEM(costs, functions, function);
    return RESULT_ITEM(item, lines, index);
}

const pk_instruction *pk_line_costs_get_instruction(const pk_line_costs *costs, size_t function,
                                                    size_t index)
{
    const struct line_result_function *item = RESULT_ITEM(costs, functions, function);
    return RESULT_ITEM(item, instructions, index);
}
