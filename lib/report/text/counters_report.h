/* Counters and markers: a summary, every value, or the markers alone. */
#pragma once

#include "page.h"
#include <profkit/counters.h>

PK_MUST_USE pk_error *counters_report(struct page *page, const struct profile *profile,
                                      const pk_counter_options *options);
