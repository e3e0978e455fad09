#include "html_profile.h"

#include "bin_uncertainty.h"
#include "call_graph.h"
#include "file.h"
#include "flat.h"
#include "html_block.h"
#include "labels.h"
#include "name_filter.h"
#include "stack_walk.h"
#include "tree.h"

enum { FUNCTION_UNRESOLVED = 1, FUNCTION_HIDDEN = 2, FUNCTION_FOCUSED = 4, FUNCTION_EXCLUDED = 8 };
#define FOLDED_NAME "[other]"

/* Marks the functions that have a cost or a call in the current metric of `view`. */
static pk_error *mark_kept_functions(const struct view *view, const pk_query *query, bool *is_kept)
{
    SCRATCH(scratch);
    struct flat flat;
    TRY(flat_build(&flat, &scratch, view, query));
    VEC_EACH (row, flat.rows)
        is_kept[view->rows.at[row->row].function] = true;
    return nullptr;
}

/* Marks the callers of the calls that `query` keeps, which may have no cost and no calls. */
static pk_error *mark_kept_callers(struct names *names, pk_query query, bool *is_kept)
{
    VIEW(view);
    query.inlines = false;
    TRY(view_init(&view, names, &query));
    GRAPH(graph);
    graph_build(&graph, &view);
    VEC_EACH (edge, graph.edges)
        if (edge->calls > 0 && edge->caller != NONE)
            is_kept[view.rows.at[edge->caller].function] = true;
    return nullptr;
}

/* Finds the functions that --focus and --exclude leave no cost or call of in any metric. As with
 * stacks, hidden functions are retained. */
static pk_error *find_redacted_functions(struct html_profile *p)
{
    const struct profile *profile = p->view.profile;
    SCRATCH(scratch);
    bool *is_kept = NEW(&scratch, bool, profile->functions.count);
    pk_query query = p->query;
    query.hide = query.function = nullptr;
    VIEW(view);
    TRY(view_init(&view, p->names, &query));
    for (uint32_t metric = 0; metric < profile->metrics.count; metric++) {
        view_set_metric(&view, metric);
        TRY(mark_kept_functions(&view, &query, is_kept));
    }
    TRY(mark_kept_callers(p->names, query, is_kept));
    p->is_redacted = NEW(&p->view.arena, bool, profile->functions.count);
    for (uint32_t id = 0; id < profile->functions.count; id++)
        p->is_redacted[id] = !is_kept[p->same[id]];
    for (uint32_t id = 0; !query.inlines && id < profile->frames.count; id++)
        if (is_kept[p->same[profile_get_outer_frame(profile, id)->function]])
            p->is_redacted[p->same[profile->frames.at[id].function]] = false;
    return nullptr;
}

/* Whether the page has the name and source location of `function`, which may be the folded one. */
static bool is_named_function(const struct html_profile *p, uint32_t function)
{
    return function < p->view.profile->functions.count &&
           !(p->is_redacted && p->is_redacted[function]);
}

pk_error *html_profile_init(struct html_profile *p)
{
    p->query.by = PK_BY_FUNCTION;
    TRY(view_init(&p->view, p->names, &p->query));
    TRY(view_init(&p->threads, p->names,
                  &(pk_query){.metric = p->query.metric, .by = PK_BY_THREAD}));
    pk_query plain = p->query;
    plain.inlines = false;
    if (p->view.profile->arcs.count)
        TRY(view_init(&p->plain, p->names, &plain));
    if (p->view.arc_filter) {
        plain.focus = plain.exclude = plain.hide = nullptr;
        TRY(view_init(&p->unfiltered, p->names, &plain));
        TRY(match_functions(p->names, p->query.focus, "--focus", &p->view.arena, &p->focused));
        TRY(match_functions(p->names, p->query.exclude, "--exclude", &p->view.arena, &p->excluded));
    }
    p->same = unify_functions(&p->view.arena, p->view.profile);
    if (p->view.arc_filter && (p->query.focus || p->query.exclude))
        TRY(find_redacted_functions(p));
    return match_functions(p->names, p->query.hide, "--hide", &p->view.arena, &p->hidden);
}

void html_profile_deinit(struct html_profile *p)
{
    view_deinit(&p->view);
    view_deinit(&p->threads);
    view_deinit(&p->plain);
    view_deinit(&p->unfiltered);
    arena_deinit(&p->arena);
}

