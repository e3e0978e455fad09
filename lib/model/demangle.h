/* Conversion of linker symbols to source-language names. */
#pragma once

#include "arena.h"
#include <profkit/profile.h>

/* Demangles a C++, Rust or Fortran name into `arena`. Returns any other `symbol` unchanged. */
const char *demangle_symbol(struct arena *arena, const char *symbol, bool with_parameters);

/* The same with parameters, and also for the language that `style` selects. */
const char *demangle_symbol_as(struct arena *arena, const char *symbol, pk_demangling style);

/* A quick test: returns false only if demangle_symbol_as() would return `symbol` unchanged. */
bool symbol_may_be_mangled(const char *symbol, pk_demangling style);

/* Returns whether `symbol` is a procedure of a Fortran module, as gfortran or flang encodes it. */
bool symbol_is_fortran(const char *symbol);
