#include "disassemble.h"

#include "decoder.h"
#include "jitdump_binary.h"
#include "lines.h"
#include "names.h"
#include <elf.h>

/* The first module of each binary; the others would only repeat it. */
static index_vec distinct_modules(const struct symbolized_profile *binaries, struct arena *arena)
{
    number_map seen = {};
    index_vec modules = {};
    for (uint32_t id = 0; id < binaries->profile.modules.count; id++) {
        const struct binding *binding = get_binding(binaries, id);
        if (binding && ++*map_slot(arena, &seen, (uintptr_t)binding->binary) == 0)
            VEC_PUSH(arena, modules, id);
    }
    return modules;
}

typedef VEC(struct extent) extent_vec;

struct disassembly {
    struct code_listing *listing;
    const struct profile *profile;
    struct arena arena;
    struct decoder decoder;
    const char *last_path;
    string_id last_file;
};

static void disassembly_deinit(struct disassembly *work)
{
    decoder_deinit(&work->decoder);
    arena_deinit(&work->arena);
}

static void name_target(struct disassembly *work, const struct symbol *own,
                        struct instruction *instruction)
{
    const struct extent *extent =
        instruction->target ? binary_extent_at(work->decoder.binary, instruction->target) : nullptr;
    if (!extent || (extent->symbol == own && instruction->flow != FLOW_CALL))
        return;
    struct arena *arena = &work->listing->arena;
    const char *name = demangle_symbol(arena, extent->symbol->name, true);
    uint64_t offset = instruction->target - extent->symbol->address;
    instruction->target_name = arena_printf(arena, offset ? "%s+0x%" PRIx64 : "%s", name, offset);
}

/* Appends all extents of the function that has `extent`. */
static void list_function_extents(const struct binary *binary, const struct extent *extent,
                                  struct arena *arena, extent_vec *out)
{
    const struct symbol *symbol = extent->symbol;
    /* The compilations of a JIT function are not adjacent. */
    bool is_scattered = binary->kind == &binary_kind_jitdump;
    while (extent > binary->extents.at && (is_scattered || extent[-1].symbol == symbol))
        extent--;
    for (; extent < binary->extents.at + binary->extents.count &&
           (is_scattered || extent->symbol == symbol);
         extent++)
        if (extent->symbol == symbol)
            VEC_PUSH(arena, *out, *extent);
}

static void decode_extent(struct disassembly *work, const struct extent *extent,
                          struct function_code *code)
{
    struct arena *arena = &work->listing->arena;
    for (uint64_t address = extent->start, end = binary_code_end(work->decoder.binary, extent);
         address < end;) {
        struct instruction instruction = decoder_next(&work->decoder, extent->symbol, address, end);
        instruction.text = arena_strdup(arena, instruction.text);
        if (instruction.is_undecoded && !code->undecoded_reason)
            code->undecoded_reason = listing_intern_undecoded_reason(
                work->listing,
                decoder_explain_undecoded(&work->decoder, extent->symbol, address, &work->arena));
        name_target(work, extent->symbol, &instruction);
        VEC_PUSH(arena, code->instructions, instruction);
        address += instruction.size;
    }
}

/* `entries` has a location in each function. */
static pk_error *decode_functions(struct disassembly *work, index_vec entries, string_id binary_id,
                                  const char *objdump)
{
    const struct binary *binary = work->decoder.binary;
    extent_vec extents = {};
    VEC_RESERVE(&work->arena, extents, entries.count);
    index_vec extent_ends = {}; /* by entry */
    VEC_EACH (id, entries) {
        uint64_t address = profile_get_symbols(work->profile, *id)->link_address;
        list_function_extents(binary, binary_extent_at(binary, address), &work->arena, &extents);
        VEC_PUSH(&work->arena, extent_ends, extents.count);
    }
    TRY(decoder_run_objdump(&work->decoder, objdump, extents.at, extents.count));
    for (uint32_t i = 0, next = 0; i < entries.count; i++) {
        struct function_code code = {profile_get_symbols(work->profile, entries.at[i])->function,
                                     binary_id};
        while (next < extent_ends.at[i])
            decode_extent(work, &extents.at[next++], &code);
        TABLE_INTERN(&work->listing->arena, work->listing->functions, &code, sizeof code.function);
    }
    return nullptr;
}

static void set_line(struct disassembly *work, struct instruction *instruction,
                     const struct source_line *line)
{
    if (line && line->inlined_into) {
        struct arena *arena = &work->listing->arena;
        instruction->inlined = demangle_symbol(arena, arena_strdup(arena, line->function), false);
        instruction->inlined_file = listing_intern_path(work->listing, work->profile, line->file);
        instruction->inlined_line = line->line;
    }
    while (line && line->inlined_into)
        line = line->inlined_into;
    if (line && line->file != work->last_path) {
        work->last_path = line->file;
        work->last_file = listing_intern_path(work->listing, work->profile, line->file);
    }
    instruction->file = line ? work->last_file : 0;
    instruction->line = line ? line->line : 0;
}

static void add_lines(struct disassembly *work, struct binary *binary, uint32_t first_code,
                      unsigned jobs)
{
    VEC(struct instruction *) all = {};
    keyed_vec order = {};
    for (uint32_t id = first_code; id < work->listing->functions.count; id++) {
        VEC_EACH (instruction, work->listing->functions.at[id].instructions) {
            VEC_PUSH(&work->arena, order, {instruction->address, all.count});
            VEC_PUSH(&work->arena, all, instruction);
        }
    }
    sort_keyed(order.at, order.count);
    struct line_query *queries = NEW(&work->arena, struct line_query, order.count);
    for (uint32_t i = 0; i < order.count; i++)
        queries[i].address = order.at[i].key;
    if (order.count)
        lines_resolve(&work->arena, binary, queries, order.count, jobs, false);
    for (uint32_t i = 0; i < order.count; i++)
        set_line(work, all.at[order.at[i].id], queries[i].found);
}