const char *html_path(const struct html_profile *p, const char *path)
{
    return p->no_paths ? path_base(path) : path;
}

static bool starts_path(const char *text, const char *at)
{
    bool starts_word = at == text || strchr(" \n'\"(=@:", at[-1]);
    return starts_word && (*at == '/' || (at[1] == ':' && at[2] == '\\'));
}

const char *html_prose(const struct html_profile *p, const char *text)
{
    if (!p->no_paths)
        return text;
    char *kept = NEW(&p->page->arena, char, strlen(text) + 1), *end = kept;
    for (const char *at = text; *at; *end++ = *at++) {
        if (!starts_path(text, at))
            continue;
        /* A folder's name may hold blanks, so a path is taken to run to the end of its clause. */
        for (const char *next = at;
             *next && *next != '\n' && !(strchr(":,;", *next) && next[1] == ' '); next++)
            if ((*next == '/' || *next == '\\') && next[1])
                at = next + 1;
    }
    return kept;
}

static uint32_t number_of(struct html_profile *p, struct numbering *numbering, uint32_t id)
{
    if (numbering->number[id] == NONE) {
        numbering->number[id] = numbering->ids.count;
        VEC_PUSH(&p->arena, numbering->ids, id);
    }
    return numbering->number[id];
}

static void begin_numberings(struct html_profile *p)
{
    const struct profile *profile = p->view.profile;
    struct numbering *all[] = {&p->locations, &p->frames, &p->functions, &p->files, &p->modules};
    uint32_t counts[] = {profile->locations.count, profile->frames.count, profile->functions.count,
                         profile->strings.count, profile->strings.count};
    for (size_t i = 0; i < ARRAY_SIZE(all); i++)
        *all[i] = (struct numbering){arena_indexes(&p->arena, (size_t)counts[i] + 1), counts[i]};
    number_of(p, &p->files, 0);
}

/* A column of the indexes that `expression` gives for each `i` below `count`. */
#define COLUMN(p, block, name, variant, length, expression) \
    do { \
        index_vec values_ = {NEW(&(p)->arena, uint32_t, length), length}; \
        for (uint32_t i = 0; i < values_.count; i++) \
            values_.at[i] = (expression); \
        block_indexes(block, name, variant, values_); \
    } while (0)

/* In preorder a node's parent is on the path to the node before it: how far up that path? */
static uint32_t rise_at(const struct outline_node *nodes, uint32_t id)
{
    uint32_t rise = 0;
    for (uint32_t above = id - 1; above != nodes[id].parent; above = nodes[above].parent)
        rise++;
    return rise;
}

/* Few locations ever follow a given one, so a node's rank among them is a small number. */
static void write_stacks(struct html_profile *p, struct out *block)
{
    const struct outline_node *nodes = p->outline.nodes.at;
    uint32_t count = p->outline.nodes.count, location_count = p->view.profile->locations.count;
    SCRATCH(scratch);
    struct follower {
        uint32_t leader, location, rank;
    };
    TABLE(struct follower) followers = {};
    VEC_RESERVE(&scratch, followers, (size_t)location_count + 1);
    uint32_t *follower_counts = NEW(&scratch, uint32_t, (size_t)location_count + 2);
    uint32_t *numbers = NEW(&scratch, uint32_t, count), *ranks = NEW(&scratch, uint32_t, count);
    for (uint32_t id = 0; id < count; id++) {
        numbers[id] = number_of(p, &p->locations, MIN(nodes[id].location, location_count));
        uint32_t leader = nodes[id].parent == NONE ? 0 : numbers[nodes[id].parent] + 1;
        struct follower key = {leader, numbers[id], follower_counts[leader]};
        uint32_t found = TABLE_INTERN(&scratch, followers, &key, offsetof(struct follower, rank));
        ranks[id] = followers.at[found].rank;
        follower_counts[leader] += ranks[id] == key.rank;
    }
    uint32_t leader_count = p->locations.ids.count + 1;
    struct groups groups = VEC_GROUP_BY(&scratch, followers, leader, leader_count);
    COLUMN(p, block, "stack.rise", NONE, count, rise_at(nodes, i));
    block_indexes(block, "stack.rank", NONE, (index_vec){ranks, count});
    COLUMN(p, block, "follower.start", NONE, leader_count, i ? follower_counts[i - 1] : 0);
    COLUMN(p, block, "follower.location", NONE, followers.count,
           followers.at[groups.members[i]].location);
}

