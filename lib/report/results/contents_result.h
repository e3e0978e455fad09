/* The implementation of pk_metric_list, pk_run_list and pk_module_list. */
#pragma once

#include "result.h"
#include <profkit/contents.h>

struct pk_metric_list {
    struct result result;
    VEC(pk_metric) metrics;
};

struct listed_run {
    pk_run record;
    VEC(pk_label) labels;
};

struct pk_run_list {
    struct result result;
    VEC(struct listed_run) runs;
};

struct pk_module_list {
    struct result result;
    VEC(pk_module) modules;
};

result_builder build_metric_list, build_run_list, build_module_list;
