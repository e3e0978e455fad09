/* The implementation of pk_flat_profile. */
#pragma once

#include "flat.h"
#include "result.h"
#include "row_keys.h"
#include <profkit/flat_profile.h>

struct pk_flat_profile {
    struct result result;
    VEC(pk_flat_row) rows;
};

result_builder build_flat_result;

/* Without the spread. */
pk_flat_row create_flat_row(struct labels *labels, const struct metric_list *metrics,
                            const struct flat_row *row);
