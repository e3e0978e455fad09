#include "flat.h"

#include "call_graph.h"
#include "function_selection.h"
#include "name_filter.h"
#include "sort.h"
#include "stack_walk.h"
#include <math.h>

double sampling_error(double part, double count)
{
    double share = count > 0 ? fmin(fabs(part) / count, 1) : 0;
    return count > 0 ? 1.96 * sqrt(share * (1 - share) / count) : 0;
}

struct figures {
    const struct view *view;
    struct flat_row *rows; /* by row of the view */
};

/* What orders the rows that have one self cost. */
struct tie {
    int64_t calls;
    double total;
    uint32_t function_rank, row;
};

static int compare_ties(const void *left, const void *right, void *view)
{
    const struct tie *a = left, *b = right;
    int order = ORDER(b->calls, a->calls);
    order = order ? order : ORDER(b->total, a->total);
    order = order ? order : ORDER(a->function_rank, b->function_rank);
    order = order ? order : compare_row_keys(view, a->row, b->row);
    return order ? order : ORDER(a->row, b->row);
}

/* Rows by line or address are many to a function, so its name is compared once and not for each. */
static uint32_t *rank_by_function(const struct view *view, const index_vec *rows,
                                  struct arena *arena)
{
    uint32_t *ranks = arena_indexes(arena, view->profile->functions.count);
    index_vec functions = {};
    VEC_EACH (row, *rows) {
        uint32_t function = view->rows.at[*row].function;
        if (ranks[function] == NONE)
            VEC_PUSH(arena, functions, function);
        ranks[function] = 0;
    }
    sort_ids(functions.at, functions.count, compare_functions, view->profile);
    for (uint32_t i = 0; i < functions.count; i++)
        ranks[functions.at[i]] = i;
    return ranks;
}

/* By self cost in linear time, which leaves only the ties to compare. */
static void sort_rows(index_vec *rows, const struct figures *figures)
{
    const struct view *view = figures->view;
    SCRATCH(scratch);
    struct keyed *order = NEW(&scratch, struct keyed, rows->count);
    const uint32_t *ranks = view->by == PK_BY_LINE || view->by == PK_BY_ADDRESS
                                ? rank_by_function(view, rows, &scratch)
                                : nullptr;
    for (uint32_t i = 0; i < rows->count; i++) {
        double size = fabs(figures->rows[rows->at[i]].self);
        uint64_t bits; /* which rise with it */
        memcpy(&bits, &size, sizeof bits);
        order[i] = (struct keyed){~bits, rows->at[i]};
    }
    sort_keyed(order, rows->count);
    struct tie *ties = NEW(&scratch, struct tie, rows->count);
    for (uint32_t first = 0, end = 0; first < rows->count; first = end) {
        for (; end < rows->count && order[end].key == order[first].key; end++) {
            uint32_t id = order[end].id;
            const struct flat_row *row = &figures->rows[id];
            /* An estimate's last bits depend on the order of the arcs. */
            ties[end - first] =
                (struct tie){row->calls, view->totals == TOTALS_EXACT ? fabs(row->total) : 0,
                             ranks ? ranks[view->rows.at[id].function] : 0, id};
        }
        sort_array_with_context(ties, end - first, sizeof *ties, compare_ties, (void *)view);
        for (uint32_t i = first; i < end; i++)
            rows->at[i] = ties[i - first].row;
    }
}

static bool chain_has(const struct view *view, uint32_t start, uint32_t end, uint32_t row)
{
    while (start < end && view->chains.at[start] != row)
        start++;
    return start < end;
}

static void add_site_cost(const struct view *view, uint32_t site, double cost, double *totals)
{
    for (uint32_t i = view->chain_start[site]; i < view->chain_start[site + 1]; i++)
        if (!chain_has(view, view->chain_start[site], i, view->chains.at[i]))
            totals[view->chains.at[i]] += cost;
    if (view->estimated_classes && view_outer_row(view, site) == NONE)
        totals[view_get_arc_row(view, site)] += cost;
}

/* A line or an inlined function has what it costs itself, and what the calls made from it cost. */
static void add_arc_costs(const struct view *view, const struct view *by_function, double *totals)
{
    const struct profile *profile = view->profile;
    if (view->estimated_classes) {
        VEC_EACH (arc, view_get_estimate(view)->arcs)
            if (arc->cost != 0)
                add_site_cost(view, arc->site, arc->cost, totals);
        return;
    }
    GRAPH(graph);
    graph_build(&graph, by_function);
    const double *costs = graph_arc_costs(&graph, &graph.arena);
    for (uint32_t id = 0; id < profile->arcs.count; id++)
        if (costs[id] != 0)
            add_site_cost(view, profile_get_call_site(profile, &profile->arcs.at[id]), costs[id],
                          totals);
}

