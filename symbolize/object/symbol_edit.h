/* Changes to a binary's symbol table that gprof's options ask for. */
#pragma once

#include "binary.h"

/* Drops local symbols: all, or those that are not functions. Each symbol that stays then reaches
 * to the next, and so takes over their code. */
void binary_drop_locals(struct binary *binary, bool functions_too);

/* Replaces the symbols with the code symbols in a file of nm's "address type name" lines. */
PK_MUST_USE pk_error *binary_replace_symbols(struct binary *binary, const char *path);
