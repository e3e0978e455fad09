/* pk_sum() with what only the gprof front end asks for. */
#pragma once

#include "gmon_sum.h"
#include <profkit/store.h>

struct sum_style {
    enum gmon_layout layout;
    bool (*keeps_arc)(const void *context, const struct gmon_arc *arc); /* nullptr keeps all */
    const void *context;
    bool retains_named_inputs; /* as in struct discovery_options */
};

PK_MUST_USE pk_error *sum_files(const char *path, const char *const *inputs,
                                const pk_open_options *options, struct sum_style style,
                                pk_merge_result *result);
