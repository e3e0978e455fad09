/* The flat profile as a table. */
#pragma once

#include "flat.h"
#include "page.h"

/* `query` is the view's. */
void flat_report(struct page *page, const struct view *view, const struct flat *flat,
                 const pk_query *query);
