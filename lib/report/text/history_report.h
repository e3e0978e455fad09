/* A history as sentences, a table of steps and sparklines; or as a table of all its costs. */
#pragma once

#include "history.h"
#include "history_steps.h"
#include "page.h"

/* `top` limits the steps and the sparklines; 0 is the default of the page's format. */
void write_history_report(struct page *page, const struct history *history,
                          const struct history_steps *steps, size_t top);

/* A row for each point and function. `top` limits the functions, unless it is 0. Of `steps`, only
 * the gate is used. */
void write_history_series(struct page *page, const struct history *history,
                          const struct history_steps *steps, size_t top);
