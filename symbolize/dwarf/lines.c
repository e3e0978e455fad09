#include "lines.h"

#include "elf_binary.h"
#include "go_lines.h"
#include "hash.h"
#include "jitdump_binary.h"
#include "line_program.h"
#include "package.h"
#include "sort.h"
#include "workers.h"
#include <dwarf.h>

/* Nesting beyond this is not followed, which bounds our own stack. */
enum { DEPTH_MAX = 512 };

/* A handle caches all that it has read, so it is opened afresh after this much .debug_info. */
enum { HANDLE_BUDGET = 1 << 20 };

struct unit {
    Dwarf_Off offset, size;
    uint32_t query_count;
};

struct worker {
    struct arena arena;
    struct dwarf_handle handle;
    Dwarf_Off used;
    const char *corrupt_section;
    bool lacks_split_units;
};

struct batch {
    const struct binary *binary;
    struct debug_info info;
    struct line_query *queries;
    uint32_t count, assigned_count;
    VEC(struct unit) units;
    uint32_t *unit_of;                 /* by query */
    const struct source_line **scopes; /* by query: its function, without file and line */
    bool *in_function;                 /* by query: a subprogram's ranges hold it */
    const struct symbol **functions;   /* by query; only for lines_find_functions() */
    bool needs_subprograms;
    struct worker *workers;
    unsigned worker_count;
};

/* The work on one unit. */
struct walk_state {
    struct batch *batch;
    uint32_t unit, in_function_count;
    bool thorough, has_inlined_code;
    const struct range_reader *ranges; /* nullptr if libdw reads them */
    const char *unit_name;
    struct arena *keep;
    struct arena scratch;
    struct line_program program;
    number_map origins; /* from an abstract function's entry to `functions` */
    VEC(struct source_line) functions;
};

/* Linkers leave what they discard at address 0, which may also be live code. */
static bool is_live(const struct binary *binary, uint64_t start, uint64_t end)
{
    if (start >= end || !binary_section_at(binary, start))
        return false;
    if (start > 1)
        return true;
    const struct extent *first = binary_extent_at(binary, 0),
                        *last = binary_extent_at(binary, end - 1);
    return first && first->symbol->kind == SYMBOL_FUNCTION && last && last->end == end;
}

static uint32_t first_query_from(const struct batch *batch, uint64_t address)
{
    return address
               ? count_at_most(batch->queries, batch->count, sizeof *batch->queries, address - 1)
               : 0;
}

/* The queries in a DIE's live ranges, one after another. Zero-initialize all but the first three.
 */
struct covered {
    const struct batch *batch;
    Dwarf_Die *die;
    const struct range_reader *ranges;
    ptrdiff_t next_range;
    Dwarf_Addr base, start, end;
    uint32_t next_query;
};

static ptrdiff_t read_range(struct covered *c)
{
    return c->ranges
               ? range_reader_read(c->ranges, c->die, c->next_range, &c->base, &c->start, &c->end)
               : dwarf_ranges(c->die, c->next_range, &c->base, &c->start, &c->end);
}

