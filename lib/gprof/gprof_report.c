#include "gprof_report.h"

#include "binary_loader.h"
#include "disassemble.h"
#include "gmon_merge.h"
#include "gprof_files.h"
#include "gprof_layout.h"
#include "heading.h"
#include "report_runner.h"
#include "source_files.h"
#include "symbol_edit.h"

enum {
    ORDERS = PK_GPROF_FUNCTION_ORDER | PK_GPROF_FILE_ORDER,
    OF_FILES = PK_GPROF_FILE_INFO | PK_GPROF_DUMP | PK_GPROF_SUM,
};

struct gprof_run {
    const pk_gprof_options *options;
    pk_profile *handle;
    struct symbolized_profile extended; /* with the code that has no samples */
    struct snapshot snapshot;
    struct page *page;
    unsigned tables;
    index_vec listed;
    struct gprof_view view;
};

static void gprof_run_end(struct gprof_run *run)
{
    gprof_view_deinit(&run->view);
    snapshot_deinit(&run->snapshot);
    profile_deinit(&run->extended.profile);
    profile_handle_destroy(run->handle);
}

static pk_error *edit_symbols(const struct symbolized_profile *binaries,
                              const pk_gprof_options *options)
{
    bool replaced = false;
    for (uint32_t id = 0; id < binaries->profile.modules.count; id++) {
        const struct binding *binding = get_binding(binaries, id);
        bool is_main = binaries->profile.modules.at[id].flags & MODULE_IS_MAIN;
        if (binding && options->symbol_table && is_main)
            TRY(binary_replace_symbols(binding->binary, options->symbol_table));
        replaced |= binding && is_main;
        if (binding && (options->no_static || options->functions_only))
            binary_drop_locals(binding->binary, options->no_static);
    }
    return replaced || !options->symbol_table
               ? nullptr
               : error_create(PK_ERROR_MISMATCH,
                              "-S needs the executable too, though it may be stripped");
}

static pk_error *choose_tables(struct gprof_run *run)
{
    const struct profile *model = &run->handle->recorded;
    bool has_time = false, has_callers = false;
    VEC_EACH (module, model->modules)
        has_time |= module->addressing != ADDRESS_RANGE || module->high;
    VEC_EACH (arc, model->arcs)
        has_callers |= arc->caller != NONE;
    VEC_EACH (stack, model->stacks)
        has_callers |= stack->parent != NONE;
    run->tables = run->options->tables;
    if (!run->tables) {
        run->tables = (has_time ? PK_GPROF_FLAT : 0U) | (has_callers ? PK_GPROF_GRAPH : 0U);
        run->tables = (run->tables ? run->tables : PK_GPROF_COUNTS) & ~run->options->omitted;
    }
    if ((run->tables & PK_GPROF_FLAT) && !has_time)
        return error_create(PK_ERROR_MISMATCH,
                            "gmon.out file is missing histogram: it records no time");
    if ((run->tables & PK_GPROF_GRAPH) && !has_callers)
        return error_create(
            PK_ERROR_MISMATCH,
            "gmon.out file is missing call-graph data: compile with -pg, and not only link "
            "with it, or record with call stacks. -p gives the flat profile");
    return nullptr;
}

static pk_error *analyse(struct gprof_run *run)
{
    const pk_gprof_options *options = run->options;
    struct arena *arena = &run->page->arena;
    bool lists_all = options->unused_functions || (run->tables & (PK_GPROF_SOURCE | ORDERS)) ||
                     options->symspec_count;
    const struct symbolized_profile *binaries =
        lists_all || options->static_calls || options->no_static || options->symbol_table
            ? profile_handle_open_binaries(run->handle)
            : &run->handle->bound;
    TRY(edit_symbols(binaries, options));
    PROFILE_OVERLAY(overlay, &binaries->profile);
    if (lists_all)
        list_all_code(binaries, &overlay,
                      options->by_line &&
                          (options->unused_functions || (run->tables & PK_GPROF_SOURCE)),
                      arena, &run->listed);
    struct static_calls found = {};
    if (options->static_calls)
        TRY(list_static_calls(binaries, &overlay, run->handle->objdump, arena, &found));
    if (found.undecoded_reason)
        page_warn(run->page, "-c may miss calls: %s", found.undecoded_reason);
    run->extended.bindings = binaries->bindings;
    overlay_finish(&overlay, &run->extended.profile);
    snapshot_init(&run->snapshot, &run->extended,
                  (run->tables & ~(unsigned)(PK_GPROF_FLAT | ORDERS)) || options->by_line ||
                      options->inline_file_names || options->symspec_count,
                  run->handle->jobs);
    run->snapshot.names.style = run->handle->demangling;

    TRY(gprof_view_init(&run->view, &run->snapshot.names, options));
    const struct view *view = &run->view.view;
    VEC_EACH (call, found.calls)
        graph_add_calls(&run->view.graph, view_outer_row(view, call->caller),
                        view_outer_row(view, call->callee), 0);
    gprof_view_finish(&run->view);
    return nullptr;
}

