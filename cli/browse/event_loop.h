/* Drawing the current view and dispatching keys. */
#pragma once

#include "browser.h"

/* Returns when the user quits. The terminal must be in full-screen mode. */
void run_event_loop(struct browser *browser);
