/* The symbol table of an ELF file. */
#pragma once

#include "binary.h"

/* Adds the symbols of `source`, which is `binary` or a file of debug information for it. */
void elf_add_symbols(struct binary *binary, const struct binary *source);
