/* The mon.out of System V's prof: a histogram, and call counts without callers. */
#pragma once

#include "format.h"

extern const struct format format_mon;
