/* The keys that change the query: filters, metric, thread and grouping. */
#pragma once

#include "browser.h"

/* `current` is the row under the cursor, or nullptr. `redraw` is as in run_prompt(), with `browser`
 * as its context. Returns false if `key` is none of these keys. */
bool handle_query_key(struct browser *browser, int key, const pk_row_key *current,
                      void (*redraw)(void *browser, const char *text));

/* Groups by function, within the module, process, thread or CPU of `key`. Returns false if no
 * filter corresponds to the query's grouping. */
bool filter_by_row(struct browser *browser, const pk_row_key *key);
