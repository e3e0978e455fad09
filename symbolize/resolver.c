#include "resolver.h"

#include "call_sites.h"
#include "calls.h"
#include "demangle.h"
#include "duplicate_names.h"
#include "extents.h"
#include "jit_name.h"
#include "lines.h"
#include "step_progress.h"

#include "sort.h"

/* Sharing a bin by size is a fair guess for a few instructions, and no answer at all for this. */
enum { COARSE_BIN = 32, HOPELESS_BIN = 1024 };

/* A part of a location that lies in one function, or at one place for the line look-up. */
struct piece {
    uint64_t start, linked; /* where it begins, and where its line is looked up */
    uint32_t location;
    uint32_t symbol;       /* of the binary; NONE for code that has none */
    uint32_t offset, size; /* in bytes, within the location */
};

struct named_piece {
    struct piece piece;
    uint32_t frame;
    uint64_t line_start;
};

/* Works on the modules of one name that share one binary. */
struct resolver {
    struct profile_overlay *overlay;
    const struct profile *profile; /* that of `overlay` */
    source_checksum_table *checksums;
    unsigned jobs;
    uint32_t module; /* one of them */
    struct binary *binary;
    string_id module_name;
    bool with_lines;
    struct arena arena;
    VEC(struct piece) pieces;
    uint32_t *entry_frames; /* by symbol: its function with no line */
    VEC(struct line_query) queries;
    uint32_t next_query;                 /* locations often come in order of address */
    const struct source_line *last_line; /* that was named, and as what */
    uint32_t last_symbol, last_frame;
    uint32_t unresolved_frame;     /* the frame of code with no symbol, once needed */
    VEC(struct named_piece) named; /* of the location at hand */
    number_map strings;
    uint32_t coarsest_shared_bin;
};

static uint32_t intern_unresolved_frame(struct profile_overlay *overlay, string_id module_name)
{
    const char *name = profile_get_text(&overlay->profile, module_name);
    struct function function = {.module = module_name, .linkage = LINKAGE_NO_SYMBOL};
    function.name = name[0] == '['
                        ? module_name
                        : overlay_intern_string(overlay, JOIN(&overlay->arena, "[", name, "]"));
    return overlay_intern_frame(
        overlay, (struct frame){overlay_intern_function(overlay, function), 0, 0, NONE});
}

static uint32_t symbol_of(const struct resolver *r, const struct extent *extent)
{
    return extent ? (uint32_t)(extent->symbol - r->binary->symbols.at) : NONE;
}

static void add_piece(struct resolver *r, uint32_t location, uint64_t base, uint64_t start,
                      uint64_t end, const struct extent *extent)
{
    /* A line can change at any unit. Like gprof, go by a unit's second byte. */
    uint64_t step = r->with_lines && extent ? 2 : end - start;
    for (uint64_t at = start; at < end; at += step)
        VEC_PUSH(&r->arena, r->pieces,
                 {.location = location,
                  .offset = (uint32_t)(at - base),
                  .size = (uint32_t)step,
                  .start = extent ? MAX(at, extent->start) : at,
                  .linked = extent ? MIN(MAX(at + 1, extent->start), extent->end - 1) : at,
                  .symbol = symbol_of(r, extent)});
}

static uint64_t even_below(uint64_t address)
{
    return address & ~(uint64_t)1;
}

