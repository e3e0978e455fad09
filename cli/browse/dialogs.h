/* Modal interactions. Each takes over part of the screen until the user ends it. */
#pragma once

#include "page.h"
#include "results.h"
#include "search.h"
#include "table.h"

/* Edits `text` on the last line. `redraw` draws the rest of the screen before each key. Returns
 * false if the user cancels. */
bool run_prompt(const char *label, char text[static INPUT_SIZE],
                void (*redraw)(void *context, const char *text), void *context);

/* Returns the row of `table` that the user picks, or PK_NO_INDEX. */
size_t run_menu(const struct table *table, size_t initial_index);

/* Shows what `print` prints, until a key that does not scroll. */
void run_pager(void (*print)(const void *context, struct page *page), const void *context);

void show_error(const pk_error *error);

constexpr char PENDING_MESSAGE[] = "Computing...";

/* Shows PENDING_MESSAGE until the result is ready. Returns nullptr if the user cancels, or after
 * showing the result's error. */
const struct result *wait_for_result(struct results *results, enum result_kind kind);
