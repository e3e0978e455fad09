/* Removing the frames that a reader marks as doubtful or that a capture asks to drop, which takes
 * symbols: see enum location_kind and struct context. */
#pragma once

#include "overlay.h"

/* Replaces the stacks of the samples of a symbolized overlay. The base retains the recorded ones.
 */
void prune_frames(struct profile_overlay *overlay);

/* Whether the result of prune_frames() depends on inlined functions. */
bool frame_pruning_needs_lines(const struct profile *profile);
