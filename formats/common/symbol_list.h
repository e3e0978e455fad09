/* Symbols that a capture carries, for code whose binary may not be at hand. */
#pragma once

#include "run_builder.h"

struct listed_symbol {
    uint64_t address, size; /* with a size of 0, it runs to the next */
    struct bytes name;      /* the caller keeps it alive; empty for what is not code */
    struct bytes owner;     /* a kernel symbol's "[module]", if it is in one */
};

/* Zero-initialize it. */
struct symbol_list {
    VEC(struct listed_symbol) symbols;
    uint32_t sorted_count;
};

/* Adds the lines of /proc/kallsyms, less those whose address is hidden. */
void symbol_list_add_kallsyms(struct arena *arena, struct symbol_list *list, struct bytes text);

/* nullptr if `address` is in none. The list may be nullptr. */
const struct listed_symbol *symbol_list_find(struct symbol_list *list, uint64_t address);

/* A location that bears the name of `symbol`, unless that is nullptr. */
uint32_t listed_location(struct profile_builder *builder, uint32_t module, uint64_t address,
                         enum location_kind role, const struct listed_symbol *symbol);
