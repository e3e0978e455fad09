/* Completes a binary's function ranges where its symbol table is insufficient: unwind entries and
 * DWARF bound the symbols of size 0, and DWARF names the functions that have no symbol. */
#pragma once

#include "binding.h"
#include "profile.h"

/* Does so for the addresses in `profile`. Reads neither source unless an address requires it. */
void complete_function_ranges(const struct profile *profile, binding_vec bindings, unsigned jobs);

/* For a caller that does not know the addresses yet. Bounds the symbols of size 0, and returns
 * whether complete_function_ranges() could still add a function to `binary`. */
bool prepare_function_ranges(struct binary *binary);
