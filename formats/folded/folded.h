/* Folded stacks: a line for each, "outer;inner weight". */
#pragma once

#include "format.h"

extern const struct format format_folded;
