#include <profkit/result.h>

#include "result.h"
#include "row_keys.h"

const pk_diagnostic *pk_summary_get_diagnostic(const pk_summary *summary, size_t index)
{
    return RESULT_ITEM((const struct result_summary *)summary, diagnostics, index);
}

const pk_metric_column *pk_summary_get_column(const pk_summary *summary, size_t index)
{
    return RESULT_ITEM((const struct result_summary *)summary, columns, index);
}

bool pk_is_same_function(const pk_row_key *first, const pk_row_key *second)
{
    return first && second && row_keys_have_same_function(first, second);
}
