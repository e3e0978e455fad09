#include "view.h"

#include "arc_filter.h"
#include "filter.h"
#include "tags.h"

uint32_t *unify_functions(struct arena *arena, const struct profile *profile)
{
    uint32_t *same = NEW(arena, uint32_t, profile->functions.count);
    number_map named = {};
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        const struct function *function = &profile->functions.at[id];
        same[id] = id;
        if (function->linkage == LINKAGE_UNKNOWN) {
            uint32_t *only = map_slot(arena, &named, pair_key(function->module, function->name));
            *only = *only == NONE ? id : NONE - 1;
        }
    }
    for (uint32_t id = 0; named.count && id < profile->functions.count; id++) {
        const struct function *function = &profile->functions.at[id];
        uint32_t only = map_get(&named, pair_key(function->module, function->name));
        if (function->linkage == LINKAGE_GLOBAL && only < NONE - 1)
            same[only] = id;
    }
    return same;
}

static uint32_t intern_row(struct view *view, struct row_key key)
{
    return TABLE_INTERN(&view->arena, view->rows, &key, sizeof key);
}

static struct row_key frame_key(const struct view *view, uint32_t location,
                                const struct frame *frame, uint32_t function)
{
    const struct profile *profile = view->profile;
    struct row_key key = ROW_KEY_BLANK;
    key.module = profile->functions.at[function].module;
    if (view->by == PK_BY_FILE) {
        key.file = frame->file ? frame->file : profile->functions.at[function].file;
        key.module = key.file ? 0 : key.module;
    } else if (view->by != PK_BY_MODULE) {
        key.function = function;
    }
    if ((view->by == PK_BY_LINE || view->by == PK_BY_ADDRESS) && frame->line) {
        key.file = frame->file;
        key.line = frame->line;
    }
    if (view->by == PK_BY_ADDRESS)
        key.address = profile_get_display_address(profile, location);
    return key;
}

static void reverse(uint32_t *items, uint32_t count)
{
    for (uint32_t i = 0; i < count / 2; i++) {
        uint32_t item = items[i];
        items[i] = items[count - 1 - i];
        items[count - 1 - i] = item;
    }
}

/* `hidden` is by function, or nullptr. Locations that have only hidden frames go in `fallback`. */
static void build_chains(struct view *view, const bool *hidden, uint32_t *fallback)
{
    const struct profile *profile = view->profile;
    SCRATCH(scratch);
    const uint32_t *same = unify_functions(&scratch, profile);
    uint32_t *row_of_frame = arena_indexes(&scratch, profile->frames.count);
    for (uint32_t id = 0; id < profile->locations.count; id++) {
        uint32_t start = view->chains.count;
        for (uint32_t at = profile_get_symbols(profile, id)->frame; at != NONE;
             at = profile->frames.at[at].inlined_into) {
            const struct frame *frame = &profile->frames.at[at];
            if (!view->inlines && frame->inlined_into != NONE)
                continue;
            if (row_of_frame[at] == NONE || view->by == PK_BY_ADDRESS)
                row_of_frame[at] =
                    intern_row(view, frame_key(view, id, frame, same[frame->function]));
            fallback[id] = row_of_frame[at];
            if (!hidden || !hidden[frame->function])
                VEC_PUSH(&view->arena, view->chains, row_of_frame[at]);
        }
        if (view->chains.count > start)
            reverse(view->chains.at + start, view->chains.count - start);
        view->chain_start[id + 1] = view->chains.count;
    }
}

/* A hidden function with no caller keeps its own cost: `fallback`. */
static void find_leaf_rows(struct view *view, const uint32_t *fallback)
{
    const struct profile *profile = view->profile;
    view->leaf_row = NEW(&view->arena, uint32_t, profile->stacks.count);
    for (uint32_t id = 0; id < profile->stacks.count; id++) {
        const struct stack *stack = &profile->stacks.at[id];
        uint32_t row = view_inner_row(view, stack->location);
        view->leaf_row[id] = row != NONE             ? row
                             : stack->parent != NONE ? view->leaf_row[stack->parent]
                                                     : fallback[stack->location];
    }
}