static void write_samples(struct html_profile *p, struct out *block)
{
    const struct outline_sample *samples = p->outline.samples.at;
    uint32_t count = p->outline.samples.count;
    COLUMN(p, block, "sample.stack", NONE, count, samples[i].node - (i ? samples[i - 1].node : 0));
    COLUMN(p, block, "sample.thread", NONE, count, samples[i].thread);
    for (uint32_t metric = 0; metric < p->view.profile->metrics.count; metric++)
        block_numbers(block, "sample.value", metric, p->outline.values[metric], count);
}

static uint32_t row_function(struct html_profile *p, uint32_t row)
{
    return number_of(p, &p->functions, p->plain.rows.at[row].function);
}

static void write_estimated_tree(struct html_profile *p, struct out *block)
{
    SCRATCH(scratch);
    struct tree tree;
    tree_build(&tree, &scratch, &p->plain);
    uint32_t count = tree.nodes.count, metric = p->plain.metric;
    const uint32_t *places =
        preorder_places(&scratch, (const uint32_t *)tree.nodes.at, sizeof *tree.nodes.at, count,
                        memset(NEW(&scratch, bool, count), true, count), &count);
    struct outline_node *nodes = NEW(&scratch, struct outline_node, count);
    double *self = NEW(&scratch, double, count);
    for (uint32_t id = 0; id < count; id++) {
        const struct tree_node *node = &tree.nodes.at[id];
        nodes[places[id]] =
            (struct outline_node){node->parent == NONE ? NONE : places[node->parent], node->row};
        self[places[id]] = node->self;
    }
    COLUMN(p, block, "tree.rise", metric, count, rise_at(nodes, i));
    COLUMN(p, block, "tree.function", metric, count, row_function(p, nodes[i].location));
    block_numbers(block, "tree.self", metric, self, count);
}

/* The page estimates stack filters on arcs itself, so it gets their costs without those. */
static struct view *get_arc_view(struct html_profile *p)
{
    return p->view.arc_filter ? &p->unfiltered : &p->plain;
}

/* `values` is by row. Every function must have its number. */
static void write_by_function(struct html_profile *p, struct out *block, const char *name,
                              uint32_t variant, const double *values)
{
    SCRATCH(scratch);
    double *column = NEW(&scratch, double, p->functions.ids.count);
    for (uint32_t row = 0; row < p->plain.rows.count; row++) {
        uint32_t number = p->functions.number[p->plain.rows.at[row].function];
        if (number != NONE)
            column[number] = values[row];
    }
    block_numbers(block, name, variant, column, p->functions.ids.count);
}

/* Within a cycle, a total is not the sum of the arcs. */
static void write_graph_totals(struct html_profile *p, struct out *block, const char *name,
                               uint32_t variant, struct graph *graph)
{
    double *totals = NEW(&graph->arena, double, graph->row_count);
    for (uint32_t row = 0; row < graph->row_count; row++)
        totals[row] = node_total(&graph->nodes.at[row]);
    write_by_function(p, block, name, variant, totals);
}

/* Writes what the page needs to estimate filters on `part`, whose runs have one class, and adds the
 * costs of its `arcs` to `cost_sums`. Unless runs are mixed, the other columns have most of it. */
static void write_arc_class(struct html_profile *p, struct out *block, const struct view *part,
                            index_vec arcs, double *cost_sums)
{
    const unsigned run_class = (unsigned)__builtin_ctz(part->profile->run_classes);
    const uint32_t variant = part->metric * RUN_CLASS_COUNT + run_class;
    GRAPH(graph);
    graph_build(&graph, part);
    uint32_t unit_count;
    const uint32_t *ranks = graph_rank_units(&graph, &graph.arena, &unit_count);
    double *units = NEW(&graph.arena, double, graph.row_count);
    for (uint32_t row = 0; row < graph.row_count; row++)
        units[row] = ranks[row] + 1; /* 0 is for the folded frames */
    write_by_function(p, block, "class.unit", variant, units);
    const double *arc_costs = graph_arc_costs(&graph, &graph.arena);
    double *costs = NEW(&graph.arena, double, arcs.count),
           *calls = NEW(&graph.arena, double, arcs.count);
    for (uint32_t i = 0; i < arcs.count; i++) {
        cost_sums[i] += costs[i] = arc_costs[arcs.at[i]];
        calls[i] = (double)column_get_total(&part->profile->calls, arcs.at[i]);
    }
    if (!p->outline.class_values)
        return;
    block_numbers(block, "class.cost", variant, costs, arcs.count);
    block_numbers(block, "class.calls", variant, calls, arcs.count);
    block_numbers(block, "class.value", variant, p->outline.class_values[part->metric][run_class],
                  p->outline.samples.count);
    write_graph_totals(p, block, "class.total", variant, &graph);
}

