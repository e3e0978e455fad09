/* Instance numbers, which distinguish static functions with the same name and source file name. */
#pragma once

#include "binary.h"

/* Sets `instance` and `has_duplicate_name` of `symbol_ids`, numbering in that order. */
void binary_assign_instances(struct binary *binary, index_vec symbol_ids);

/* Numbers all local functions in address order. Requires `binary->extents`. */
void binary_assign_instances_by_address(struct binary *binary);