/* Shares a bin, in 2-byte units, among the functions that it overlaps. Padding gets no share. */
static void cut_bin(struct resolver *r, uint32_t location, uint64_t start, uint32_t span)
{
    const struct binary *binary = r->binary;
    const struct extent *extents = binary->extents.at;
    uint64_t end = start + span, at = start;
    uint32_t first_piece = r->pieces.count, overlapped = 0;
    uint32_t next = VEC_COUNT_AT_MOST(binary->extents, start + 1);
    const struct extent *before = next ? &extents[next - 1] : nullptr;
    for (const struct extent *current = before; at < end; current = &extents[next++]) {
        uint64_t limit =
            next < binary->extents.count ? MIN(even_below(extents[next].start), end) : end;
        uint64_t own_end = current ? MIN(even_below(current->end + 1), limit) : at;
        if (own_end > at) {
            add_piece(r, location, start, at, own_end, current);
            overlapped++;
            at = own_end;
        }
        if (limit > at && binary_section_at(binary, at) &&
            !(current && extent_is_padded(binary, current)))
            add_piece(r, location, start, at, limit, nullptr);
        at = MAX(at, limit);
        if (next == binary->extents.count)
            break;
    }
    if (overlapped > 1)
        r->coarsest_shared_bin = MAX(r->coarsest_shared_bin, span);
    if (overlapped > 1 && span >= HOPELESS_BIN)
        r->pieces.count = first_piece;
    if (r->pieces.count > first_piece)
        return;
    bool is_padding = !overlapped && before && start - before->end < 64 &&
                      binary_section_at(binary, start) && extent_is_padded(binary, before);
    VEC_PUSH(&r->arena, r->pieces,
             {.location = location,
              .size = span,
              .start = is_padding ? before->end - 1 : start,
              .linked = is_padding ? before->end - 1 : start,
              .symbol = symbol_of(r, is_padding ? before : nullptr)});
}

/* A signal or a fault at a function's first instruction leaves that in place of a return address.
 */
static bool is_entry_without_call(const struct binary *binary, uint64_t address)
{
    const struct extent *extent = binary_extent_at(binary, address);
    uint64_t target;
    return extent && extent->start == address && call_before(binary, address, &target) == CALL_NONE;
}

static void cut_location(struct resolver *r, const struct binding *binding, uint32_t id)
{
    const struct location *location = &r->profile->locations.at[id];
    uint64_t linked;
    bool mapped = binding_to_link_address(binding, location->address, &linked);
    if (mapped && location->kind == LOCATION_CODE && location->span &&
        linked < UINT64_MAX - 1 - location->span) {
        cut_bin(r, id, linked, location->span);
        return;
    }
    if (location->kind == LOCATION_CALLEE)
        linked = without_mode_bit(r->binary, linked);
    /* A Thumb return address is odd, so that 1 less is not yet inside the call. */
    else if (location->kind != LOCATION_CODE && location->kind != LOCATION_NEAR_RETURN)
        linked = without_mode_bit(r->binary, linked + 1) - 1;
    const struct extent *extent = mapped ? binary_extent_at(r->binary, linked) : nullptr;
    if (mapped && location->kind == LOCATION_RETURN && (!extent || linked + 1 == extent->end) &&
        is_entry_without_call(r->binary, linked + 1))
        extent = binary_extent_at(r->binary, ++linked);
    if (mapped && !extent && location->kind == LOCATION_NEAR_RETURN && location->span) {
        extent = binary_extent_at(r->binary, linked + location->span - 1);
        linked = extent ? extent->start : linked;
    }
    /* A call is counted on the line where its function begins. */
    if (extent && location->kind == LOCATION_CALLEE)
        linked = extent->symbol->address;
    /* mcount also records calls into libraries that were built with -pg. */
    if (location->kind == LOCATION_CALLEE && !binding->by_segments &&
        location->presymbolized_frame == NONE && !binary_section_at(r->binary, linked))
        overlay_set_symbols(r->overlay, id,
                            intern_unresolved_frame(
                                r->overlay, overlay_intern_string(r->overlay, "[other modules]")),
                            0, 0);
    /* A name from the capture stands where the binary has none. */
    else if (extent || location->presymbolized_frame == NONE)
        VEC_PUSH(
            &r->arena, r->pieces,
            {.location = id, .start = linked, .linked = linked, .symbol = symbol_of(r, extent)});
}

