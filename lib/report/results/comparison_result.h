/* The implementation of pk_comparison. */
#pragma once

#include "result.h"
#include <profkit/comparison.h>

struct blame_record {
    pk_blame record;
    pk_change function, caller;
    pk_change *lines;
};

struct pk_comparison {
    struct result result; /* with the summary of the changed side */
    struct result_summary base_summary;
    pk_comparison_outcome outcome;
    pk_change total;
    VEC(pk_change) changes;
    VEC(struct blame_record) blame;
};

struct comparison_arguments {
    pk_profile *base;
    const pk_gate *gate; /* may be nullptr */
};

/* The request's handle is the changed side, and its argument a struct comparison_arguments. */
result_builder build_comparison_result;