static struct row_key create_context_key(struct view *view, const struct context *context)
{
    struct row_key key = ROW_KEY_BLANK;
    if (view->by == PK_BY_TAG) {
        SCRATCH(scratch);
        const char *value = get_tag_value(view->profile, context, view->tag_key, &scratch);
        key.name = string_intern(&view->arena, &view->tag_values, bytes_of(value));
    } else if (view->by == PK_BY_CPU) {
        key.number = context->cpu;
    } else if (view->by == PK_BY_THREAD) {
        key.name = context->thread;
        key.number = context->tid;
    } else {
        key.name = context->process;
        key.number = view->by == PK_BY_PROCESS ? context->pid : -1;
    }
    return key;
}

static void find_context_rows(struct view *view)
{
    const struct profile *profile = view->profile;
    view->context_row = NEW(&view->arena, uint32_t, profile->contexts.count);
    for (uint32_t id = 0; id < profile->contexts.count; id++)
        view->context_row[id] =
            intern_row(view, create_context_key(view, &profile->contexts.at[id]));
}

static bool has_stack_values(const struct profile *profile, value_vec totals)
{
    const struct profile *recorded = profile_get_recorded(profile);
    for (uint32_t id = 0; id < MIN(totals.count, recorded->samples.count); id++)
        if (totals.at[id] && profile->stacks.at[recorded->samples.at[id].stack].parent != NONE)
            return true;
    return false;
}

static bool has_nonzero_value(value_vec totals)
{
    VEC_EACH (total, totals)
        if (*total)
            return true;
    return false;
}

/* The method by which the runs of `run_class` give the totals of the view's metric. */
static enum inclusive_method find_class_method(const struct view *view, unsigned run_class)
{
    const struct profile *profile = view->profile;
    const struct metric *metric = view_metric(view);
    enum inclusive_method method = run_class / 2;
    if (method == INCLUSIVE_STACKS &&
        (profile_get_class_totals(profile, &metric->callee_costs, run_class).count ||
         has_stack_values(profile, profile_get_class_totals(profile, &metric->samples, run_class))))
        return INCLUSIVE_STACKS;
    if (profile_get_class_totals(profile, &metric->arcs, run_class).count)
        return INCLUSIVE_ARC_COSTS;
    /* Calls and executions are not costs that a caller inherits. */
    return method == INCLUSIVE_ESTIMATE && metric->counted_by ? INCLUSIVE_ESTIMATE : INCLUSIVE_NONE;
}

/* The classes of runs that cannot answer a stack filter. If no run has callers, the filter applies
 * to the sampled function. */
static unsigned find_callerless_classes(const struct view *view)
{
    if (view->totals == TOTALS_NONE)
        return 0;
    /* A run's call counts are reported even if it has no value of the metric. */
    const unsigned counting_class = run_get_class(&(struct run){.flags = RUN_COUNTS_CALLS});
    unsigned classes = view->profile->run_classes & 1U << counting_class;
    for (unsigned run_class = 0; run_class < RUN_CLASS_COUNT; run_class++)
        if ((view->recorded_classes >> run_class & 1) && run_class / 2 != INCLUSIVE_STACKS &&
            find_class_method(view, run_class) == INCLUSIVE_NONE)
            classes |= 1U << run_class;
    return classes;
}

static void begin(struct view *view, struct names *names)
{
    *view = (struct view){.profile = names->profile, .names = names};
    view->chain_start = NEW(&view->arena, uint32_t, (size_t)view->profile->locations.count + 1);
}