/* `cycles` gets the number of each function's cycle, by the report's own metric. */
static void write_arc_costs(struct html_profile *p, struct out *block, index_vec arcs,
                            uint32_t *cycles)
{
    const struct view *view = get_arc_view(p);
    if (view_has_arc_totals(view)) {
        GRAPH(graph);
        graph_build(&graph, view);
        for (uint32_t row = 0; view->metric == p->view.metric && row < graph.row_count; row++)
            if (graph.nodes.at[row].cycle != NONE)
                cycles[view->rows.at[row].function] =
                    graph.nodes.at[row].cycle - graph.row_count + 1;
        write_estimated_tree(p, block);
        write_graph_totals(p, block, "function.total", view->metric, &graph);
    }
    SCRATCH(scratch);
    double *costs = NEW(&scratch, double, arcs.count);
    VIEW_PARTS(parts);
    view_split_by_class(view, &parts);
    for (uint32_t i = 0; view->totals != TOTALS_NONE && i < parts.count; i++)
        if (get_arc_classes(parts.at[i].profile))
            write_arc_class(p, block, &parts.at[i], arcs, costs);
    block_numbers(block, "arc.cost", view->metric, costs, arcs.count);
}

static void write_arcs(struct html_profile *p, struct out *block, uint32_t *cycles)
{
    const struct profile *profile = p->view.profile;
    SCRATCH(scratch);
    index_vec arcs = {};
    double *calls = NEW(&scratch, double, profile->arcs.count);
    for (uint32_t id = 0; id < profile->arcs.count; id++) {
        const struct arc *arc = &profile->arcs.at[id];
        bool counts = column_get_total(&profile->calls, id) != 0;
        VEC_EACH (metric, profile->metrics)
            counts |= column_get_total(&metric->arcs, id) != 0;
        if (counts && view_outer_row(get_arc_view(p), arc->callee) != NONE &&
            view_keeps_context(&p->plain, arc->context)) {
            calls[arcs.count] = (double)column_get_total(&profile->calls, id);
            VEC_PUSH(&scratch, arcs, id);
        }
    }
    COLUMN(p, block, "arc.site", NONE, arcs.count, p->outline.node_of_arc[arcs.at[i]] + 1);
    COLUMN(p, block, "arc.callee", NONE, arcs.count,
           row_function(p, view_outer_row(get_arc_view(p), profile->arcs.at[arcs.at[i]].callee)));
    block_numbers(block, "arc.calls", NONE, calls, arcs.count);
    for (uint32_t metric = 0; arcs.count && metric < profile->metrics.count; metric++) {
        view_set_metric(&p->plain, metric);
        if (p->view.arc_filter)
            view_set_metric(&p->unfiltered, metric);
        write_arc_costs(p, block, arcs, cycles);
    }
}

/* A folded tree no longer adds up to the functions' totals, so the page is given them. */
static void write_unfolded_totals(struct html_profile *p, struct out *block, bool inlines)
{
    pk_query query = p->query;
    query.inlines = inlines;
    VIEW(view);
    pk_error_destroy(view_init(&view, p->names, &query)); /* html_profile_init() has checked it */
    for (uint32_t metric = 0; metric < view.profile->metrics.count; metric++) {
        SCRATCH(scratch);
        view_set_metric(&view, metric);
        const double *of_rows = stack_row_totals(&view, &scratch);
        double *totals = NEW(&scratch, double, (size_t)view.profile->functions.count + 1);
        for (uint32_t row = 0; row < view.rows.count; row++)
            if (of_rows[row] != 0)
                totals[number_of(p, &p->functions, view.rows.at[row].function)] = of_rows[row];
        block_numbers(block, inlines ? "unfolded.inlines" : "unfolded.total", metric, totals,
                      p->functions.ids.count);
    }
}

/* Costs per call cover only the runs that counted calls, which the page cannot separate. Every
 * function must have its number. */