/* gprof's layout has no room for remarks, so all go to the listener. */
static void warn(struct gprof_run *run)
{
    struct heading heading = heading_build(&run->view.view, &run->page->arena);
    VEC_EACH (spec, run->view.unmatched)
        page_warn(run->page, "the symspec '%s' matches nothing", *spec);
    if (heading.empty && (run->tables & PK_GPROF_FLAT) && run->view.view.whole == 0)
        page_warn(run->page, "%s", heading.empty);
    VEC_EACH (note, heading.notes)
        if (note->severity >= SEVERITY_HEADER)
            page_warn(run->page, "%s", note->text);
    if (!run->options->by_line &&
        profile_find_metric(&run->handle->recorded, METRIC_BLOCKS) != NONE)
        page_warn(run->page, "basic-block counts are shown only with -l");
}

static pk_error *write_source(struct gprof_run *run, struct gprof_page *layout)
{

    CLEANUP(listing_deinit) struct code_listing listing = {};
    CLEANUP(source_search_deinit)
    struct source_search search =
        create_source_search(&run->snapshot.symbolized, run->handle->source_directories);
    number_map files = gprof_source_files(&run->view, &run->listed, &run->page->arena);
    VEC_EACH (file, files)
        listing_add_source(&listing, &search, (string_id)file->key, file->value);
    TRY(check_report_sources(run->page, &listing));
    return gprof_write_source(layout, &listing);
}

static pk_error *write_tables(struct gprof_run *run)
{
    struct gprof_page layout = {run->page, &run->view,
                                run->tables & (PK_GPROF_FILE_INFO | PK_GPROF_DUMP)};
    bool graph_first = run->options->traditional;
    if ((run->tables & PK_GPROF_FLAT) && !graph_first)
        gprof_write_flat(&layout);
    if (run->tables & PK_GPROF_GRAPH)
        gprof_write_graph(&layout);
    if ((run->tables & PK_GPROF_FLAT) && graph_first)
        gprof_write_flat(&layout);
    if (run->tables & PK_GPROF_GRAPH)
        gprof_write_index(&layout);
    if (run->tables & PK_GPROF_COUNTS)
        gprof_write_counts(&layout);
    if (run->tables & PK_GPROF_SOURCE)
        TRY(write_source(run, &layout));
    if (run->tables & PK_GPROF_FUNCTION_ORDER)
        gprof_write_function_order(&layout);
    CLEANUP(file_close) struct file map = {};
    if (run->tables & PK_GPROF_FILE_ORDER) {
        TRY(file_open_stream(&map, run->options->file_map));
        gprof_write_file_order(&layout, map.data);
    }
    return file_check_unchanged(&map);
}

static uint64_t arc_key(uint64_t from, uint64_t self)
{
    return hash_mix(hash_mix(0, from), self);
}

static bool is_not_deleted(const void *deleted, const struct gmon_arc *arc)
{
    return map_get(deleted, arc_key(arc->from, arc->self)) == NONE;
}

/* Arcs that the symspecs delete stay out of the sum too. */
static pk_error *write_sum(const struct gprof_call *call, const struct gprof_run *run)
{
    static const enum gmon_layout layouts[] = {GMON_TAGGED, GMON_BSD_OLD, GMON_BSD_44};
    number_map deleted = {};
    const struct view *view = &run->view.view;
    for (uint32_t id = 0; run->view.arc_specs.count && id < view->profile->arcs.count; id++) {
        const struct arc *arc = &view->profile->arcs.at[id];
        const struct location *locations = view->profile->locations.at;
        if (!gprof_keeps_arc(&run->view,
                             view_outer_row(view, profile_get_call_site(view->profile, arc)),
                             view_outer_row(view, arc->callee)))
            *map_slot(&run->page->arena, &deleted,
                      arc_key(arc->caller == NONE ? 0 : locations[arc->caller].address,
                              locations[arc->callee].address)) = id;
    }
    return sum_files("gmon.sum", call->inputs, call->options,
                     (struct sum_style){layouts[call->gprof->sum_layout], is_not_deleted, &deleted,
                                        .retains_named_inputs = true},
                     nullptr);
}

pk_error *gprof_report_write(struct page *page, const struct gprof_call *call)
{
    const pk_gprof_options *options = call->gprof;
    TRY(check_output_spares_file(page->style.path, options->symbol_table));
    TRY(check_output_spares_file(page->style.path, options->file_map));
    uint8_t head[512];
    struct stat status;
    struct bytes table = options->symbol_table
                             ? file_head(options->symbol_table, head, sizeof head, &status)
                             : bytes_of("");
    if (binary_detect(table) && memchr(table.start, 0, table.size))
        return gprof_sum_ranks(page, call->options);
    if (options->tables & (PK_GPROF_FILE_INFO | PK_GPROF_DUMP))
        TRY(gprof_describe_files(page, call->inputs, options->tables));

    CLEANUP(gprof_run_end) struct gprof_run run = {options, .page = page};
    if (!options->tables || (options->tables & ~(unsigned)OF_FILES) || options->symspec_count) {
        pk_open_options open = call->options ? *call->options : (pk_open_options){};
        open.only_query = &(pk_query){.metric = options->metric,
                                      .by = options->by_line ? PK_BY_LINE : PK_BY_FUNCTION};
        TRY(profile_handle_open(
            &(struct open_request){call->inputs, &open,
                                   DIMENSION_CALLERS |
                                       (options->symbol_table ? DIMENSION_RAW_ADDRESSES : 0U),
                                   .retains_named_inputs = true},
            &run.handle));
        TRY(choose_tables(&run));
        TRY(analyse(&run));
        warn(&run);
        TRY(write_tables(&run));
        TRY(check_report_inputs(page, run.handle));
    }
    return options->tables & PK_GPROF_SUM ? write_sum(call, &run) : nullptr;
}
