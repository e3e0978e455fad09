#include "gprof_view.h"

#include "call_graph.h"
#include "symspec.h"
#include <math.h>

static struct row_key function_key(const void *context, uint32_t id)
{
    const struct profile *profile = context;
    struct row_key key = ROW_KEY_BLANK;
    key.function = profile_get_symbols(profile, id)->function;
    key.module = profile->functions.at[key.function].module;
    return key;
}

/* A function's first stretch is the function; a later one is named after its innermost. */
static struct row_key line_key(const void *context, uint32_t id)
{
    const struct profile *profile = context;
    const struct location_symbols *location = profile_get_symbols(profile, id);
    const struct frame *frame = &profile->frames.at[location->frame];
    struct row_key key = function_key(profile, id);
    if (frame->line && location->line_start != profile->functions.at[key.function].address)
        key = (struct row_key){MAX(location->line_start, 1),
                               frame->function,
                               key.module,
                               frame->file,
                               frame->line,
                               .number = -1};
    return key;
}

/* gprof shows the line of the address in the file, and that stands unless the function is wrong. */
static uint32_t recorded_caller(const struct view *view, const struct arc *arc)
{
    const struct location_symbols *locations = view->profile->symbols.locations.at;
    const uint32_t site = profile_get_call_site(view->profile, arc);
    bool same = arc->caller != NONE && site != NONE &&
                locations[arc->caller].function == locations[site].function;
    return view_outer_row(view, same ? arc->caller : site);
}

/* Counts where all runs have one rate, as gprof adds them up; else the captures' own metric. */
static pk_error *choose_unit(struct gprof_view *gprof, const struct profile *profile,
                             uint32_t *metric)
{
    TRY(select_metric(profile, gprof->options->metric, metric));
    const struct metric *own = &profile->metrics.at[*metric];
    gprof->unit = profile_get_text(profile, own->unit);
    gprof->per_unit = 1;
    if (strcmp(gprof->unit, UNIT_COUNT) == 0)
        gprof->unit = profile_get_text(profile, own->name);
    if (strcmp(gprof->unit, UNIT_NANOSECONDS) != 0)
        return nullptr;
    gprof->unit = "seconds";
    gprof->per_unit = 1e9;
    int64_t period_ns = profile_get_period_ns(profile);
    uint32_t counts = profile_find_metric(profile, profile_get_text(profile, own->counted_by));
    if (period_ns > 0 && counts != NONE) {
        *metric = counts;
        double rate = 1e9 / (double)period_ns, whole = round(rate);
        gprof->per_unit = round_saturating(1e9 / whole) == period_ns ? whole : rate;
    }
    return nullptr;
}

static bool *flags(struct gprof_view *gprof, bool **place)
{
    if (!*place)
        *place = NEW(&gprof->view.arena, bool, gprof->view.rows.count);
    return *place;
}

static void apply_symspec(struct gprof_view *gprof, const pk_symspec *spec)
{
    const struct view *view = &gprof->view;
    struct selection *selection = &gprof->selections[spec->list];
    struct bytes from, to;
    bool matched;
    if (spec->list == PK_SYMSPEC_GRAPH && symspec_split_arc(spec->text, &from, &to)) {
        struct arc_spec arc = {.exclude = spec->exclude};
        matched = symspec_mark(view, from, flags(gprof, &arc.from));
        matched &= symspec_mark(view, to, flags(gprof, &arc.to));
        VEC_PUSH(&gprof->view.arena, gprof->arc_specs, arc);
    } else {
        matched =
            symspec_mark(view, bytes_of(spec->text),
                         flags(gprof, spec->exclude ? &selection->excluded : &selection->included));
    }
    string_vec *unmatched = &gprof->unmatched;
    if (!matched && !(unmatched->count && unmatched->at[unmatched->count - 1] == spec->text))
        VEC_PUSH(&gprof->view.arena, *unmatched, spec->text);
}

static void exclude_profiler(struct gprof_view *gprof)
{
    static const char *const own[] = {
        "mcount",        "_mcount",    "__mcount",        "__mcount_internal",
        "_gprof_mcount", "__mcleanup", "_mcount_private", "__fentry__"};
    for (uint32_t row = 0; row < gprof->view.rows.count; row++) {
        const char *name = row_symbol(&gprof->view, row);
        for (size_t i = 0;
             i < ARRAY_SIZE(own) && (name[0] == 'm' || (name[0] == '_' && name[1] != 'Z')); i++)
            for (int list = PK_SYMSPEC_FLAT; list <= PK_SYMSPEC_TIME && strcmp(name, own[i]) == 0;
                 list++)
                flags(gprof, &gprof->selections[list].excluded)[row] = true;
    }
}

/* The samples of rows that the flat profile leaves out are discarded, for the call graph too. */
static void discard_samples(struct gprof_view *gprof)
{
    struct view *view = &gprof->view;
    bool *row_discarded = NEW(&view->arena, bool, view->rows.count);
    for (uint32_t row = 0; row < view->rows.count; row++)
        row_discarded[row] = !selection_has(&gprof->selections[PK_SYMSPEC_FLAT], row);
    view->row_discarded = row_discarded;
    view_set_metric(view, view->metric);
    gprof->total = view->shown;
}

bool gprof_keeps_arc(const struct gprof_view *gprof, uint32_t caller, uint32_t callee)
{
    bool any_included = false, excluded = false;
    VEC_EACH (spec, gprof->arc_specs) {
        bool matches = caller != NONE && spec->from[caller] && spec->to[callee];
        if (matches && !spec->exclude)
            return true;
        any_included |= !spec->exclude;
        excluded |= matches;
    }
    return !any_included && !excluded;
}

