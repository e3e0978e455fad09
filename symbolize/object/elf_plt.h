/* Names for the entries of the procedure linkage table, which have no symbols. */
#pragma once

#include "binary.h"

/* Adds a symbol for each PLT entry. */
void elf_add_plt_symbols(struct binary *binary);
