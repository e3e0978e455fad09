/* The file layout of the executable from which a debug-only file was extracted. */
#pragma once

#include "binary.h"

/* A debug-only file keeps the addresses of its segments but not their file offsets and sizes.
 * Recomputes those as a linker assigns them. Leaves any other binary unchanged. */
void restore_segment_layout(struct binary *binary);
