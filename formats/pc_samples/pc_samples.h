/* Lists of sampled program counters, as SWO decoders and debug probes print them. */
#pragma once

#include "format.h"

extern const struct format format_pc_samples;
