/* The options of the commands that show call paths. */
#pragma once

#include "arguments.h"

#define INVERT_OPTION \
    {"invert", nullptr, "start at the functions with a self cost, and follow their callers"}
#define MAX_DEPTH_OPTION {"max-depth", "N", "omit what is deeper than N; the roots have depth 0"}

/* Reads --invert, --min-percent and --max-depth. Prints a usage error if it returns false. */
bool read_path_options(const struct arguments *arguments, pk_path_options *options);

/* Like run_report_command(), for a report that takes these options. */
int run_path_report_command(struct arguments *arguments,
                            pk_error *(*report)(pk_profile *, const pk_query *,
                                                const pk_path_options *, const pk_output *));
