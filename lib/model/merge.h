/* Adding a profile to a builder. */
#pragma once

#include "builder.h"

/* Appends the runs of `source`, which was built with the builder's plan and not derived from
 * another profile. The result is that of reading the same runs into `builder`. */
void builder_merge_profile(struct profile_builder *builder, const struct profile *source);

/* The same for a builder, which it leaves empty. */
void builder_merge(struct profile_builder *builder, struct profile_builder *source);
