#include "absolute_symbols.h"

#include "calls.h"
#include "linker_symbols.h"
#include "sort.h"

/* A symbol without a size ends at the next one, if that is this near. */
enum { SUCCESSOR_DISTANCE_MAX = 4096, ISOLATED_FUNCTION_SIZE = 256 };

/* Of the symbols at one address, the first is used. */
static int compare_symbols(const void *left, const void *right)
{
    const struct absolute_symbol *a = left, *b = right;
    int order = ORDER(a->start, b->start);
    order = order ? order : ORDER(b->has_size, a->has_size);
    order = order ? order : ORDER(strspn(a->name, "_"), strspn(b->name, "_"));
    return order ? order : strcmp(a->name, b->name);
}

absolute_symbol_vec list_absolute_symbols(struct arena *arena, struct binary *const *binaries,
                                          uint32_t binary_count)
{
    absolute_symbol_vec symbols = {};
    for (uint32_t i = 0; i < binary_count; i++) {
        VEC_EACH (symbol, binaries[i]->symbols) {
            if (symbol->kind != SYMBOL_ABSOLUTE || !symbol->address ||
                (!symbol->size && is_linker_constant_name(symbol->name)))
                continue;
            const uint64_t start = without_mode_bit(binaries[i], symbol->address);
            VEC_PUSH(arena, symbols,
                     {start, start + MIN(symbol->size, ~start), symbol->name, symbol->size > 0});
        }
    }
    if (symbols.count)
        sort_array(symbols.at, symbols.count, sizeof *symbols.at, compare_symbols);
    uint32_t count = 0;
    VEC_EACH (symbol, symbols)
        if (!count || symbol->start != symbols.at[count - 1].start)
            symbols.at[count++] = *symbol;
    symbols.count = count;
    VEC_EACH (symbol, symbols) {
        const uint64_t distance =
            (symbol + 1 < symbol_end_ ? symbol[1].start : UINT64_MAX) - symbol->start;
        if (!symbol->has_size)
            symbol->end = symbol->start +
                          (distance <= SUCCESSOR_DISTANCE_MAX ? distance : ISOLATED_FUNCTION_SIZE);
    }
    return symbols;
}

const struct absolute_symbol *find_absolute_symbol(absolute_symbol_vec symbols,
                                                   const struct location *location)
{
    const uint32_t count = VEC_COUNT_AT_MOST(symbols, location->address);
    return count && location->address + MAX(location->span, 1) <= symbols.at[count - 1].end
               ? &symbols.at[count - 1]
               : nullptr;
}
