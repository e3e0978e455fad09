/* The HTML report's time strip. data/viewer/time_strip.js reads the block. */
#pragma once

#include "html_profile.h"

/* Empty if no sample has a time. What it leaves out is counted in `omissions`. */
struct bytes html_time_pack(struct html_profile *profile, string_vec *omissions);