pk_error *listing_add_code(struct code_listing *listing, const struct symbolized_profile *binaries,
                           index_vec functions, const char *objdump, unsigned jobs)
{
    SCRATCH(scratch);
    const struct profile *profile = &binaries->profile;
    bool *wanted = NEW(&scratch, bool, profile->functions.count);
    VEC_EACH (function, functions)
        wanted[*function] = !listing_find_code(listing, *function);
    index_vec modules = distinct_modules(binaries, &scratch);
    VEC_EACH (module, modules) {
        struct binary *binary = binaries->bindings.at[*module].binary;
        string_id binary_id = profile->modules.at[*module].binary_id;
        CLEANUP(disassembly_deinit) struct disassembly work = {listing, profile};
        index_vec entries = {};
        address_vec sampled_addresses = {};
        for (uint32_t id = 0; id < profile->locations.count && !binary->is_debug_only; id++) {
            const struct location *location = &profile->locations.at[id];
            const struct location_symbols *symbols = profile_get_symbols(profile, id);
            if (profile->modules.at[location->module].binary_id != binary_id ||
                !symbols->link_address)
                continue;
            if (location->kind == LOCATION_CODE && !location->span)
                VEC_PUSH(&work.arena, sampled_addresses, symbols->link_address);
            if (wanted[symbols->function] && binary_extent_at(binary, symbols->link_address)) {
                wanted[symbols->function] = false;
                VEC_PUSH(&work.arena, entries, id);
            }
        }
        if (!entries.count)
            continue;
        uint32_t first_code = listing->functions.count;
        decoder_init(&work.decoder, binary);
        decoder_add_boundaries(&work.decoder, sampled_addresses);
        TRY(decode_functions(&work, entries, binary_id, objdump));
        if (binary->has_lines || binary->debug_file)
            add_lines(&work, binary, first_code, jobs);
    }
    return nullptr;
}

/* NONE if the capture could not have recorded this address. */
static uint32_t location_at(const struct symbolized_profile *binaries,
                            struct profile_overlay *overlay, uint32_t module, uint64_t linked)
{
    uint64_t recorded;
    return binding_to_runtime_address(&binaries->bindings.at[module], linked, &recorded)
               ? overlay_intern_address(overlay, module, recorded, LOCATION_CODE)
               : NONE;
}

static bool is_function_entry(const struct binary *binary, uint64_t address)
{
    const struct extent *extent = binary_extent_at(binary, address);
    return extent && extent->symbol->address == address && extent->symbol->kind != SYMBOL_STUB;
}

void list_all_code(const struct symbolized_profile *binaries, struct profile_overlay *overlay,
                   bool lines, struct arena *arena, index_vec *out)
{
    SCRATCH(scratch);

    index_vec modules = distinct_modules(binaries, &scratch);
    VEC_EACH (module, modules) {
        const struct binary *binary = binaries->bindings.at[*module].binary;
        address_vec addresses = {};
        VEC_EACH (symbol, binary->symbols)
            if (symbol->kind <= SYMBOL_LABEL && is_function_entry(binary, symbol->address))
                VEC_PUSH(&scratch, addresses, symbol->address);
        if (lines && (binary->has_lines || binary->debug_file))
            lines_list_starts(&scratch, binary, &addresses);
        VEC_EACH (address, addresses) {
            uint32_t location = location_at(binaries, overlay, *module, *address);
            if (location != NONE)
                VEC_PUSH(arena, *out, location);
        }
    }
}

pk_error *list_static_calls(const struct symbolized_profile *binaries,
                            struct profile_overlay *overlay, const char *objdump,
                            struct arena *arena, struct static_calls *out)
{
    index_vec modules = distinct_modules(binaries, arena);
    VEC_EACH (module, modules) {
        const struct binary *binary = binaries->bindings.at[*module].binary;
        CLEANUP(decoder_deinit) struct decoder decoder;
        decoder_init(&decoder, binary);
        TRY(decoder_run_objdump(&decoder, objdump, binary->extents.at, binary->extents.count));
        VEC_EACH (extent, binary->extents) {
            for (uint64_t at = extent->start, end = binary_code_end(binary, extent);
                 at < end && extent->symbol->kind != SYMBOL_STUB;) {
                struct instruction next = decoder_next(&decoder, extent->symbol, at, end);
                if (next.is_undecoded && !out->undecoded_reason &&
                    !decoder_can_find_calls(&decoder, extent->symbol, at))
                    out->undecoded_reason =
                        decoder_explain_undecoded(&decoder, extent->symbol, at, arena);
                /* As in gprof, a tail call counts on arm64 only. */
                bool calls_out = next.flow == FLOW_CALL ||
                                 (binary->machine == EM_AARCH64 && next.target != extent->start);
                if (calls_out && next.target && is_function_entry(binary, next.target)) {
                    struct static_call call = {
                        location_at(binaries, overlay, *module, at),
                        location_at(binaries, overlay, *module, next.target)};
                    if (call.caller != NONE && call.callee != NONE)
                        VEC_PUSH(arena, out->calls, call);
                }
                at += next.size;
            }
        }
    }
    return nullptr;
}