/* Records in the module why its DWARF is incomplete. */
static void record_line_problems(struct resolver *r, struct line_problems problems)
{
    if (!problems.corrupt_section && !problems.lacks_split_units)
        return;
    struct module *module = OVERLAY_EDIT(r->overlay, modules) + r->module;
    if (problems.lacks_split_units) {
        module->flags |= MODULE_LACKS_SPLIT_UNITS;
        overlay_add_diagnostic(r->overlay, r->module, SEVERITY_WARNING,
                               "the .dwo files of %s were not found, so its inlined calls are "
                               "unknown. Give --symbols its .dwp package",
                               profile_get_text(r->profile, r->module_name));
    }
    const char *listed = profile_get_text(r->profile, module->rejected), *line = "";
    if (problems.corrupt_section)
        line = JOIN(&r->arena, problems.corrupt_path, ": its ", problems.corrupt_section,
                    " section is corrupt");
    else if (r->binary->package)
        line = JOIN(&r->arena, r->binary->package->path,
                    ": some of the binary's split units are missing from it, or corrupt");
    if (!strstr(listed, line))
        module->rejected =
            overlay_intern_string(r->overlay, JOIN(&r->arena, listed, *listed ? "\n" : "", line));
}

static void look_up_lines(struct resolver *r)
{
    keyed_vec addresses = {};
    bool *has_entry = NEW(&r->arena, bool, r->binary->symbols.count);
    VEC_EACH (piece, r->pieces) {
        if (piece->symbol == NONE)
            continue;
        if (!has_entry[piece->symbol])
            VEC_PUSH(&r->arena, addresses, {r->binary->symbols.at[piece->symbol].address, 0});
        has_entry[piece->symbol] = true;
        VEC_PUSH(&r->arena, addresses, {piece->linked, 0});
    }
    sort_keyed(addresses.at, addresses.count);
    VEC_RESERVE(&r->arena, r->queries, addresses.count);
    VEC_EACH (address, addresses)
        if (address == addresses.at || address->key != address[-1].key)
            VEC_PUSH(&r->arena, r->queries, {.address = address->key});
    arena_resize(&r->arena, addresses.at, 0);
    if (r->queries.count)
        record_line_problems(
            r, lines_resolve(&r->arena, r->binary, r->queries.at, r->queries.count, r->jobs,
                             (r->profile->plan.dimensions & DIMENSIONS_OF_EXPORT) ==
                                 DIMENSIONS_OF_EXPORT));
}

static const struct line_query *line_at(struct resolver *r, uint64_t address)
{
    bool is_next =
        r->next_query < r->queries.count && r->queries.at[r->next_query].address == address;
    uint32_t count = is_next ? r->next_query + 1 : VEC_COUNT_AT_MOST(r->queries, address);
    r->next_query = count;
    return count && r->queries.at[count - 1].found ? &r->queries.at[count - 1] : nullptr;
}

/* Paths and names from DWARF repeat, at the same address in memory. */
static string_id intern_once(struct resolver *r, const char *text)
{
    if (!text)
        return 0;
    uint32_t *id = map_slot(&r->arena, &r->strings, (uintptr_t)text);
    if (*id == NONE)
        *id = overlay_intern_string(r->overlay, text);
    return *id;
}

static uint32_t entry_frame(struct resolver *r, uint32_t id)
{
    const struct symbol *symbol = &r->binary->symbols.at[id];
    uint32_t *frame = &r->entry_frames[id];
    if (*frame != NONE)
        return *frame;
    struct function function = {.module = r->module_name,
                                .name = overlay_intern_string(r->overlay, symbol->name),
                                .scope = intern_once(r, symbol->file),
                                .instance = symbol->instance,
                                .linkage = symbol->is_local ? LINKAGE_STATIC : LINKAGE_GLOBAL,
                                .address = symbol->address};
    /* Only its name identifies a JIT function, even as a local symbol from `perf inject`. */
    if (strcmp(profile_get_text(r->profile, r->module_name), JIT_MODULE_NAME) == 0)
        function = (struct function){
            r->module_name,
            overlay_intern_string(r->overlay,
                                  jit_name_normalize(&r->arena, bytes_of(symbol->name))),
            .linkage = LINKAGE_GLOBAL, .address = symbol->address};
    const struct line_query *entry = line_at(r, symbol->address);
    for (const struct source_line *line = entry ? entry->found : nullptr; line;
         line = line->inlined_into) {
        function.file = intern_once(r, line->file);
        function.line = line->line;
        function.declaration_line = line->declaration_line;
    }
    *frame = overlay_intern_frame(
        r->overlay, (struct frame){overlay_intern_function(r->overlay, function), 0, 0, NONE});
    return *frame;
}