static uint32_t covered_next(struct covered *c)
{
    const struct batch *batch = c->batch;
    while (c->next_query >= batch->count || batch->queries[c->next_query].address >= c->end) {
        c->next_range = read_range(c);
        if (c->next_range <= 0)
            return NONE;
        c->start &= batch->info.address_mask;
        c->end &= batch->info.address_mask;
        c->next_query =
            is_live(batch->binary, c->start, c->end) ? first_query_from(batch, c->start) : NONE;
    }
    return c->next_query++;
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool open_program(struct line_program *program, struct arena *arena,
                         const struct debug_info *info, Dwarf_Die *unit)
{
    return line_program_init(program, arena, info,
                             die_get_number(unit, DW_AT_stmt_list, UINT64_MAX),
                             text_attribute(unit, DW_AT_comp_dir));
}

/* Assigns `query` to `unit`, which will be the next of `batch->units`, unless it has a unit. */
static void assign_query(struct batch *batch, struct unit *unit, uint32_t query)
{
    if (batch->unit_of[query] != NONE)
        return;
    batch->unit_of[query] = batch->units.count;
    unit->query_count++;
    batch->assigned_count++;
}

static void assign_by_line_program(struct batch *batch, struct unit *unit, Dwarf_Die *die)
{
    SCRATCH(scratch);
    struct line_program program;
    if (!open_program(&program, &scratch, &batch->info, die))
        return;
    for (line_sequence rows = {}; line_program_next(&program, &rows);) {
        uint64_t start = rows.at[0].start, end = rows.at[rows.count - 1].start;
        for (uint32_t i = is_live(batch->binary, start, end) ? first_query_from(batch, start)
                                                             : NONE;
             i < batch->count && batch->queries[i].address < end; i++)
            assign_query(batch, unit, i);
    }
}

/* By the units' own ranges, since clang writes no .debug_aranges. Those are optional too, and then
 * the line program decides. Returns false if a unit header is corrupt. */
static bool assign_units(struct batch *batch, struct arena *arena, Dwarf *dwarf)
{
    VEC(struct unit) units_without_ranges = {};
    size_t header_size;
    int status;
    Dwarf_Die die;
    for (Dwarf_Off offset = 0, next; (status = dwarf_nextcu(dwarf, offset, &next, &header_size,
                                                            nullptr, nullptr, nullptr)) == 0;
         offset = next) {
        struct unit unit = {offset + header_size, next - offset, 0};
        memory_require_room();
        if (!dwarf_offdie(dwarf, unit.offset, &die) || dwarf_tag(&die) == DW_TAG_invalid)
            return false;
        struct range_reader ranges;
        struct covered covered = {
            batch, &die, range_reader_init_narrow(&ranges, &batch->info, &die) ? &ranges : nullptr};
        for (uint32_t query; (query = covered_next(&covered)) != NONE;)
            assign_query(batch, &unit, query);
        if (unit.query_count)
            VEC_PUSH(arena, batch->units, unit);
        else if (!covered.end && dwarf_tag(&die) == DW_TAG_compile_unit)
            VEC_PUSH(arena, units_without_ranges, unit);
    }
    VEC_EACH (unit, units_without_ranges) {
        if (batch->assigned_count < batch->count && dwarf_offdie(dwarf, unit->offset, &die))
            assign_by_line_program(batch, unit, &die);
        if (unit->query_count)
            VEC_PUSH(arena, batch->units, *unit);
    }
    return status > 0;
}

static const char *get_function_name(Dwarf_Die *die)
{
    const char *name = text_attribute(die, DW_AT_linkage_name);
    name = name ? name : text_attribute(die, DW_AT_MIPS_linkage_name);
    return name ? name : text_attribute(die, DW_AT_name);
}

static uint32_t get_declaration_line(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line;
    return dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_line, &attribute), &line) == 0
               ? (uint32_t)line
               : 0;
}

static struct source_line inlined_function(struct walk_state *state, Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin = *call;
    dwarf_formref_die(dwarf_attr(call, DW_AT_abstract_origin, &attribute), &origin);
    uint32_t *known = map_slot(&state->scratch, &state->origins, (uintptr_t)origin.addr);
    if (*known == NONE) {
        const char *name = get_function_name(&origin);
        *known = state->functions.count;
        VEC_PUSH(&state->scratch, state->functions,
                 {.function = arena_strdup(state->keep, name ? name : "[inlined]"),
                  .declaration_line = get_declaration_line(&origin),
                  .function_is_static = !dwarf_hasattr_integrate(&origin, DW_AT_external)});
    }
    return state->functions.at[*known];
}

static const struct source_line *line_in(struct walk_state *state, const struct source_line *scope,
                                         uint64_t file, uint64_t line)
{
    struct source_line *result = NEW(state->keep, struct source_line, 1);
    if (scope)
        *result = *scope;
    const struct line_file *source = line_program_file(&state->program, state->keep, file);
    result->file = source ? source->path : nullptr;
    result->md5 = source ? source->md5 : nullptr;
    result->line = result->file ? (uint32_t)line : 0;
    return result;
}

static const struct source_line *enter_inlined(struct walk_state *state, Dwarf_Die *call,
                                               const struct source_line *outer)
{
    struct source_line *scope = NEW(state->keep, struct source_line, 1);
    *scope = inlined_function(state, call);
    scope->inlined_into = line_in(state, outer, die_get_number(call, DW_AT_call_file, NONE),
                                  die_get_number(call, DW_AT_call_line, 0));
    return scope;
}

