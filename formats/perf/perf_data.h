/* perf.data, as Linux perf and Android's simpleperf write it. */
#pragma once

#include "format.h"

extern const struct format format_perf;
