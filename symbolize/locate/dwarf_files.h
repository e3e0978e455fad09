/* Selection of the files that a binary's DWARF refers to. */
#pragma once

#include "binary_index.h"

/* Sets `common_file` and `package` of `binary` if it needs them and a provider has them. Records a
 * rejection in `binary` for each corrupt or mismatched candidate. */
void resolve_dwarf_files(struct binary_index *index, struct binary *binary);
