/* The text that `perf script` and simpleperf's report_sample.py print. */
#pragma once

#include "format.h"

extern const struct format format_perf_script;