static void write_totals_per_call(struct html_profile *p, struct out *block, bool inlines)
{
    pk_query query = p->query;
    query.inlines = inlines;
    VIEW(view);
    pk_error_destroy(view_init(&view, p->names, &query)); /* html_profile_init() has checked it */
    for (uint32_t metric = 0; metric < view.profile->metrics.count; metric++) {
        SCRATCH(scratch);
        view_set_metric(&view, metric);
        struct flat flat;
        pk_error_destroy(flat_build(&flat, &scratch, &view, &query)); /* likewise */
        double *costs = NEW(&scratch, double, p->functions.ids.count);
        VEC_EACH (row, flat.rows) {
            uint32_t number = p->functions.number[view.rows.at[row->row].function];
            if (number != NONE && flat.has_totals && row->counted.calls > 0)
                costs[number] = row->counted.total / (double)row->counted.calls;
        }
        block_numbers(block, inlines ? "perCall.inlines" : "perCall.total", metric, costs,
                      p->functions.ids.count);
    }
}

static struct frame frame_at(const struct html_profile *p, uint32_t number)
{
    const struct profile *profile = p->view.profile;
    uint32_t id = p->frames.ids.at[number];
    if (id == profile->frames.count)
        return (struct frame){.function = profile->functions.count, .inlined_into = NONE};
    struct frame frame = profile->frames.at[id];
    frame.function = p->same[frame.function];
    if (!is_named_function(p, frame.function))
        frame.file = frame.line = 0;
    return frame;
}

/* A frame gets its number after those that it is inlined into. */
static uint32_t location_frame(struct html_profile *p, uint32_t location, index_vec *chain)
{
    const struct profile *profile = p->view.profile;
    if (location == profile->locations.count)
        return number_of(p, &p->frames, profile->frames.count);
    uint32_t innermost = profile_get_symbols(profile, location)->frame;
    for (uint32_t at = innermost; at != NONE && p->frames.number[at] == NONE;
         at = profile->frames.at[at].inlined_into)
        VEC_PUSH(&p->arena, *chain, at);
    while (chain->count)
        number_of(p, &p->frames, chain->at[--chain->count]);
    return p->frames.number[innermost];
}

/* Only code without a name is shown by its address. */
static uint64_t nameless_address(const struct profile *profile, uint32_t id)
{
    if (id == profile->locations.count)
        return 0;
    return profile->functions.at[profile_get_symbols(profile, id)->function].linkage ==
                   LINKAGE_NO_SYMBOL
               ? profile_get_display_address(profile, id)
               : 0;
}

static void write_frames(struct html_profile *p, struct out *block)
{
    const struct profile *profile = p->view.profile;
    const uint32_t *locations = p->locations.ids.at;
    uint32_t count = p->locations.ids.count;
    index_vec chain = {};
    COLUMN(p, block, "location.frame", NONE, count, location_frame(p, locations[i], &chain));
    COLUMN(p, block, "location.high", NONE, count,
           (uint32_t)(nameless_address(profile, locations[i]) >> 32));
    COLUMN(p, block, "location.low", NONE, count,
           (uint32_t)nameless_address(profile, locations[i]));
    count = p->frames.ids.count;
    COLUMN(p, block, "frame.function", NONE, count,
           number_of(p, &p->functions, frame_at(p, i).function));
    COLUMN(p, block, "frame.file", NONE, count, number_of(p, &p->files, frame_at(p, i).file));
    COLUMN(p, block, "frame.line", NONE, count, frame_at(p, i).line);
    COLUMN(p, block, "frame.outer", NONE, count,
           frame_at(p, i).inlined_into == NONE ? 0
                                               : p->frames.number[frame_at(p, i).inlined_into] + 1);
}

static const struct function *function_at(const struct html_profile *p, uint32_t number)
{
    static const struct function folded = {};
    uint32_t id = p->functions.ids.at[number];
    return is_named_function(p, id) ? &p->view.profile->functions.at[id] : &folded;
}

static uint32_t function_flags(const struct html_profile *p, uint32_t number)
{
    uint32_t id = p->functions.ids.at[number];
    if (id == p->view.profile->functions.count)
        return FUNCTION_UNRESOLVED;
    return (function_at(p, number)->linkage == LINKAGE_NO_SYMBOL ? FUNCTION_UNRESOLVED : 0U) |
           (p->hidden && p->hidden[id] ? FUNCTION_HIDDEN : 0U) |
           (p->focused && p->focused[id] ? FUNCTION_FOCUSED : 0U) |
           (p->excluded && p->excluded[id] ? FUNCTION_EXCLUDED : 0U);
}

