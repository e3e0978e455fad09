/* The gprof front end: the same profile and analysis, under gprof's options and in its layouts. */
#pragma once

#include "page.h"
#include <profkit/gprof.h>

/* The arguments of pk_gprof(). */
struct gprof_call {
    const char *const *inputs;
    const pk_gprof_options *gprof;
    const pk_open_options *options;
};

PK_MUST_USE pk_error *gprof_report_write(struct page *page, const struct gprof_call *call);
