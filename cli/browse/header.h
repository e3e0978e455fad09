/* The lines above a view: the tabs, the profile's description, and the active filters. */
#pragma once

#include "browser.h"

/* Returns the number of lines drawn. */
int draw_header(const struct browser *browser, const struct view *const views[VIEW_COUNT]);