pk_error *view_init(struct view *view, struct names *names, const pk_query *query)
{
    begin(view, names);
    view->by = query->by;
    view->inlines = query->inlines;
    uint32_t metric = 0;
    TRY(select_metric(view->profile, query->metric, &metric));
    if (query->hide && get_arc_classes(view->profile))
        view->profile = add_call_site_stacks(view->profile, &view->arena);
    SCRATCH(scratch);
    struct filter_result filters;
    TRY(filter_apply(view->profile, names, query, &view->arena, &filters));
    if (filters.arc_filter) {
        const uint32_t *same = unify_functions(&scratch, view->profile);
        VEC_EACH (location, filters.arc_filter->locations)
            location->function = same[location->function];
        view->arc_filter = filters.arc_filter;
    }
    view->context_kept = filters.context_kept;
    view->stack_kept = filters.stack_kept;
    view->filtered = view->context_kept || view->stack_kept;
    view->is_relative = query->relative;
    if (view->by == PK_BY_TAG) {
        TRY(check_tag_key(view->profile, query->tag_key));
        view->tag_key = arena_strdup(&view->arena, query->tag_key);
    }
    if (is_context_group(view->by)) {
        find_context_rows(view);
    } else {
        uint32_t *fallback = NEW(view->arc_filter ? &view->arena : &scratch, uint32_t,
                                 view->profile->locations.count);
        view->fallback_row = view->arc_filter ? fallback : nullptr;
        build_chains(view, filters.function_hidden, fallback);
        find_leaf_rows(view, fallback);
    }
    view_set_metric(view, metric);
    TRY(filter_check_runs(view->profile, query, view->recorded_classes,
                          find_callerless_classes(view)));
    return filter_check_metric(view->profile, query, view_metric(view));
}

void view_init_with_keys(struct view *view, struct names *names, uint32_t metric,
                         struct row_key (*key_of)(const void *context, uint32_t location),
                         const void *context)
{
    begin(view, names);
    const uint32_t *same = unify_functions(&view->arena, view->profile);
    for (uint32_t id = 0; id < view->profile->locations.count; id++) {
        struct row_key key = key_of(context, id);
        key.function = same[key.function];
        VEC_PUSH(&view->arena, view->chains, intern_row(view, key));
        view->chain_start[id + 1] = id + 1;
    }
    find_leaf_rows(view, view->chains.at);
    view_set_metric(view, metric);
}

void view_init_by_function_list(struct view *view, const uint32_t *functions, uint32_t count)
{
    view->chain_start = NEW(&view->arena, uint32_t, (size_t)count + 1);
    VEC_RESERVE(&view->arena, view->rows, count);
    VEC_RESERVE(&view->arena, view->chains, count);
    for (uint32_t id = 0; id < count; id++) {
        struct row_key key = ROW_KEY_BLANK;
        key.function = functions[id];
        VEC_PUSH(&view->arena, view->rows, key);
        VEC_PUSH(&view->arena, view->chains, id);
        view->chain_start[id + 1] = id + 1;
    }
    find_leaf_rows(view, view->chains.at);
    view_set_metric(view, 0);
}

void view_deinit(struct view *view)
{
    arena_deinit(&view->arena);
}

/* Sets `run_classes` and `totals`. Returns the recorded classes that have values of the metric. */
static unsigned classify_totals(struct view *view)
{
    static const enum totals totals_by_method[] = {[INCLUSIVE_NONE] = TOTALS_NONE,
                                                   [INCLUSIVE_STACKS] = TOTALS_EXACT,
                                                   [INCLUSIVE_ARC_COSTS] = TOTALS_MEASURED,
                                                   [INCLUSIVE_ESTIMATE] = TOTALS_ESTIMATED};
    const struct profile *profile = view->profile;
    const bool is_mixed = profile_has_mixed_runs(profile);
    unsigned recorded_classes = 0;
    view->run_classes = 0;
    view->totals = TOTALS_NONE;
    for (unsigned run_class = 0; run_class < RUN_CLASS_COUNT; run_class++) {
        if (!(profile->run_classes >> run_class & 1) ||
            (is_mixed && !has_nonzero_value(profile_get_class_totals(
                             profile, &view_metric(view)->samples, run_class))))
            continue;
        enum inclusive_method method = find_class_method(view, run_class);
        enum totals totals = totals_by_method[method];
        view->totals = !view->run_classes || view->totals == totals ? totals : TOTALS_MIXED;
        view->run_classes |= 1U << (2 * method + run_class % 2);
        recorded_classes |= 1U << run_class;
    }
    /* The arcs of one class must not receive the costs of another. */
    if (is_mixed && view_has_arc_totals(view))
        view->totals = TOTALS_MIXED;
    return recorded_classes;
}

