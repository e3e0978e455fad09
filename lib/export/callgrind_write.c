/* callgrind's format, for KCachegrind and callgrind_annotate. */
#include "export.h"

#include "call_graph.h"
#include "callgrind.h"
#include "escape.h"
#include "tree.h"

/* A line's own cost, or that of its calls to one function. */
struct item {
    uint32_t row;
    uint32_t callee; /* a function, or NONE */
    /* Not part of the key. */
    int64_t calls;
};

struct event {
    uint32_t metric;
    VEC(double) costs; /* by item */
    double carry, call_carry;
    int64_t total;
};

enum name_space { NAMES_OF_MODULES, NAMES_OF_FILES, NAMES_OF_FUNCTIONS, NAME_SPACES };

struct writer {
    const struct profile *profile;
    struct view *functions;
    struct view lines;
    struct arena arena;
    struct out body;
    TABLE(struct item) items;
    VEC(struct event) events;
    number_map numbers[NAME_SPACES]; /* of the names that were written */
    bool has_calls, has_callees;
};

static void writer_deinit(struct writer *w)
{
    out_deinit(&w->body);
    view_deinit(&w->lines);
    arena_deinit(&w->arena);
}

static uint32_t row_function(const struct writer *w, uint32_t row)
{
    return w->lines.rows.at[row].function;
}

static uint32_t find_item(struct writer *w, uint32_t row, uint32_t callee)
{
    struct item key = {row, callee};
    w->has_callees |= callee != NONE;
    return TABLE_INTERN(&w->arena, w->items, &key, offsetof(struct item, calls));
}

static void add_cost(struct writer *w, struct event *event, uint32_t item, double cost)
{
    VEC_EXTEND(&w->arena, event->costs, (size_t)item + 1);
    event->costs.at[item] += cost;
}

/* Readers take a function's total to be the sum of the calls into it. So a stack counts only for
 * the outermost call of each function on it. */
static void add_stack_costs(struct writer *w, struct event *event, const struct view *lines)
{
    SCRATCH(scratch);
    struct tree tree;
    tree_build(&tree, &scratch, lines);
    const struct tree_node *nodes = tree.nodes.at;
    double *totals = NEW(&scratch, double, tree.nodes.count);
    index_vec pending = {}, path = {};
    for (uint32_t id = tree.nodes.count; id--;) {
        totals[id] += nodes[id].self;
        if (nodes[id].parent == NONE)
            VEC_PUSH(&scratch, pending, id);
        else
            totals[nodes[id].parent] += totals[id];
    }
    struct groups children = VEC_GROUP_BY(&scratch, tree.nodes, parent, tree.nodes.count);
    uint32_t *running = NEW(&scratch, uint32_t, w->profile->functions.count);
    while (pending.count) {
        uint32_t id = pending.at[--pending.count], parent = nodes[id].parent;
        while (path.count && path.at[path.count - 1] != parent)
            running[row_function(w, nodes[path.at[--path.count]].row)]--;
        uint32_t function = row_function(w, nodes[id].row);
        if (parent != NONE)
            add_cost(w, event, find_item(w, nodes[parent].row, function),
                     running[function] ? 0 : totals[id]);
        running[function]++;
        VEC_PUSH(&scratch, path, id);
        VEC_APPEND(&scratch, pending, children.members + children.start[id],
                   children.start[id + 1] - children.start[id]);
    }
}

/* NONE if the filters drop the arc, or it has no caller. */
static uint32_t arc_item(struct writer *w, const struct arc *arc)
{
    uint32_t row = view_outer_row(&w->lines, profile_get_call_site(w->profile, arc));
    uint32_t callee = view_outer_row(&w->lines, arc->callee);
    if (row == NONE || callee == NONE || !view_keeps_context(&w->lines, arc->context))
        return NONE;
    return find_item(w, row, row_function(w, callee));
}

/* The same for arcs that were counted once per frame: recursion gets what the other calls leave. */
static void trim_recursion(struct graph *graph)
{
    double *inner = NEW(&graph->arena, double, graph->row_count);
    double *outer = NEW(&graph->arena, double, graph->row_count);
    VEC_EACH (edge, graph->edges) {
        if (edge->caller == edge->callee)
            edge->self = edge->children = 0;
        (edge_is_inner(graph, edge) ? inner : outer)[edge->callee] += edge_total(edge);
    }
    VEC_EACH (edge, graph->edges) {
        double left = MAX(node_total(&graph->nodes.at[edge->callee]) - outer[edge->callee], 0);
        if (edge_is_inner(graph, edge) && inner[edge->callee] > left) {
            edge->children = edge_total(edge) * (left / inner[edge->callee]);
            edge->self = 0;
        }
    }
}

