/* The HTML report's comparison. data/viewer/views/compare.js reads the block. */
#pragma once

#include "html_profile.h"
#include "profile_comparison.h"

/* Both profiles have been packed. `gate_percent` is negative if there is no gate. */
struct bytes html_compare_pack(const struct comparison *comparison,
                               const struct html_profile *const sides[SIDES], double gate_percent);
