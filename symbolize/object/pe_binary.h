/* Windows executables and DLLs as MinGW and Cygwin link them: COFF symbols, and DWARF. */
#pragma once

#include "binary.h"

extern const struct binary_kind binary_kind_pe;