static void write_functions(struct html_profile *p, struct out *block, const uint32_t *cycles)
{
    uint32_t count = p->functions.ids.count;
    COLUMN(p, block, "function.module", NONE, count,
           number_of(p, &p->modules, function_at(p, i)->module));
    COLUMN(p, block, "function.file", NONE, count,
           number_of(p, &p->files, function_at(p, i)->file));
    COLUMN(p, block, "function.scope", NONE, count,
           number_of(p, &p->files, function_at(p, i)->scope));
    COLUMN(p, block, "function.line", NONE, count, function_at(p, i)->line);
    COLUMN(p, block, "function.flags", NONE, count, function_flags(p, i));
    COLUMN(p, block, "function.cycle", NONE, count, cycles[p->functions.ids.at[i]]);
}

/* By function: its share_bound, and the shares of the whole that it may lose and gain in the bins
 * that it shares. Every function must have its number. */
static void write_bin_uncertainty(struct html_profile *p, struct out *block, bool inlines)
{
    VIEW(view);
    pk_error_destroy(
        view_init(&view, p->names, &(pk_query){.metric = p->query.metric, .inlines = inlines}));
    const struct bin_uncertainty uncertainty = compute_bin_uncertainty(&view, &view.arena);
    const uint32_t count = p->functions.ids.count;
    index_vec bounds = {NEW(&view.arena, uint32_t, count), count};
    double *losses = NEW(&view.arena, double, count), *gains = NEW(&view.arena, double, count);
    for (uint32_t row = 0; row < view.rows.count; row++) {
        const uint32_t number = p->functions.number[view.rows.at[row].function];
        if (number == NONE)
            continue;
        bounds.at[number] = get_share_bound(&uncertainty, row);
        if (uncertainty.shared_costs) {
            losses[number] = uncertainty.shared_costs[row].removable / view.whole;
            gains[number] = uncertainty.shared_costs[row].addable / view.whole;
        }
    }
    block_indexes(block, "bins.bound", inlines, bounds);
    block_numbers(block, "bins.loss", inlines, losses, count);
    block_numbers(block, "bins.gain", inlines, gains, count);
}

static void write_names(struct html_profile *p, struct out *block)
{
    const struct profile *profile = p->view.profile;
    index_vec real = {};
    VEC_EACH (id, p->functions.ids)
        if (is_named_function(p, *id))
            VEC_PUSH(&p->arena, real, *id);
    names_prepare(p->names, real.at, real.count, p->page->jobs);
    /* A symbol follows its name, of which it repeats much, so that the two deflate together. */
    json_open(block, "names", '[');
    VEC_EACH (id, p->functions.ids) {
        bool is_real = is_named_function(p, *id);
        const char *name = is_real ? names_get_function(p->names, *id) : FOLDED_NAME;
        const char *symbol =
            is_real ? profile_get_text(profile, profile->functions.at[*id].name) : name;
        json_text(block, nullptr, name);
        json_text(block, nullptr, strcmp(name, symbol) == 0 ? "" : symbol);
    }
    out_char(block, ']');
    json_open(block, "elisions", '[');
    VEC_EACH (id, p->functions.ids)
        json_name_elisions(block, nullptr,
                           is_named_function(p, *id) ? names_get_function(p->names, *id)
                                                     : FOLDED_NAME);
    out_char(block, ']');
    json_open(block, "files", '[');
    VEC_EACH (id, p->files.ids)
        json_text(block, nullptr, html_path(p, profile_get_text(profile, *id)));
    out_char(block, ']');
    json_open(block, "modules", '[');
    VEC_EACH (id, p->modules.ids)
        json_text(block, nullptr, html_path(p, profile_get_text(profile, *id)));
    out_char(block, ']');
}

static void write_threads(struct html_profile *p, struct out *block)
{
    struct labels labels;
    labels_init(&labels, p->page, &p->threads, nullptr, 0);
    json_open(block, "threads", '[');
    for (uint32_t row = 0; row < p->threads.rows.count; row++) {
        json_open(block, nullptr, '{');
        json_text(block, "label", labels_row(&labels, row));
        json_text(block, "name", profile_get_text(p->view.profile, p->threads.rows.at[row].name));
        json_number(block, "number", p->threads.rows.at[row].number);
        out_char(block, '}');
    }
    out_char(block, ']');
}

