#include "function_ranges.h"

#include "elf_binary.h"
#include "extents.h"
#include "lines.h"
#include "sort.h"
#include "unwind_bounds.h"

/* kallsyms and COFF have no sizes at all, and list every function. */
static bool can_have_missing_symbols(const struct binary *binary)
{
    return binary && binary->kind == &binary_kind_elf;
}

/* The linker generates these sections, or they contain a single function. */
static bool is_in_compiled_code(const struct binary *binary, uint64_t address)
{
    const struct code_section *section = binary_section_at(binary, address);
    return section && !strstr(section->name, "plt") && strcmp(section->name, ".init") != 0 &&
           strcmp(section->name, ".fini") != 0;
}

static bool has_dwarf(const struct binary *binary)
{
    return binary->has_lines && !binary->go_table;
}

static bool requires_completion(const struct binary *binary, uint64_t address, bool is_bin)
{
    const struct extent *extent = binary_extent_at(binary, address);
    if ((extent ? extent->symbol->size : !has_dwarf(binary) && !binary->has_empty_function) ||
        !is_in_compiled_code(binary, address))
        return false;
    /* A histogram bin may start in the padding before a function. */
    uint32_t count = VEC_COUNT_AT_MOST(binary->extents, address);
    return extent || !is_bin || !count || !extent_is_padded(binary, &binary->extents.at[count - 1]);
}

static void sort_boundaries(struct binary *binary)
{
    SCRATCH(scratch);
    uint32_t count = binary->boundaries.count;
    struct keyed *order = NEW(&scratch, struct keyed, count);
    for (uint32_t i = 0; i < count; i++)
        order[i].key = binary->boundaries.at[i];
    sort_keyed(order, count);
    for (uint32_t i = 0; i < count; i++)
        binary->boundaries.at[i] = order[i].key;
}

static void rebuild_extents(struct binary *binary)
{
    binary->extents.count = 0;
    extents_build(binary);
}

static bool has_boundary_inside(const struct binary *binary, const struct extent *extent)
{
    return VEC_COUNT_AT_MOST(binary->boundaries, extent->start) <
           VEC_COUNT_AT_MOST(binary->boundaries, extent->end - 1);
}

static void bound_by_unwind_entries(struct binary *binary)
{
    if (binary->boundaries.count)
        return;
    bool has_stale_extent = add_unwind_boundaries(binary);
    sort_boundaries(binary);
    VEC_EACH (extent, binary->extents)
        has_stale_extent |= !extent->symbol->size && has_boundary_inside(binary, extent);
    if (has_stale_extent)
        rebuild_extents(binary);
}

static void add_dwarf_functions(struct binary *binary, keyed_vec addresses, unsigned jobs)
{
    SCRATCH(scratch);
    sort_keyed(addresses.at, addresses.count);
    struct line_query *queries = NEW(&scratch, struct line_query, addresses.count);
    for (uint32_t i = 0; i < addresses.count; i++)
        queries[i].address = addresses.at[i].key;
    const struct symbol **functions =
        lines_find_functions(&scratch, binary, queries, addresses.count, jobs);
    uint32_t boundary_count = binary->boundaries.count;
    /* The extents point into the symbols, so these are added only after the last lookup. */
    VEC(struct symbol) new_symbols = {};
    for (uint32_t i = 0; i < addresses.count; i++) {
        if (!functions[i] || (i && functions[i] == functions[i - 1]))
            continue;
        struct symbol symbol = *functions[i];
        VEC_PUSH(&binary->arena, binary->boundaries, symbol.address);
        const struct extent *extent = binary_extent_at(binary, symbol.address);
        if (!*symbol.name || (extent && (extent->symbol->size || extent->start == symbol.address)))
            continue;
        symbol.name = arena_strdup(&binary->arena, symbol.name);
        symbol.file = symbol.file ? arena_strdup(&binary->arena, symbol.file) : nullptr;
        VEC_PUSH(&scratch, new_symbols, symbol);
    }
    VEC_APPEND(&binary->arena, binary->symbols, new_symbols.at, new_symbols.count);
    if (binary->boundaries.count == boundary_count)
        return;
    sort_boundaries(binary);
    rebuild_extents(binary);
}

/* Discarding local symbols leaves at most the startup code's, which have no size. */
static bool has_static_functions(const struct binary *binary)
{
    VEC_EACH (symbol, binary->symbols)
        if (symbol->file && symbol->size && symbol->kind == SYMBOL_FUNCTION)
            return true;
    return false;
}

/* Returns whether the last unwind entry that starts at or before `address` has no symbol. That of a
 * signal trampoline starts one byte before its symbol. */
static bool is_in_unnamed_unwind_entry(const struct binary *binary, uint64_t address)
{
    uint32_t count = VEC_COUNT_AT_MOST(binary->boundaries, address);
    return count && !binary_extent_at(binary, address) &&
           !binary_extent_at(binary, binary->boundaries.at[count - 1] + 1);
}

static void complete_binary(struct binary *binary, keyed_vec addresses, unsigned jobs)
{
    bound_by_unwind_entries(binary);
    if (!has_dwarf(binary))
        return;
    /* Opening DWARF is expensive, and the C library's assembly routines are in most profiles. */
    bool lacks_symbols = !binary->boundaries.count || !has_static_functions(binary);
    VEC_EACH (address, addresses)
        lacks_symbols |= is_in_unnamed_unwind_entry(binary, address->key);
    if (lacks_symbols)
        add_dwarf_functions(binary, addresses, jobs);
}

void complete_function_ranges(const struct profile *profile, binding_vec bindings, unsigned jobs)
{
    SCRATCH(scratch);
    struct pending_binary {
        struct binary *binary; /* the key */
        keyed_vec addresses;
    };
    TABLE(struct pending_binary) pending = {};
    VEC_EACH (location, profile->locations) {
        const struct binding *binding =
            location->module < bindings.count ? &bindings.at[location->module] : nullptr;
        uint64_t address;
        if (!binding || !can_have_missing_symbols(binding->binary) ||
            location->presymbolized_frame != NONE ||
            !binding_to_link_address(binding, location->address, &address) ||
            !requires_completion(binding->binary, address, location->span))
            continue;
        uint32_t id = TABLE_INTERN(&scratch, pending, &(struct pending_binary){binding->binary},
                                   sizeof(struct binary *));
        VEC_PUSH(&scratch, pending.at[id].addresses, {address, 0});
    }
    VEC_EACH (entry, pending)
        complete_binary(entry->binary, entry->addresses, jobs);
}

bool prepare_function_ranges(struct binary *binary)
{
    if (!can_have_missing_symbols(binary))
        return false;
    bound_by_unwind_entries(binary);
    if (!has_dwarf(binary))
        return false;
    VEC_EACH (extent, binary->extents)
        if (requires_completion(binary, extent->end, true) &&
            !binary_extent_at(binary, extent->end))
            return true;
    return !binary->has_symbol_table;
}
