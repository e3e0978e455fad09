/* The implementation of pk_line_costs. */
#pragma once

#include "result.h"
#include <profkit/line_costs.h>

struct line_result_file {
    pk_source_file record; /* first, so that its address is that of the structure */
    const char **lines;
};

struct line_result_function {
    pk_annotated_function record;
    VEC(pk_line_cost) lines;
    VEC(pk_instruction) instructions;
};

struct pk_line_costs {
    struct result result;
    VEC(struct line_result_function) functions;
};

/* The request's argument is the pk_row_key of the only function to select, or nullptr. */
result_builder build_line_result;

/* Returns nullptr if `file` is nullptr or has no such line. */
const char *get_source_line(const pk_source_file *file, int line);
