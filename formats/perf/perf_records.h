/* The record stream of perf.data. */
#pragma once

#include "perf_order.h"

/* Adds the records of `data` from `offset` on to `order`, and acts on the recorder's own. Returns
 * what ended them early. */
PK_MUST_USE pk_error *perf_read_records(struct perf_order *order, struct bytes data, size_t offset);
