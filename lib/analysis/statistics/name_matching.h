/* Function names that are stable across builds and runs: without clone suffixes, hashes and JIT
 * tier markers, and without the sequence numbers that a compiler gives to unnamed functions. */
#pragma once

#include "build_function.h"
#include "demangle.h"

/* The length of `symbol` without a compiler clone's suffix, such as .isra.0 or .cold. */
size_t size_without_clone_suffix(const char *symbol);

/* The demangled name without a clone suffix, Rust hash or JIT tier marker. All symbols with one
 * result are code of the same source function. The result may be `symbol` itself. */
const char *normalize_function_name(struct arena *arena, const char *symbol, pk_demangling style);

/* The length of `sweep` in `sweep.0`, as GCC names a nested function; 0 for any other name. */
size_t get_nested_name_size(const char *name);

/* Whether the file that the symbol table gives for `symbol` is stable across builds. For Rust it is
 * a code generation unit, whose name has a hash. */
bool symbol_has_stable_scope(const char *symbol);

/* Returns a name for each of `functions`. Those with the same module and result are one item.
 *
 * A sequence number identifies a function only within one binary. So the names that differ only in
 * such numbers are left unchanged if all are from one binary, and otherwise become a single item
 * with `*` for each number. Functions of one build must be adjacent. See also
 * merge_moved_v8_functions(). */
const char **match_numbered_names(const struct build_function *functions, uint32_t count,
                                  struct arena *arena);
