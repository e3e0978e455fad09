/* Inputs that are the same file: symbolic links, and overlapping directories. */
#pragma once

#include "candidate_input.h"

/* Retains one candidate per real path, so hard links are separate files. A path that is named
 * repeatedly is retained each time. */
void exclude_aliases(struct duplicate_filter *filter);
