/* Source, and instructions, with their cost in the margin. */
#pragma once

#include "line_costs.h"
#include "page.h"

/* Shows the first `count` functions. `listing` has their files, and with `assembly` their code. */
PK_MUST_USE pk_error *annotate_report(struct page *page, struct line_costs *costs, uint32_t count,
                                      const struct code_listing *listing, bool assembly);

/* What a reader must know of a file that is not just as it was built; nullptr if it is. */
const char *source_caution(struct arena *arena, const struct source_file *file, uint32_t last_line);
