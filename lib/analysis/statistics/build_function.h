#pragma once

#include "base.h"

/* A function as it occurs in one build. Duplicates are allowed. */
struct build_function {
    uint32_t build; /* a side of a comparison; a history has two, which stand for any number */
    const char *module;
    const char *binary_id; /* of the module in this build; "" if it is unknown */
    const char *name;      /* from normalize_function_name() */
    uint32_t point;        /* at which it has a cost: a side, or a point of a history; or NONE */
};