static const struct source_line *enter_subprogram(struct walk_state *state, Dwarf_Die *die)
{
    struct source_line *scope = NEW(state->keep, struct source_line, 1);
    scope->declaration_line = get_declaration_line(die);
    return scope;
}

/* Describes the current range of `covered`, whose DIE is a subprogram. */
static const struct symbol *create_function_symbol(struct walk_state *state,
                                                   const struct covered *covered)
{
    struct covered first = {.die = covered->die, .ranges = covered->ranges};
    read_range(&first);
    const char *name = get_function_name(covered->die);
    /* The first range has the entry, and compilers name the others in this way. */
    const char *suffix = first.start == covered->start || first.start == first.end ? "" : ".cold";
    struct symbol *symbol = NEW(state->keep, struct symbol, 1);
    *symbol = (struct symbol){.address = covered->start,
                              .size = covered->end - covered->start,
                              .name = name ? JOIN(state->keep, name, suffix) : "",
                              .is_local = !dwarf_hasattr_integrate(covered->die, DW_AT_external)};
    if (symbol->is_local && state->unit_name)
        symbol->file = arena_strdup(state->keep, path_base(state->unit_name));
    return symbol;
}

/* Returns whether any of the unit's queries lie in this function or inlined call. */
static bool claim(struct walk_state *state, Dwarf_Die *die, bool inlined,
                  const struct source_line **scope)
{
    struct batch *batch = state->batch;
    struct covered covered = {batch, die, state->ranges};
    const struct symbol *function = nullptr;
    bool any = false;
    for (uint32_t query; (query = covered_next(&covered)) != NONE;) {
        if (batch->unit_of[query] != state->unit)
            continue;
        if (!any)
            *scope = inlined ? enter_inlined(state, die, *scope) : enter_subprogram(state, die);
        any = true;
        batch->scopes[query] = *scope;
        state->in_function_count += !batch->in_function[query];
        batch->in_function[query] = true;
        if (batch->functions && !inlined) {
            if (!function || function->address != covered.start)
                function = create_function_symbol(state, &covered);
            batch->functions[query] = function;
        }
    }
    return any;
}

static bool has_unclaimed_queries(const struct walk_state *state)
{
    return state->in_function_count < state->batch->units.at[state->unit].query_count;
}

static void walk_children(struct walk_state *state, Dwarf_Die *parent,
                          const struct source_line *outer, bool in_code, unsigned depth)
{
    Dwarf_Die die;
    if (depth == DEPTH_MAX || dwarf_child(parent, &die) != 0)
        return;
    do {
        const struct source_line *scope = outer;
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram) {
            bool claimed = claim(state, &die, false, &scope);
            bool has_calls = claimed && state->has_inlined_code;
            if (has_calls || state->thorough)
                walk_children(state, &die, scope, has_calls, depth + 1);
        } else if (tag == DW_TAG_inlined_subroutine) {
            if (in_code && claim(state, &die, true, &scope))
                walk_children(state, &die, scope, true, depth + 1);
        } else if (tag == DW_TAG_namespace || tag == DW_TAG_lexical_block || tag == DW_TAG_module ||
                   tag == DW_TAG_try_block || tag == DW_TAG_catch_block ||
                   (state->thorough && (tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
                                        tag == DW_TAG_union_type))) {
            walk_children(state, &die, scope, in_code, depth + 1);
        }
    } while ((state->has_inlined_code || has_unclaimed_queries(state)) &&
             dwarf_siblingof(&die, &die) == 0);
}

static bool has_inlined_code(Dwarf_Die *unit)
{
    size_t size;
    Dwarf_Abbrev *entry;
    for (Dwarf_Off offset = 0;
         (entry = dwarf_getabbrev(unit, offset, &size)) && entry != DWARF_END_ABBREV;
         offset += size)
        if (dwarf_getabbrevtag(entry) == DW_TAG_inlined_subroutine)
            return true;
    return false;
}