static bool keeps_arc(void *gprof, uint32_t caller, uint32_t callee)
{
    /* As in gprof, a counted call of code with no name is not shown. */
    const struct view *view = &((struct gprof_view *)gprof)->view;
    return gprof_keeps_arc(gprof, caller, callee) &&
           (view->totals != TOTALS_ESTIMATED ||
            row_function(view, callee)->linkage != LINKAGE_NO_SYMBOL);
}

static void collect_blocks(struct gprof_view *gprof)
{
    struct view *view = &gprof->view;
    const struct profile *profile = view->profile;
    uint32_t metric = gprof->options->by_line ? profile_find_metric(profile, METRIC_BLOCKS) : NONE;
    keyed_vec order = {};
    for (uint32_t id = 0; metric != NONE && id < profile->samples.count; id++) {
        uint32_t location_id = profile->stacks.at[profile->samples.at[id].stack].location;
        const struct location *location = &profile->locations.at[location_id];
        if (!location->span && location->kind == LOCATION_CODE)
            VEC_PUSH(&view->arena, order,
                     {profile_get_symbols(profile, location_id)->link_address, id});
    }
    sort_keyed(order.at, order.count);
    VEC_EACH (item, order)
        VEC_PUSH(&view->arena, gprof->blocks,
                 {item->key, view->leaf_row[profile->samples.at[item->id].stack],
                  column_get_total(&profile->metrics.at[metric].samples, item->id)});
    gprof->row_blocks = VEC_GROUP_BY(&view->arena, gprof->blocks, row, view->rows.count);
}

pk_error *gprof_view_init(struct gprof_view *gprof, struct names *names,
                          const pk_gprof_options *options)
{
    const struct profile *profile = names->profile;
    gprof->options = options;
    uint32_t metric;
    TRY(choose_unit(gprof, profile, &metric));
    view_init_with_keys(&gprof->view, names, metric, options->by_line ? line_key : function_key,
                        profile);
    for (size_t i = 0; i < options->symspec_count; i++)
        apply_symspec(gprof, &options->symspecs[i]);
    exclude_profiler(gprof);
    discard_samples(gprof);
    collect_blocks(gprof);
    gprof->bin_size = 2;
    VEC_EACH (location, profile->locations)
        if (location->kind == LOCATION_CODE)
            gprof->bin_size = MAX(gprof->bin_size, location->span);
    graph_collect_runs(&gprof->graph, &gprof->view,
                       &(struct graph_options){keeps_arc, recorded_caller, gprof, true});
    return nullptr;
}

/* Callers first: an entry is printed if a caller's is, unless the symspecs say otherwise. */
static void choose_entries(struct gprof_view *gprof)
{
    const struct graph *graph = &gprof->graph;
    const struct selection *selection = &gprof->selections[PK_SYMSPEC_GRAPH];
    bool *reached = NEW(&gprof->view.arena, bool, graph->nodes.count);
    gprof->in_graph = NEW(&gprof->view.arena, bool, graph->nodes.count);
    for (uint32_t i = graph->order.count; i--;) {
        uint32_t row = graph->order.at[i], unit = graph_unit(graph, row);
        bool included = selection->included && selection->included[row];
        bool excluded = selection->excluded && selection->excluded[row];
        gprof->in_graph[unit] = reached[unit];
        gprof->in_graph[row] = included || (!excluded && (reached[unit] || !selection->included));
        for (uint32_t k = graph->callees.start[row]; k < graph->callees.start[row + 1]; k++) {
            const struct edge *edge = &graph->edges.at[graph->callees.members[k]];
            if (!edge_is_inner(graph, edge))
                reached[graph_unit(graph, edge->callee)] |= gprof->in_graph[row];
        }
    }
}

void gprof_view_finish(struct gprof_view *gprof)
{
    struct graph *graph = &gprof->graph;
    const struct selection *time = &gprof->selections[PK_SYMSPEC_TIME];
    graph_find_cycles(graph);
    if (graph->totals == TOTALS_ESTIMATED || graph->totals == TOTALS_NONE)
        graph_set_fractions(graph, time->included, time->excluded);
    graph_propagate(graph);
    choose_entries(gprof);
    for (uint32_t i = graph->order.count; i--;)
        gprof->graph_total += shown_self(&graph->nodes.at[graph->order.at[i]]);
    gprof->ranking = ranking_build(graph, &graph->arena);
}

void gprof_view_deinit(struct gprof_view *gprof)
{
    graph_deinit(&gprof->graph);
    view_deinit(&gprof->view);
}

static int compare_flat(const void *context, uint32_t left, uint32_t right)
{
    const struct graph *graph = context;
    const struct node *a = &graph->nodes.at[left], *b = &graph->nodes.at[right];
    int order = ORDER(b->self, a->self);
    order = order ? order : ORDER(b->calls, a->calls);
    order = order ? order : strcmp(row_symbol(graph->view, left), row_symbol(graph->view, right));
    return order ? order : ORDER(graph->address_rank[left], graph->address_rank[right]);
}

index_vec gprof_flat_order(const struct gprof_view *gprof, struct arena *arena)
{
    index_vec rows = {};
    for (uint32_t row = 0; row < gprof->graph.row_count; row++) {
        const struct node *node = &gprof->graph.nodes.at[row];
        if ((node->self != 0 || node->calls || gprof->options->unused_functions) &&
            selection_has(&gprof->selections[PK_SYMSPEC_FLAT], row))
            VEC_PUSH(arena, rows, row);
    }
    sort_ids(rows.at, rows.count, compare_flat, &gprof->graph);
    return rows;
}
