/* The body of a command that writes one report on one profile. */
#pragma once

#include "arguments.h"

/* Opens the operands and writes one report. */
int run_report_command(struct arguments *arguments,
                       pk_error *(*report)(pk_profile *, const pk_query *, const pk_output *));
