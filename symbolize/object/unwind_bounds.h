/* Function boundaries from unwind entries, which stripping retains. */
#pragma once

#include "binary.h"

/* Appends to `binary->boundaries` the start of each entry of .eh_frame and .ARM.exidx, unsorted.
 * In a stripped file, a function of size 0 gets the size of the .eh_frame entry that starts with
 * it; returns whether any did. `binary` must be an ELF file. */
bool add_unwind_boundaries(struct binary *binary);
