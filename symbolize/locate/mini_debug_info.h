/* MiniDebugInfo: an xz-compressed ELF file in .gnu_debugdata, as Android and Fedora ship it. */
#pragma once

#include "binary.h"

/* Adds the section's symbols to a `binary` that has no symbol table. Records a rejection
 * in `binary` if the section is corrupt. */
void load_mini_debug_info(struct binary *binary);