/* The least exact method among the runs that record callers. */
static const char *get_totals_name(const struct view *view)
{
    return view_has_estimates(view)      ? "estimated"
           : view_has_arc_totals(view)   ? "measured"
           : view->totals != TOTALS_NONE ? "exact"
                                         : "none";
}

/* Lists the runs that cannot answer the page's filters, as filter_check_runs() does. */
static void write_unfilterable_runs(struct html_profile *p, struct out *block)
{
    const struct profile *profile = p->view.profile;
    const bool has_callers = profile->run_classes & ~get_method_classes(INCLUSIVE_NONE);
    const unsigned callerless_classes = has_callers ? get_method_classes(INCLUSIVE_NONE) : 0;
    uint32_t count;
    json_text(block, "runsWithoutCallers",
              html_prose(p, profile_list_runs(profile, run_is_in_classes, &callerless_classes,
                                              &p->arena, &count)));
    json_text(block, "runsWithoutThreads",
              html_prose(p, profile_list_runs(profile, run_lacks_threads, &profile->run_classes,
                                              &p->arena, &count)));
}

static void write_metrics(struct html_profile *p, struct out *block)
{
    const struct profile *profile = p->view.profile;
    json_open(block, "metrics", '[');
    for (uint32_t id = 0; id < profile->metrics.count; id++) {
        const struct metric *metric = &profile->metrics.at[id];
        view_set_metric(&p->threads, id);
        uint32_t counts =
            profile_find_metric(profile, profile_get_text(profile, metric->counted_by));
        json_open(block, nullptr, '{');
        json_text(block, "name", profile_get_text(profile, metric->name));
        json_text(block, "unit", profile_get_text(profile, metric->unit));
        json_text(block, "totals", get_totals_name(&p->threads));
        json_number(block, "isLowerBound", view_has_lower_bounds(&p->threads));
        json_number(block, "isPerCallLowerBound", view_has_per_call_lower_bounds(&p->threads));
        json_number(block, "hasStacks", view_uses_method(&p->threads, INCLUSIVE_STACKS));
        json_number(block, "whole", p->threads.whole);
        json_number(block, "countedBy", counts == NONE ? -1.0 : counts);
        out_char(block, '}');
    }
    out_char(block, ']');
}

struct bytes html_profile_pack(struct html_profile *p, const char *name, double least_share)
{
    arena_deinit(&p->arena);
    p->arena = (struct arena){};
    outline_build(&p->outline, &p->arena, &p->view, &p->threads, least_share);
    begin_numberings(p);
    uint32_t *cycles = NEW(&p->arena, uint32_t, (size_t)p->view.profile->functions.count + 1);
    OUT_TO_MEMORY(columns);
    write_stacks(p, &columns);
    write_samples(p, &columns);
    write_frames(p, &columns);
    for (int inlines = 0; inlines < 2 && p->outline.folded != 0; inlines++)
        write_unfolded_totals(p, &columns, inlines);
    write_arcs(p, &columns, cycles);
    if (profile_has_mixed_runs(p->view.profile) && p->view.profile->calls.totals.count)
        for (int inlines = 0; inlines < 2; inlines++)
            write_totals_per_call(p, &columns, inlines);
    write_functions(p, &columns, cycles);
    if (has_significant_bin_uncertainty(&p->view))
        for (int inlines = 0; inlines < 2; inlines++)
            write_bin_uncertainty(p, &columns, inlines);

    OUT_TO_MEMORY(block);
    json_open(&block, nullptr, '{');
    write_names(p, &block);
    write_threads(p, &block);
    write_metrics(p, &block);
    write_unfilterable_runs(p, &block);
    json_number(&block, "classCount", RUN_CLASS_COUNT);
    if (p->view.arc_filter) {
        json_open(&block, "fixedFilters", '{');
        json_bool(&block, "hasFocus", p->query.focus);
        json_bool(&block, "inlines", p->query.inlines);
        out_char(&block, '}');
    }
    out_char(&block, '}');
    block_end_json(&block);
    out_write(&block, columns.buffer, columns.size);
    return block_pack(&block, &p->arena, name);
}