static void add_arc_costs(struct writer *w, struct event *event, const struct view *functions)
{
    GRAPH(graph);
    graph_build(&graph, functions);
    trim_recursion(&graph);
    const double *costs = graph_arc_costs(&graph, &graph.arena);
    for (uint32_t id = 0; id < w->profile->arcs.count; id++) {
        uint32_t item = costs[id] != 0 ? arc_item(w, &w->profile->arcs.at[id]) : NONE;
        if (item != NONE)
            add_cost(w, event, item, costs[id]);
    }
}

static void add_calls(struct writer *w)
{
    for (uint32_t id = 0; id < w->profile->calls.totals.count; id++) {
        int64_t calls = w->profile->calls.totals.at[id];
        uint32_t item = calls > 0 ? arc_item(w, &w->profile->arcs.at[id]) : NONE;
        if (item == NONE)
            continue;
        w->items.at[item].calls = add_saturating(w->items.at[item].calls, calls);
        w->has_calls = true;
    }
}

static bool has_negative_costs(const struct metric *metric)
{
    VEC_EACH (total, metric->samples.totals)
        if (*total < 0)
            return true;
    return false;
}

static void add_event(struct writer *w, uint32_t metric)
{
    SCRATCH(scratch);
    struct event event = {metric};
    view_set_metric(&w->lines, metric);
    const double *self = view_weigh_rows(&w->lines, &scratch, &view_metric(&w->lines)->samples);
    for (uint32_t row = 0; row < w->lines.rows.count; row++)
        if (self[row] != 0)
            add_cost(w, &event, find_item(w, row, NONE), self[row]);
    VIEW_PARTS(line_parts);
    VIEW_PARTS(function_parts);
    view_split_by_class(&w->lines, &line_parts);
    if (view_has_arc_totals(&w->lines)) {
        view_set_metric(w->functions, metric);
        view_split_by_class(w->functions, &function_parts);
    }
    for (uint32_t i = 0; i < line_parts.count; i++) {
        if (view_has_arc_totals(&line_parts.at[i]))
            add_arc_costs(w, &event, &function_parts.at[i]);
        else
            add_stack_costs(w, &event, &line_parts.at[i]);
    }
    VEC_PUSH(&w->arena, w->events, event);
}

/* Each name is written once, and then referred to by its number. */
static void put_name(struct writer *w, const char *key, enum name_space space, uint32_t id,
                     const char *name)
{
    uint32_t *number = map_slot(&w->arena, &w->numbers[space], id);
    bool is_new = *number == NONE;
    if (is_new)
        *number = w->numbers[space].count;
    out_text(&w->body, key);
    out_text(&w->body, "=(");
    out_integer(&w->body, *number, 0);
    out_text(&w->body, is_new ? ") " : ")");
    if (is_new)
        escape_terminal(&w->body, bytes_of(name[strspn(name, " ")] ? name : "???"));
    out_char(&w->body, '\n');
}

static void put_file(struct writer *w, const char *key, string_id file)
{
    put_name(w, key, NAMES_OF_FILES, file, profile_get_text(w->profile, file));
}

/* Readers keep two static functions of one name apart by this. */
static string_id home_file(const struct function *function)
{
    return function->file ? function->file : function->scope;
}

static void put_function(struct writer *w, uint32_t id, bool is_callee)
{
    const struct function *function = &w->profile->functions.at[id];
    put_name(w, is_callee ? "cob" : "ob", NAMES_OF_MODULES, function->module,
             profile_get_text(w->profile, function->module));
    put_file(w, is_callee ? "cfi" : "fl", home_file(function));
    put_name(w, is_callee ? "cfn" : "fn", NAMES_OF_FUNCTIONS, function->name,
             names_get_function(w->lines.names, id));
}

static void put_item(struct writer *w, uint32_t id)
{
    const struct item *item = &w->items.at[id];
    bool is_call = item->callee != NONE;
    if (is_call) {
        put_function(w, item->callee, true);
        if (w->has_calls && !item->calls)
            out_text(&w->body, CALLGRIND_UNCOUNTED_CALL "\n");
        /* With no calls, callgrind_annotate would take the cost for the caller's own. */
        out_printf(&w->body, "calls=%" PRId64 " %" PRIu32 "\n", MAX(item->calls, 1),
                   w->profile->functions.at[item->callee].line);
    }
    out_integer(&w->body, w->lines.rows.at[item->row].line, 0);
    VEC_EACH (event, w->events) {
        int64_t cost =
            id < event->costs.count && event->costs.at[id] > 0
                ? round_carrying(event->costs.at[id], is_call ? &event->call_carry : &event->carry)
                : 0;
        cost = MAX(cost, 0);
        event->total = add_saturating(event->total, is_call ? 0 : cost);
        out_char(&w->body, ' ');
        out_integer(&w->body, cost, 0);
    }
    out_char(&w->body, '\n');
}