/* The depth is bounded by lines_resolve(). */
static uint32_t line_frame(struct resolver *r, const struct source_line *line, uint32_t outermost)
{
    struct frame frame = {outermost, intern_once(r, line->file), line->line, NONE};
    if (line->md5) {
        struct source_checksum checksum = {frame.file, r->overlay->function_build};
        memcpy(checksum.md5, line->md5, sizeof checksum.md5);
        TABLE_INTERN(&r->overlay->profile.arena, *r->checksums, &checksum,
                     offsetof(struct source_checksum, md5));
    }
    if (line->inlined_into) {
        const char *home = line->function_is_static ? line->file : nullptr;
        frame.inlined_into = line_frame(r, line->inlined_into, outermost);
        frame.function = overlay_intern_function(
            r->overlay, (struct function){.module = r->module_name,
                                          .name = intern_once(r, line->function),
                                          .scope = intern_once(r, home ? path_base(home) : nullptr),
                                          .linkage = home ? LINKAGE_UNKNOWN : LINKAGE_GLOBAL,
                                          .file = frame.file,
                                          .declaration_line = line->declaration_line});
    }
    return overlay_intern_frame(r->overlay, frame);
}

static struct named_piece name_piece(struct resolver *r, const struct piece *piece)
{
    if (piece->symbol == NONE) {
        if (r->unresolved_frame == NONE)
            r->unresolved_frame = intern_unresolved_frame(r->overlay, r->module_name);
        return (struct named_piece){*piece, r->unresolved_frame};
    }
    uint32_t frame = entry_frame(r, piece->symbol);
    const struct line_query *query = line_at(r, piece->linked);
    if (query && (query->found != r->last_line || piece->symbol != r->last_symbol)) {
        r->last_frame = line_frame(r, query->found, r->profile->frames.at[frame].function);
        r->last_line = query->found;
        r->last_symbol = piece->symbol;
    }
    uint64_t entry = r->with_lines ? r->binary->symbols.at[piece->symbol].address : 0;
    return (struct named_piece){*piece, query ? r->last_frame : frame,
                                MAX(query ? query->line_start : 0, entry)};
}

static void set_location(struct profile_overlay *overlay, uint32_t location,
                         const struct named_piece *named)
{
    overlay_set_symbols(overlay, location, named->frame,
                        named->piece.symbol == NONE ? 0 : named->piece.start, named->line_start);
}

/* Names the pieces of one location, joining neighbours that come out the same. */
static void record_pieces(struct resolver *r, const struct piece *pieces, uint32_t count)
{
    uint32_t total = 0, id = pieces->location;
    r->named.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct named_piece next = name_piece(r, &pieces[i]);
        struct named_piece *last = i ? &r->named.at[r->named.count - 1] : nullptr;
        total += pieces[i].size;
        if (i && next.frame == last->frame && next.line_start == last->line_start)
            last->piece.size += pieces[i].size;
        else
            VEC_PUSH(&r->arena, r->named, next);
    }
    set_location(r->overlay, id, r->named.at);
    if (r->named.count == 1)
        return;
    VEC_EACH (named, r->named) {
        struct location part = r->profile->locations.at[id];
        part.address += named->piece.offset;
        part.span = named->piece.size;
        part.presymbolized_frame =
            named->frame; /* a part is never taken for a bin, and cut again */
        uint32_t location = overlay_intern_location(r->overlay, part);
        set_location(r->overlay, location, named);
        uint32_t whole = overlay_intern_stack_node(r->overlay, NONE, id);
        OVERLAY_PUSH(r->overlay, symbols.splits,
                     {whole, overlay_intern_stack_node(r->overlay, NONE, location),
                      (double)part.span / total});
    }
}

