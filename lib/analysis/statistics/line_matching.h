/* Which source lines of two builds are the same. */
#pragma once

#include "listing.h"
#include "matching.h"

/* Replaces the functions of `matching` with their lines. The views are by line. `listings` have
 * the source files that were found for each side. With `normalizes`, the runs differ in length. */
void matching_split_by_line(struct matching *matching, const struct view *const views[SIDES],
                            const struct code_listing listings[SIDES], bool normalizes,
                            struct arena *arena);