/* Returns false if `unit` is a skeleton whose split unit was not found. */
static bool find_scopes(struct walk_state *state, Dwarf_Die *unit)
{
    const struct batch *batch = state->batch;
    CLEANUP(package_unit_close) struct package_unit package_unit = {};
    uint8_t type;
    Dwarf_Die split = {};
    struct range_reader narrow_ranges;
    if (range_reader_init_narrow(&narrow_ranges, &batch->info, unit)) {
        state->ranges = &narrow_ranges;
    } else if (package_unit_open(&package_unit, &batch->info, unit)) {
        state->ranges = &package_unit.ranges;
        unit = &package_unit.die;
    } else if (dwarf_cu_info(unit->cu, nullptr, &type, nullptr, &split, nullptr, nullptr,
                             nullptr) == 0 &&
               type == DW_UT_skeleton) {
        if (!split.addr)
            return false;
        unit = &split;
        dwarf_install_oom_handler(dwarf_cu_getdwarf(split.cu));
    }
    state->has_inlined_code = !batch->functions && has_inlined_code(unit);
    state->unit_name = batch->functions ? text_attribute(unit, DW_AT_name) : nullptr;
    if (state->has_inlined_code || batch->needs_subprograms)
        walk_children(state, unit, nullptr, false, 0);
    /* Lambdas and nested functions are children of types and of other functions. */
    state->thorough = has_unclaimed_queries(state) && (state->has_inlined_code || batch->functions);
    if (state->thorough)
        walk_children(state, unit, nullptr, false, 0);
    state->ranges = nullptr;
    return true;
}

static void answer_queries(struct walk_state *state, const line_sequence *sequence)
{
    struct batch *batch = state->batch;
    const struct line_stretch *stretch = sequence->at, *end = &sequence->at[sequence->count - 1];
    if (!is_live(batch->binary, stretch->start, end->start))
        return;
    uint32_t previous = NONE;
    for (uint32_t i = first_query_from(batch, stretch->start);
         i < batch->count && batch->queries[i].address < end->start; i++) {
        struct line_query *query = &batch->queries[i];
        if (batch->unit_of[i] != state->unit || query->found)
            continue;
        for (; stretch[1].start <= query->address; stretch++)
            previous = NONE;
        query->line_start = stretch->start;
        if (previous != NONE && batch->scopes[previous] == batch->scopes[i])
            query->found = batch->queries[previous].found;
        else if (stretch->line || (batch->scopes[i] && batch->scopes[i]->inlined_into))
            query->found = line_in(state, batch->scopes[i], stretch->file, stretch->line);
        previous = i;
    }
}

static pk_error *resolve_unit(void *context, uint32_t item, unsigned worker_number)
{
    struct batch *batch = context;
    struct worker *worker = &batch->workers[worker_number];
    DWARF_MAPPING_GUARD(batch->binary);
    if (!worker->handle.elf || worker->used > HANDLE_BUDGET) {
        dwarf_handle_close(&worker->handle);
        worker->handle = dwarf_handle_open(&batch->info);
        worker->used = 0;
    }
    worker->used += batch->units.at[item].size;
    struct walk_state state = {.batch = batch, .unit = item, .keep = &worker->arena};
    ARENA_GUARD(&state.scratch);
    memory_require_room();
    elfutils_clear_errors();
    Dwarf_Die unit;
    if (!dwarf_offdie(worker->handle.dwarf, batch->units.at[item].offset, &unit)) {
        worker->corrupt_section = ".debug_info";
    } else if (open_program(&state.program, &state.scratch, &batch->info, &unit)) {
        worker->lacks_split_units |= !find_scopes(&state, &unit);
        for (line_sequence sequence = {};
             !batch->functions && line_program_next(&state.program, &sequence);)
            answer_queries(&state, &sequence);
    } else if (dwarf_hasattr(&unit, DW_AT_stmt_list)) {
        worker->corrupt_section = ".debug_line";
    }
    elfutils_check_memory();
    return nullptr;
}

static void batch_deinit(struct batch *batch)
{
    for (unsigned i = 0; i < batch->worker_count; i++) {
        dwarf_handle_close(&batch->workers[i].handle);
        arena_deinit(&batch->workers[i].arena);
    }
    debug_info_deinit(&batch->info);
}

static struct line_problems collect_problems(const struct batch *batch)
{
    struct line_problems problems = {};
    for (unsigned i = 0; i < batch->worker_count; i++) {
        problems.lacks_split_units |= batch->workers[i].lacks_split_units;
        if (!problems.corrupt_section)
            problems.corrupt_section = batch->workers[i].corrupt_section;
    }
    problems.corrupt_path = problems.corrupt_section ? batch->info.source->path : nullptr;
    const struct debug_info *files[] = {batch->info.package, batch->info.common_file, &batch->info};
    for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
        if (files[i] && files[i]->corrupt_section) {
            problems.corrupt_path = files[i]->source->path;
            problems.corrupt_section = files[i]->corrupt_section;
        }
    }
    return problems;
}

