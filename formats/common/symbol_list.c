#include "symbol_list.h"

#include "nm_line.h"
#include "scan.h"
#include "sort.h"

void symbol_list_add_kallsyms(struct arena *arena, struct symbol_list *list, struct bytes text)
{
    for (struct bytes line; scan_line(&text, &line);) {
        struct nm_line symbol;
        /* Arm's $a, $d and $x mark the kind of contents, and may lie inside a function. */
        if (!nm_line_parse(line, &symbol) || !symbol.address || symbol.name.start[0] == '$')
            continue;
        bool is_named = nm_line_is_code(&symbol) && !bytes_equal(symbol.name, "_etext");
        VEC_PUSH(
            arena, list->symbols,
            {symbol.address, .name = is_named ? symbol.name : bytes_of(""), .owner = symbol.owner});
    }
}

/* Of the symbols at one address, the last that has a name stays. */
static void sort_symbols(struct symbol_list *list)
{
    SCRATCH(scratch);
    uint32_t count = list->symbols.count;
    struct listed_symbol *all = list->symbols.at,
                         *copy = NEW(&scratch, struct listed_symbol, count);
    struct keyed *order = NEW(&scratch, struct keyed, count);
    for (uint32_t i = 0; i < count; i++) {
        copy[i] = all[i];
        order[i] = (struct keyed){all[i].address, i};
    }
    sort_keyed(order, count);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!kept || order[i].key != all[kept - 1].address)
            all[kept++] = copy[order[i].id];
        else if (copy[order[i].id].name.size)
            all[kept - 1] = copy[order[i].id];
    }
    list->symbols.count = list->sorted_count = kept;
}

const struct listed_symbol *symbol_list_find(struct symbol_list *list, uint64_t address)
{
    /* No function is this long: such an address is in code that the list lacks. */
    enum { UNSIZED_MAX = 256 << 10 };
    if (!list)
        return nullptr;
    /* Sorting only as the list doubles keeps the time linear, however it arrives. */
    if (list->symbols.count > 2 * (uint64_t)list->sorted_count)
        sort_symbols(list);
    uint32_t below =
        count_at_most(list->symbols.at, list->sorted_count, sizeof *list->symbols.at, address);
    const struct listed_symbol *symbol = below ? &list->symbols.at[below - 1] : nullptr;
    return symbol && symbol->name.size &&
                   address - symbol->address < (symbol->size ? symbol->size : UNSIZED_MAX)
               ? symbol
               : nullptr;
}

uint32_t listed_location(struct profile_builder *builder, uint32_t module, uint64_t address,
                         enum location_kind role, const struct listed_symbol *symbol)
{
    struct location location = {
        .address = address, .module = module, .kind = role, .presymbolized_frame = NONE};
    if (symbol) {
        uint32_t function = builder_intern_named_function(
            builder, module, builder_intern_bytes(builder, symbol->name), 0);
        location.presymbolized_frame =
            builder_intern_frame(builder, (struct frame){function, 0, 0, NONE});
    }
    return builder_intern_location(builder, location);
}
