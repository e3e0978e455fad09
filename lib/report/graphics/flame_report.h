/* `profkit flamegraph`. */
#pragma once

#include "report_runner.h"
#include <profkit/call_paths.h>

/* `options->minimum_percent` applies whether or not it has `has_minimum_percent`. `base` may be
 * nullptr. */
PK_MUST_USE pk_error *write_flame_report(const struct report_call *call,
                                         const pk_path_options *options, pk_profile *base);
