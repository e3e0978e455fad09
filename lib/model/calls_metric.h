/* METRIC_CALLS: the metric in which a function's self cost is the number of calls into it. */
#pragma once

#include "profile.h"

/* Whether `profile` has call counts and no recorded metric of that name. */
bool profile_can_derive_calls_metric(const struct profile *profile);

/* Derives `*result` from the symbolized profile `base` by adding that metric. */
void profile_derive_calls_metric(const struct profile *base, struct profile *result);