/* Values of opposite sign within one stack count as they do in `whole`: each as positive. */
static double get_filtered_magnitude(const struct view *view)
{
    SCRATCH(scratch);
    const value_vec totals = view_metric(view)->samples.totals;
    int64_t *magnitudes = NEW(&scratch, int64_t, totals.count);
    bool has_negative_value = false;
    for (uint32_t id = 0; id < totals.count; id++) {
        magnitudes[id] = imaxabs(MAX(totals.at[id], -INT64_MAX));
        has_negative_value |= totals.at[id] < 0;
    }
    if (!has_negative_value || view->estimated_classes)
        return view->shown;
    const double *weights =
        view_weigh_stacks(view, &scratch, &(struct column){{magnitudes, totals.count}});
    double sum = 0;
    for (uint32_t id = 0; id < view->profile->stacks.count; id++)
        sum += weights[id];
    return sum;
}

static void weigh_view(struct view *view)
{
    const struct column *column = &view_metric(view)->samples;
    view->self = view_weigh_stacks(view, &view->arena, column);
    view->whole = column_get_magnitude(column);
    view->shown = 0;
    for (uint32_t id = 0; id < view->profile->stacks.count; id++) {
        if (view->row_discarded && view->row_discarded[view->leaf_row[id]])
            view->self[id] = 0;
        view->shown += view->self[id];
    }
    view->percent_base =
        view->is_relative && view->filtered ? get_filtered_magnitude(view) : view->whole;
}

/* Restricts `part`, a copy of a view, to the runs of `run_class`, without weighing it. */
static void select_class(struct view *part, unsigned run_class, struct arena *arena)
{
    part->profile = profile_select_class(part->profile, run_class, arena);
    part->recorded_classes = classify_totals(part);
    part->estimated_classes &= 1U << run_class;
}

static void estimate_class_filters(struct view *view)
{
    view->estimated_classes =
        view->arc_filter && view->totals != TOTALS_NONE ? get_arc_classes(view->profile) : 0;
    for (unsigned run_class = 0; run_class < RUN_CLASS_COUNT; run_class++) {
        view->estimates[run_class] = nullptr;
        if (!(view->estimated_classes >> run_class & 1))
            continue;
        SCRATCH(scratch);
        struct view part = *view;
        select_class(&part, run_class, &scratch);
        part.whole = column_get_magnitude(&view_metric(&part)->samples);
        view->estimates[run_class] = estimate_filters(&part, &view->arena);
    }
}

void view_set_metric(struct view *view, uint32_t metric)
{
    view->metric = metric;
    view->recorded_classes = classify_totals(view);
    estimate_class_filters(view);
    weigh_view(view);
}

void view_split_by_class(const struct view *view, struct view_parts *parts)
{
    const bool is_mixed = profile_has_mixed_runs(view->profile);
    for (unsigned run_class = 0; run_class < (is_mixed ? RUN_CLASS_COUNT : 1); run_class++) {
        if (is_mixed && !(view->profile->run_classes >> run_class & 1))
            continue;
        struct view *part = &parts->at[parts->count++];
        *part = *view;
        part->arena = (struct arena){};
        if (!is_mixed)
            return;
        select_class(part, run_class, &part->arena);
        weigh_view(part);
    }
}

void view_parts_deinit(struct view_parts *parts)
{
    for (uint32_t i = 0; i < parts->count; i++)
        view_deinit(&parts->at[i]);
}