static int compare_items(const void *context, uint32_t left, uint32_t right)
{
    const struct writer *w = context;
    const struct row_key *a = &w->lines.rows.at[w->items.at[left].row];
    const struct row_key *b = &w->lines.rows.at[w->items.at[right].row];
    int order = ORDER(a->function, b->function);
    order = order ? order : ORDER(a->file, b->file);
    return order ? order : ORDER(a->line, b->line);
}

static void put_items(struct writer *w)
{
    uint32_t *order = NEW(&w->arena, uint32_t, w->items.count);
    for (uint32_t id = 0; id < w->items.count; id++)
        order[id] = id;
    sort_ids(order, w->items.count, compare_items, w);
    uint32_t function = NONE;
    string_id home = 0, file = 0;
    for (uint32_t i = 0; i < w->items.count; i++) {
        const struct row_key *key = &w->lines.rows.at[w->items.at[order[i]].row];
        if (key->function != function) {
            function = key->function;
            file = home = home_file(&w->profile->functions.at[function]);
            out_char(&w->body, '\n');
            put_function(w, function, false);
            VEC_EACH (event, w->events)
                event->carry = event->call_carry = 0;
        }
        string_id wanted = key->file ? key->file : home;
        if (wanted != file)
            put_file(w, wanted == home ? "fe" : "fi", wanted);
        file = wanted;
        put_item(w, order[i]);
    }
}

static void put_event_name(const struct writer *w, const struct event *event, struct out *out)
{
    const char *name = profile_get_text(w->profile, w->profile->metrics.at[event->metric].name);
    out_char(out, ' ');
    if (!*name)
        out_char(out, '_');
    for (; *name; name++)
        out_char(out, *name > ' ' && *name < 0x7f && !strchr(":=,", *name) ? *name : '_');
}

static void put_totals(const struct writer *w, const char *key, struct out *out)
{
    out_text(out, key);
    VEC_EACH (event, w->events)
        out_printf(out, " %" PRId64, event->total);
    out_char(out, '\n');
}

static void put_header(const struct writer *w, const char *comment, struct out *out)
{
    out_printf(out, "# callgrind format\n# %s\nversion: 1\ncreator: profkit\n", comment);
    if (w->has_callees && !w->has_calls)
        out_text(out, "desc: Calls: not counted; the 1 at each call stands for any number\n");
    out_text(out, "positions: line\n");
    VEC_EACH (event, w->events) {
        const struct metric *metric = &w->profile->metrics.at[event->metric];
        out_text(out, "event:");
        put_event_name(w, event, out);
        out_text(out, " : ");
        escape_terminal(out, bytes_of(profile_get_text(w->profile, metric->name)));
        out_text(out, " (");
        escape_terminal(out, bytes_of(profile_get_text(w->profile, metric->unit)));
        out_text(out, ")\n");
    }
    out_text(out, "events:");
    VEC_EACH (event, w->events)
        put_event_name(w, event, out);
    put_totals(w, "\nsummary:", out);
}

pk_error *export_callgrind(struct view *view, const pk_query *query, const char *comment,
                           struct out *out)
{
    const struct profile *profile = view->profile;
    if (has_negative_costs(view_metric(view)))
        return error_create(PK_ERROR_MISMATCH,
                            "callgrind's format cannot hold the negative costs of '%s'. Convert to "
                            "pprof, or convert each side of the difference",
                            profile_get_text(profile, view_metric(view)->name));
    CLEANUP(writer_deinit) struct writer w = {.profile = profile, .functions = view};
    pk_query by_line = *query;
    by_line.by = PK_BY_LINE;
    TRY(view_init(&w.lines, view->names, &by_line));
    uint32_t chosen = view->metric;
    add_event(&w, chosen);
    for (uint32_t metric = 0; metric < profile->metrics.count; metric++)
        if (metric != chosen && !has_negative_costs(&profile->metrics.at[metric]))
            add_event(&w, metric);
    add_calls(&w);
    put_items(&w);
    put_header(&w, comment, out);
    out_write(out, w.body.buffer, w.body.size);
    put_totals(&w, "\ntotals:", out);
    return nullptr;
}