static void resolve_pieces(struct resolver *r)
{
    VEC_EACH (piece, r->pieces)
        if (r->binary->has_lines && piece->symbol != NONE &&
            r->binary->symbols.at[piece->symbol].has_duplicate_name)
            number_duplicate_names_by_path(r->binary, r->jobs);
    if (r->with_lines)
        look_up_lines(r);
    r->entry_frames = arena_indexes(&r->arena, r->binary->symbols.count);
    for (uint32_t first = 0, end = 0; first < r->pieces.count; first = end) {
        while (end < r->pieces.count && r->pieces.at[end].location == r->pieces.at[first].location)
            end++;
        record_pieces(r, r->pieces.at + first, end - first);
    }

    if (r->coarsest_shared_bin > COARSE_BIN)
        overlay_add_diagnostic(
            r->overlay, r->module, SEVERITY_WARNING,
            "the histogram's bins are %" PRIu32 " bytes each, larger than the functions "
            "of %s, so it cannot tell them apart%s. Profile one address range at a time",
            r->coarsest_shared_bin, profile_get_text(r->profile, r->module_name),
            r->coarsest_shared_bin < HOPELESS_BIN ? " and shares are by size" : "");
}

/* A line that the capture gives is not looked up again, nor is a part of a bin. */
static bool is_settled(const struct profile *profile, const struct location *location)
{
    return location->presymbolized_frame != NONE &&
           (location->span || !location->address ||
            profile->frames.at[location->presymbolized_frame].file);
}

/* Returns whether `symbol` is the function that the capture names, mangled or not. */
static bool is_same_function(const struct profile *profile, const struct function *function,
                             const struct symbol *symbol)
{
    SCRATCH(scratch);
    const char *name = profile_get_text(profile, function->name);
    return function->address == symbol->address || strcmp(name, symbol->name) == 0 ||
           strcmp(name, demangle_symbol(&scratch, symbol->name, true)) == 0;
}

/* Gives the pre-symbolized locations their link-time addresses, which a disassembly requires, where
 * the binary has the same function at that address. */
static void link_presymbolized_locations(struct profile_overlay *overlay,
                                         const struct symbolized_profile *binaries)
{
    const struct profile *profile = &overlay->profile;
    const struct symbol *last_symbol = nullptr;
    uint32_t last_function = NONE;
    bool is_match = false;
    for (uint32_t id = 0; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.at[id];
        if (!location->address || !is_settled(profile, location))
            continue;
        const struct binding *binding = get_binding(binaries, location->module);
        const struct location_symbols *symbols = profile_get_symbols(profile, id);
        uint64_t address;
        if (!binding || symbols->link_address ||
            !binding_to_link_address(binding, location->address, &address))
            continue;
        const struct extent *extent = binary_extent_at(binding->binary, address);
        if (!extent || !extent->symbol)
            continue;
        if (extent->symbol != last_symbol || symbols->function != last_function) {
            last_symbol = extent->symbol;
            last_function = symbols->function;
            is_match =
                is_same_function(profile, &profile->functions.at[last_function], last_symbol);
        }
        if (is_match)
            overlay_set_symbols(overlay, id, symbols->frame, address, 0);
    }
}

/* Removes the splits that a store provides for the modules that will be resolved again. */
static void remove_stale_splits(struct profile_overlay *overlay,
                                const struct symbolized_profile *binaries)
{
    struct profile *profile = &overlay->profile;
    struct split *splits = OVERLAY_EDIT(overlay, symbols.splits);
    uint32_t retained_count = 0;
    VEC_EACH (split, profile->symbols.splits) {
        uint32_t location = profile->stacks.at[split->bin_stack].location;
        if (!get_binding(binaries, profile->locations.at[location].module))
            splits[retained_count++] = *split;
    }
    profile->symbols.splits.count = retained_count;
}

