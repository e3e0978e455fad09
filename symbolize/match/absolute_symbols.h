/* Functions that a binary names by absolute linker symbols, as `PROVIDE(memcpy = 0x4000c2c8)` names
 * one in ROM. */
#pragma once

#include "binary.h"
#include "records.h"

struct absolute_symbol {
    uint64_t start, end;
    const char *name;
    bool has_size; /* else `end` is an estimate */
};

typedef VEC(struct absolute_symbol) absolute_symbol_vec;

/* Returns them sorted by address. The symbols of `binaries` must be loaded. */
absolute_symbol_vec list_absolute_symbols(struct arena *arena, struct binary *const *binaries,
                                          uint32_t binary_count);

/* Returns the symbol that contains all of `location`, or nullptr. */
const struct absolute_symbol *find_absolute_symbol(absolute_symbol_vec symbols,
                                                   const struct location *location);
