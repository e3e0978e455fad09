/* The implementation of pk_call_tree. */
#pragma once

#include "result.h"
#include <profkit/call_tree.h>

struct tree_result_node {
    pk_tree_node record;
    uint32_t first_child; /* the children are adjacent */
};

struct pk_call_tree {
    struct result result;
    VEC(struct tree_result_node) nodes;
};

/* The request's argument is a valid pk_tree_options. */
result_builder build_tree_result;