/* `batch_of_module` gets one id for the modules that share a name and a binary, or NONE. Returns
 * the number of batches. */
static uint32_t assign_batches(const struct symbolized_profile *binaries, uint32_t *batch_of_module)
{
    SCRATCH(scratch);
    number_map batches = {};
    for (uint32_t id = 0; id < binaries->profile.modules.count; id++) {
        const struct binding *binding = get_binding(binaries, id);
        if (!binding)
            continue;
        uint32_t *batch = map_slot(&scratch, &batches,
                                   hash_mix(hash_mix(0, (uintptr_t)binding->binary),
                                            binaries->profile.modules.at[id].name));
        batch_of_module[id] = *batch = *batch == NONE ? batches.count - 1 : *batch;
    }
    return batches.count;
}

static void resolve_bound_modules(struct profile_overlay *overlay,
                                  const struct symbolized_profile *binaries, bool with_lines,
                                  unsigned jobs, source_checksum_table *checksums)
{
    const struct profile *profile = &overlay->profile;
    SCRATCH(scratch);
    uint32_t *batch_of_module = arena_indexes(&scratch, profile->modules.count);
    uint32_t batch_count = assign_batches(binaries, batch_of_module);
    if (!batch_count)
        return;
    remove_stale_splits(overlay, binaries);
    find_call_sites(overlay, binaries);
    if (with_lines)
        link_presymbolized_locations(overlay, binaries);

    uint32_t count = profile->locations.count, *batch_of = NEW(&scratch, uint32_t, count);
    for (uint32_t id = 0; id < count; id++) {
        const struct location *location = &profile->locations.at[id];
        batch_of[id] = is_settled(profile, location) ? NONE : batch_of_module[location->module];
    }
    struct groups groups = group_by(&scratch, batch_of, sizeof *batch_of, count, batch_count);
    for (uint32_t batch = 0; batch < batch_count; batch++) {
        step_advance(PK_STEP_SYMBOLS, batch, batch_count);
        struct resolver r = {overlay, profile, checksums, jobs, .unresolved_frame = NONE};
        ARENA_GUARD(&r.arena);
        VEC_RESERVE(&r.arena, r.pieces, groups.start[batch + 1] - groups.start[batch]);
        for (uint32_t i = groups.start[batch]; i < groups.start[batch + 1]; i++) {
            r.module = profile->locations.at[groups.members[i]].module;
            const struct binding *binding = &binaries->bindings.at[r.module];
            r.binary = binding->binary;
            r.module_name = profile->modules.at[r.module].name;
            r.with_lines = with_lines && r.binary->has_lines;
            cut_location(&r, binding, groups.members[i]);
        }
        if (r.binary && load_plan_retains(&profile->plan, DIMENSION_BUILDS))
            overlay->function_build = profile->modules.at[r.module].binary_id;
        if (r.binary)
            resolve_pieces(&r);
        overlay->function_build = 0;
    }
}

void resolve_locations(struct profile_overlay *overlay, const struct symbolized_profile *binaries,
                       bool with_lines, unsigned jobs, source_checksum_table *checksums)
{
    const struct profile *profile = &overlay->profile;
    overlay_complete_symbols(overlay);
    resolve_bound_modules(overlay, binaries, with_lines, jobs, checksums);
    SCRATCH(scratch);
    uint32_t *unresolved_frames = arena_indexes(&scratch, profile->modules.count);
    for (uint32_t id = 0; id < profile->locations.count; id++) {
        uint32_t module = profile->locations.at[id].module;
        if (profile_get_symbols(profile, id)->frame != NONE)
            continue;
        if (unresolved_frames[module] == NONE)
            unresolved_frames[module] =
                intern_unresolved_frame(overlay, profile->modules.at[module].name);
        overlay_set_symbols(overlay, id, unresolved_frames[module], 0, 0);
    }
}
