/* `profkit graph --format dot`. */
#pragma once

#include "report_runner.h"

/* Omits the functions whose total is below `minimum_percent`, and the edges below a fifth of it. */
PK_MUST_USE pk_error *write_dot_report(const struct report_call *call, double minimum_percent);