/* Fills `functions` if it is not nullptr, and else the results of `queries`. */
static struct line_problems run_batch(struct arena *arena, const struct binary *binary,
                                      struct line_query *queries, uint32_t count, unsigned jobs,
                                      const struct symbol **functions, bool needs_subprograms)
{
    SCRATCH(scratch);
    DWARF_MAPPING_GUARD(binary);
    CLEANUP(batch_deinit)
    struct batch batch = {.binary = binary,
                          .queries = queries,
                          .count = count,
                          .unit_of = arena_indexes(&scratch, count),
                          .scopes = NEW(&scratch, const struct source_line *, count),
                          .in_function = NEW(&scratch, bool, count),
                          .functions = functions,
                          .needs_subprograms = needs_subprograms,
                          .workers = NEW(&scratch, struct worker, jobs),
                          .worker_count = jobs};
    debug_info_init(&batch.info, binary, jobs);
    batch.workers[0].handle = dwarf_handle_open(&batch.info);
    Dwarf *dwarf = batch.workers[0].handle.dwarf;
    bool has_corrupt_units = !dwarf || !assign_units(&batch, &scratch, dwarf);
    elfutils_check_memory();
    workers_run_all(jobs, batch.units.count, resolve_unit, &batch);
    if (has_corrupt_units)
        batch.workers[0].corrupt_section = ".debug_info";
    for (unsigned i = 0; i < jobs; i++)
        arena_adopt(arena, &batch.workers[i].arena);
    file_release_all(&batch.info.source->file);
    struct line_problems problems = collect_problems(&batch);
    if (problems.corrupt_section)
        problems.corrupt_section = arena_strdup(arena, problems.corrupt_section);
    return problems;
}

static void resolve_jit_line(struct arena *arena, const struct binary *binary,
                             struct line_query *query)
{
    const struct jit_line *entry =
        jitdump_binary_find_line(binary, query->address, &query->line_start);
    if (!entry)
        return;
    struct source_line *line = NEW(arena, struct source_line, 1);
    *line = (struct source_line){.file = entry->file, .line = entry->line};
    query->found = line;
}

struct line_problems lines_resolve(struct arena *arena, struct binary *binary,
                                   struct line_query *queries, uint32_t count, unsigned jobs,
                                   bool needs_declarations)
{
    if (binary->kind == &binary_kind_jitdump)
        for (uint32_t i = 0; i < count; i++)
            resolve_jit_line(arena, binary, &queries[i]);
    else if (binary->go_table)
        go_lines_resolve(arena, binary->go_table, queries, count);
    else
        return run_batch(arena, binary, queries, count, jobs, nullptr, needs_declarations);
    return (struct line_problems){};
}

const struct symbol **lines_find_functions(struct arena *arena, struct binary *binary,
                                           struct line_query *queries, uint32_t count,
                                           unsigned jobs)
{
    const struct symbol **functions = NEW(arena, const struct symbol *, count);
    run_batch(arena, binary, queries, count, jobs, functions, true);
    return functions;
}

void lines_list_starts(struct arena *arena, const struct binary *binary, address_vec *out)
{
    DWARF_MAPPING_GUARD(binary);
    CLEANUP(debug_info_deinit) struct debug_info info;
    debug_info_init(&info, binary, 1);
    CLEANUP(dwarf_handle_close) struct dwarf_handle handle = dwarf_handle_open(&info);
    Dwarf_Die die;
    for (Dwarf_CU *unit = nullptr;
         handle.dwarf &&
         dwarf_get_units(handle.dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
        SCRATCH(scratch);
        struct line_program program;
        if (!open_program(&program, &scratch, &info, &die))
            continue;
        for (line_sequence rows = {}; line_program_next(&program, &rows);)
            for (uint32_t i = 0; i + 1 < rows.count &&
                                 is_live(binary, rows.at[0].start, rows.at[rows.count - 1].start);
                 i++)
                VEC_PUSH(arena, *out, rows.at[i].start);
    }
    elfutils_check_memory();
}
