/* Finding the call instruction behind an arc whose caller's address was rounded down. The rounded
 * address may lie on an earlier line, or in the function before. */
#pragma once

#include "overlay.h"
#include "symbolized_profile.h"

/* Sets the `site` of such arcs, adding locations, and notes the arcs that tail calls have bent. */
void find_call_sites(struct profile_overlay *overlay, const struct symbolized_profile *binaries);