static bool has_function_rows(const struct view *view)
{
    return view->by == PK_BY_FUNCTION && !view->inlines;
}

/* Whether each row is a function or a part of one. */
static bool has_code_rows(const struct view *view)
{
    return !view->context_row && view->by != PK_BY_FILE && view->by != PK_BY_MODULE;
}

/* Adds the values of `part`, whose runs have one class, to `rows`. `by_function` is the same part
 * of the view by function, or nullptr if the totals do not need it. */
static void add_part(struct flat *flat, struct flat_row *rows, const struct view *part,
                     const struct view *by_function, const struct module_selection *modules)
{
    SCRATCH(scratch);
    const bool from_graph = view_has_arc_totals(part) && has_function_rows(part);
    GRAPH(graph);
    /* Only the fractions of an estimate need their sums in a fixed order. */
    if (has_code_rows(part) && (part->profile->calls.totals.count || from_graph))
        graph_collect(&graph, part,
                      &(struct graph_options){.in_first_seen_order = !view_has_estimates(part)});
    double *totals = nullptr;
    if (from_graph) {
        graph_find_cycles(&graph);
        graph_propagate(&graph);
    } else if (flat->has_totals) {
        totals = stack_row_totals(part, &scratch);
        if (view_has_arc_totals(part))
            add_arc_costs(part, by_function, totals);
    }
    flat->has_calls |= graph.has_calls;
    const double *self = view_weigh_rows(part, &scratch, &view_metric(part)->samples);
    for (uint32_t id = 0; id < part->rows.count; id++) {
        /* Only stacks show what a row outside the modules spends in them. */
        if (self[id] == 0 && part->totals != TOTALS_EXACT &&
            !module_selection_contains(modules, part->rows.at[id].module))
            continue;
        struct flat_row *row = &rows[id];
        double total = totals       ? fmin(totals[id], part->whole)
                       : from_graph ? node_total(&graph.nodes.at[id])
                                    : NAN;
        row->self += self[id];
        row->total += total;
        if (!graph.has_calls)
            continue;
        const struct node *node = &graph.nodes.at[id];
        row->calls = add_saturating(row->calls, node->calls);
        row->recursive_calls = add_saturating(row->recursive_calls, node->inner_calls);
        if (part->whole > 0)
            counted_cost_add(&row->counted, (struct counted_cost){self[id], total, node->calls});
    }
}

struct flat_row *flat_compute_rows(const struct view *view, const struct view *by_function,
                                   const struct module_selection *modules, struct arena *arena)
{
    struct flat_row *rows = NEW(arena, struct flat_row, view->rows.count);
    add_part(&(struct flat){.has_totals = true}, rows, view, by_function, modules);
    return rows;
}

static pk_error *add_parts(struct flat *flat, struct flat_row *rows, const struct view *view,
                           const pk_query *query)
{
    SCRATCH(scratch);
    struct module_selection modules;
    TRY(match_modules(view->profile, query->module, &scratch, &modules));
    /* Arcs cannot tell a call back into a file or module from a first one. */
    flat->has_totals = view_has_arc_totals(view)
                           ? has_code_rows(view)
                           : !view->context_row && (view->totals || view->inlines);
    VIEW(by_function);
    VIEW_PARTS(function_parts);
    if (flat->has_totals && view->profile->arcs.count && !view->estimated_classes &&
        !has_function_rows(view)) {
        pk_query function_query = *query;
        function_query.by = PK_BY_FUNCTION;
        function_query.inlines = false;
        function_query.metric = profile_get_text(view->profile, view_metric(view)->name);
        TRY(view_init(&by_function, view->names, &function_query));
        view_split_by_class(&by_function, &function_parts);
    }
    VIEW_PARTS(parts);
    view_split_by_class(view, &parts);
    for (uint32_t i = 0; i < parts.count; i++)
        add_part(flat, rows, &parts.at[i], function_parts.count ? &function_parts.at[i] : nullptr,
                 &modules);
    return nullptr;
}

