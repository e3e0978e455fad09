/* What the columns of a report mean. */
#pragma once

#include "page.h"

/* Appends data/explain/TOPIC.md, if the style asks for explanations. */
void page_explain(struct page *page, const char *topic);
