/* The text that callgrind and cachegrind write, as do many other profilers for KCachegrind. */
#pragma once

#include "format.h"

extern const struct format format_callgrind;

/* A comment that profkit writes before a "calls=1" line whose count is only a placeholder. */
#define CALLGRIND_UNCOUNTED_CALL "# the next call was not counted"