pk_error *flat_build(struct flat *flat, struct arena *arena, const struct view *view,
                     const pk_query *query)
{
    SCRATCH(scratch);
    *flat = (struct flat){};
    struct figures figures = {view, NEW(&scratch, struct flat_row, view->rows.count)};
    TRY(add_parts(flat, figures.rows, view, query));
    bool *is_selected = nullptr;
    TRY(match_functions(view->names, query->function, "--function", &scratch, &is_selected));

    const struct column *counts = view_sample_counts(view);
    const double *samples = counts ? view_weigh_rows(view, &scratch, counts) : nullptr;
    flat->sample_count = counts ? 0 : NAN;
    index_vec shown = {};
    for (uint32_t id = 0; id < view->rows.count; id++) {
        uint32_t function = view->rows.at[id].function;
        struct flat_row *row = &figures.rows[id];
        row->row = id;
        row->total = flat->has_totals ? row->total : NAN;
        row->calls = flat->has_calls ? row->calls : -1;
        row->samples = samples ? samples[id] : NAN;
        flat->sample_count += fabs(row->samples);
        bool has_values =
            row->self != 0 || fabs(row->total) > 0 || row->calls > 0 || row->recursive_calls > 0;
        if (has_values && (!is_selected || function == NONE || is_selected[function]))
            VEC_PUSH(&scratch, shown, id);
    }
    sort_rows(&shown, &figures);
    VEC_RESERVE(arena, flat->rows, shown.count);
    VEC_EACH (id, shown)
        VEC_PUSH(arena, flat->rows, figures.rows[*id]);
    return nullptr;
}

static pk_error *init_for_metric(struct flat *flat, struct view *view, struct names *names,
                                 pk_query query, uint32_t metric)
{
    query.metric = profile_get_text(names->profile, names->profile->metrics.at[metric].name);
    TRY(view_init(view, names, &query));
    /* flat_build() applies --function to rows that have a function. */
    TRY(has_code_rows(view) ? nullptr : view_select_functions(view, &query, false));
    return flat_build(flat, &view->arena, view, &query);
}

/* Stores the costs of `other` as those of `operand`, and adds the rows that `flat` lacks.
 * `costs_by_row` has the `operand_costs` of each row of the view, or nullptr. */
static void merge_operand(struct flat *flat, struct cost_pair **costs_by_row,
                          const struct flat *other, uint32_t operand, struct arena *arena)
{
    VEC_EACH (row, other->rows) {
        if (!costs_by_row[row->row]) {
            costs_by_row[row->row] = NEW(arena, struct cost_pair, flat->metrics.operands.count);
            if (operand)
                VEC_PUSH(arena, flat->rows,
                         {row->row, .total = flat->has_totals ? 0 : NAN,
                          .samples = isnan(flat->sample_count) ? NAN : 0,
                          .calls = flat->has_calls ? 0 : -1});
        }
        costs_by_row[row->row][operand] = (struct cost_pair){row->self, row->total};
    }
}

static pk_error *add_operands(struct flat *flat, struct view *view, const pk_query *query)
{
    SCRATCH(scratch);
    struct cost_pair **costs_by_row = NEW(&scratch, struct cost_pair *, view->rows.count);
    merge_operand(flat, costs_by_row, flat, 0, &view->arena);
    for (uint32_t id = 1; id < flat->metrics.operands.count; id++) {
        struct metric_operand *operand = &flat->metrics.operands.at[id];
        VIEW(other_view);
        struct flat other;
        TRY(init_for_metric(&other, &other_view, view->names, *query, operand->metric));
        merge_operand(flat, costs_by_row, &other, id, &view->arena);
        struct view *retained_view = NEW(&view->arena, struct view, 1);
        arena_adopt(&view->arena, &other_view.arena);
        *retained_view = other_view;
        operand->view = retained_view;
        operand->has_totals = other.has_totals;
    }
    VEC_EACH (row, flat->rows)
        row->operand_costs = costs_by_row[row->row];
    return nullptr;
}

pk_error *flat_init(struct flat *flat, struct view *view, struct names *names,
                    const pk_query *query)
{
    SCRATCH(list_arena);
    struct metric_list metrics;
    uint32_t only_metric;
    TRY(query->spread ? select_metric(names->profile, query->metric, &only_metric) : nullptr);
    TRY(select_metric_list(names->profile, query->metric, &list_arena, &metrics));
    TRY(init_for_metric(flat, view, names, *query, metrics.operands.at->metric));
    arena_adopt(&view->arena, &list_arena);
    metrics.operands.at->view = view;
    metrics.operands.at->has_totals = flat->has_totals;
    flat->metrics = metrics;
    return metric_list_is_single(&metrics) ? nullptr : add_operands(flat, view, query);
}
