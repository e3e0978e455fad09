#include "extents.h"

#include "sort.h"
#include "symbol_instances.h"

/* A weak alias loses a tie, so that the order of the symbol table does not decide. */
unsigned get_alias_preference(const struct symbol *symbol)
{
    unsigned underscores = symbol->name[0] != '_' ? 0 : symbol->name[1] != '_' ? 1 : 2;
    return (symbol->is_local ? 0U : 16U) + (symbol->kind == SYMBOL_FUNCTION ? 8U : 0U) +
           2 * (2 - underscores) + !symbol->is_weak;
}

/* Takes the symbols at the next address, and gives their best name and their size. */
static struct extent next_extent(struct binary *binary, const keyed_vec *order, uint32_t *position)
{
    const struct symbol *best = &binary->symbols.at[order->at[*position].id];
    uint64_t size = best->size;
    for (++*position; *position < order->count && order->at[*position].key == best->address;
         ++*position) {
        const struct symbol *alias = &binary->symbols.at[order->at[*position].id];
        bool is_mark = alias->kind == SYMBOL_LABEL && !alias->size;
        bool was_mark = best->kind == SYMBOL_LABEL && !best->size;
        if (is_mark != was_mark ? was_mark
                                : get_alias_preference(alias) > get_alias_preference(best))
            best = alias;
        size = MAX(size, alias->size);
    }
    return (struct extent){best->address, best->address + MIN(size, ~best->address), best};
}

/* A symbol of size 0 ends at the next symbol or function boundary, or with its section. */
static uint64_t open_end(const struct binary *binary, uint64_t start, uint64_t next)
{
    const struct code_section *section = binary_section_at(binary, start);
    /* Stripped, the code after an export may be anyone's. */
    if (!section || (!binary->has_symbol_table && strcmp(section->name, ".init") != 0 &&
                     strcmp(section->name, ".fini") != 0))
        return start;
    uint32_t index = VEC_COUNT_AT_MOST(binary->boundaries, start);
    if (index < binary->boundaries.count)
        next = MIN(next, binary->boundaries.at[index]);
    return MIN(next, section->address + section->size);
}

static void index_extents(struct binary *binary)
{
    const struct extent *extents = binary->extents.at;
    uint32_t count = binary->extents.count;
    binary->extents_before.count = binary->part_bits = 0;
    if (!count)
        return;
    uint64_t range = extents[count - 1].start - extents[0].start;
    while (range >> binary->part_bits > count)
        binary->part_bits++;
    for (uint32_t i = 0; i < count; i++)
        while (binary->extents_before.count <= (extents[i].start - extents[0].start) >>
               binary->part_bits)
            VEC_PUSH(&binary->arena, binary->extents_before, i);
    VEC_PUSH(&binary->arena, binary->extents_before, count);
}

void extents_build(struct binary *binary)
{
    SCRATCH(scratch);
    keyed_vec order = {};
    VEC_RESERVE(&scratch, order, binary->symbols.count);
    for (uint32_t i = 0; i < binary->symbols.count; i++)
        if (binary->symbols.at[i].kind <= SYMBOL_STUB)
            VEC_PUSH(&scratch, order, {binary->symbols.at[i].address, i});
    sort_keyed(order.at, order.count);

    VEC_RESERVE(&binary->arena, binary->extents, order.count);
    struct extent outer = {}; /* the sized function that reaches furthest so far */
    for (uint32_t position = 0; position < order.count;) {
        struct extent extent = next_extent(binary, &order, &position);
        uint64_t next = position < order.count ? order.at[position].key : UINT64_MAX;
        bool sized = extent.end > extent.start;
        if (!sized && extent.start < outer.end)
            extent = (struct extent){extent.start, outer.end, outer.symbol}; /* a mere label */
        else if (!sized)
            extent.end = open_end(binary, extent.start, next);
        else if (extent.end > outer.end)
            outer = extent;
        extent.end = MIN(extent.end, next);
        if (extent.end > extent.start)
            VEC_PUSH(&binary->arena, binary->extents, extent);
        else
            binary->has_empty_function |= extent.symbol->kind == SYMBOL_FUNCTION;
        if (extent.end < MIN(outer.end, next))
            VEC_PUSH(&binary->arena, binary->extents,
                     {extent.end, MIN(outer.end, next), outer.symbol});
    }
    binary_assign_instances_by_address(binary);
    index_extents(binary);
}

bool extent_is_padded(const struct binary *binary, const struct extent *extent)
{
    enum { ALIGNMENT_MAX = 64 };
    if (!binary->has_symbol_table)
        return false;
    bool is_last = extent + 1 == binary->extents.at + binary->extents.count;
    if (is_last || !binary_section_at(binary, extent->end))
        return !binary_section_at(binary, extent->end);
    uint64_t next = extent[1].start;
    return next - extent->end < MIN(next & -next, ALIGNMENT_MAX);
}
