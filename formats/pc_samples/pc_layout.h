/* Detection of the layout of a list of PC samples from its first lines. */
#pragma once

#include "pc_line.h"

/* Returns false if `text`, which has no byte-order mark, is not such a list. */
bool pc_layout_detect(struct bytes text, struct pc_layout *layout);

/* Fails if a column of integers may be either sample counts or something else. */
PK_MUST_USE pk_error *pc_layout_check_columns(const struct pc_layout *layout, struct bytes text);
