#include "filter.h"

#include "cpu_filter.h"
#include "name_filter.h"
#include "tags.h"

static pk_error *filter_contexts(const struct profile *profile, const pk_query *query,
                                 bool *context_kept)
{
    SCRATCH(scratch);
    THREAD_FILTER(threads);
    TRY(query->thread ? thread_filter_init(&threads, query->thread) : nullptr);
    cpu_list cpus;
    TRY(parse_cpu_list(query->cpu, &scratch, &cpus));
    for (uint32_t id = 0; id < profile->contexts.count; id++) {
        const struct context *context = &profile->contexts.at[id];
        context_kept[id] = (!query->cpu || cpu_list_contains(cpus, context->cpu)) &&
                           (!query->thread || thread_filter_matches(&threads, profile, context));
    }
    return filter_contexts_by_tags(profile, query->tag, context_kept);
}

/* Sets, by frame, the enum filter_marks of its inline chain, except for MARK_HIDDEN. */
static pk_error *mark_frames(struct names *names, const pk_query *query, uint8_t *marks)
{
    const struct profile *profile = names->profile;
    SCRATCH(scratch);
    bool *focus = nullptr, *exclude = nullptr;
    struct module_selection modules;
    TRY(match_functions(names, query->focus, "--focus", &scratch, &focus));
    TRY(match_functions(names, query->exclude, "--exclude", &scratch, &exclude));
    TRY(match_modules(profile, query->module, &scratch, &modules));
    for (uint32_t id = 0; id < profile->frames.count; id++) {
        const struct frame *frame = &profile->frames.at[id];
        string_id module = profile->functions.at[frame->function].module;
        bool is_outermost = frame->inlined_into == NONE, has_row = is_outermost || query->inlines;
        marks[id] =
            (uint8_t)((is_outermost ? 0 : marks[frame->inlined_into]) |
                      (focus && has_row && focus[frame->function] ? MARK_FOCUSED : 0) |
                      (exclude && has_row && exclude[frame->function] ? MARK_EXCLUDED : 0) |
                      (module_selection_contains(&modules, module) ? 0 : MARK_OUTSIDE_MODULES));
    }
    return nullptr;
}

static bool *filter_stacks(const struct profile *profile, const pk_query *query,
                           const uint8_t *frame_marks, struct arena *arena)
{
    SCRATCH(scratch);
    uint8_t *stack_marks = NEW(&scratch, uint8_t, profile->stacks.count);
    bool *stack_kept = NEW(arena, bool, profile->stacks.count);
    for (uint32_t id = 0; id < profile->stacks.count; id++) {
        const struct stack *stack = &profile->stacks.at[id];
        stack_marks[id] = frame_marks[profile_get_symbols(profile, stack->location)->frame];
        if (stack->parent != NONE)
            stack_marks[id] |= stack_marks[stack->parent] & (MARK_FOCUSED | MARK_EXCLUDED);
        stack_kept[id] = stack_marks[id] == (query->focus ? MARK_FOCUSED : 0);
    }
    return stack_kept;
}

/* Whether every function of the inline chain of `frame` that has a row is hidden. */
static bool is_chain_hidden(const struct profile *profile, uint32_t frame,
                            const bool *function_hidden, bool inlines)
{
    for (; function_hidden && frame != NONE; frame = profile->frames.at[frame].inlined_into)
        if ((inlines || profile->frames.at[frame].inlined_into == NONE) &&
            !function_hidden[profile->frames.at[frame].function])
            return false;
    return function_hidden;
}

static struct arc_filter *create_arc_filter(const struct profile *profile, const pk_query *query,
                                            const uint8_t *frame_marks, const bool *function_hidden,
                                            struct arena *arena)
{
    struct arc_filter *filter = NEW(arena, struct arc_filter, 1);
    *filter = (struct arc_filter){
        .has_focus = query->focus, .has_exclude = query->exclude, .has_hide = query->hide};
    VEC_RESERVE(arena, filter->locations, profile->locations.count);
    for (uint32_t id = 0; id < profile->locations.count; id++) {
        const uint32_t frame = profile_get_symbols(profile, id)->frame;
        const struct frame *outer = profile_get_outer_frame(profile, frame);
        const bool is_function_hidden = function_hidden && function_hidden[outer->function];
        const bool is_hidden = is_chain_hidden(profile, frame, function_hidden, query->inlines);
        VEC_PUSH(arena, filter->locations,
                 {outer->function,
                  frame_marks[outer - profile->frames.at] | (is_function_hidden ? MARK_HIDDEN : 0),
                  frame_marks[frame] | (is_hidden ? MARK_HIDDEN : 0)});
    }
    return filter;
}

pk_error *filter_apply(const struct profile *profile, struct names *names, const pk_query *query,
                       struct arena *arena, struct filter_result *result)
{
    *result = (struct filter_result){};
    if (query->thread || query->cpu || query->tag) {
        result->context_kept = NEW(arena, bool, profile->contexts.count);
        TRY(filter_contexts(profile, query, result->context_kept));
    }
    TRY(match_functions(names, query->hide, "--hide", arena, &result->function_hidden));
    const bool drops_stacks = query->focus || query->exclude || query->module;
    const bool filters_arcs = query_has_stack_filter(query) && get_arc_classes(profile);
    if (!drops_stacks && !filters_arcs)
        return nullptr;
    SCRATCH(scratch);
    uint8_t *frame_marks = NEW(&scratch, uint8_t, profile->frames.count);
    TRY(mark_frames(names, query, frame_marks));
    if (drops_stacks)
        result->stack_kept = filter_stacks(profile, query, frame_marks, arena);
    if (filters_arcs)
        result->arc_filter =
            create_arc_filter(profile, query, frame_marks, result->function_hidden, arena);
    return nullptr;
}

static bool run_lacks_cpus(const struct run *run, const void *run_classes)
{
    return run_is_in_classes(run, run_classes) && !(run->flags & RUN_HAS_CPUS);
}

pk_error *filter_check_runs(const struct profile *profile, const pk_query *query,
                            unsigned run_classes, unsigned callerless_classes)
{
    SCRATCH(scratch);
    uint32_t count = 0;
    const char *runs = query->thread ? profile_list_runs(profile, run_lacks_threads, &run_classes,
                                                         &scratch, &count)
                                     : "";
    if (count)
        return error_create(PK_ERROR_MISMATCH,
                            "--thread requires thread ids or names, but %s %s none", runs,
                            count == 1 ? "has" : "have");

    runs = query->cpu ? profile_list_runs(profile, run_lacks_cpus, &run_classes, &scratch, &count)
                      : "";
    if (count)
        return error_create(PK_ERROR_MISMATCH,
                            "--cpu requires the CPU of each sample, but %s %s none. 'perf record "
                            "--sample-cpu' and gator record it",
                            runs, count == 1 ? "has" : "have");

    const char *option = query->focus     ? "--focus"
                         : query->exclude ? "--exclude"
                         : query->hide    ? "--hide"
                                          : nullptr;
    if (!option || !callerless_classes)
        return nullptr;
    runs = profile_list_runs(profile, run_is_in_classes, &callerless_classes, &scratch, &count);
    return error_create(
        PK_ERROR_MISMATCH,
        "%s needs call stacks or caller-callee pairs, but %s %s none. 'profkit graph "
        "--function RE' shows a function's callers and callees",
        option, runs, count == 1 ? "has" : "have");
}

pk_error *filter_check_metric(const struct profile *profile, const pk_query *query,
                              const struct metric *metric)
{
    for (uint32_t id = 0; query->cpu && id < profile->samples.count; id++)
        if (profile->contexts.at[profile->samples.at[id].context].cpu < 0 &&
            column_get_total(&metric->samples, id))
            return error_create(PK_ERROR_MISMATCH,
                                "--cpu requires the CPU of each sample, but there are samples of "
                                "'%s' without one. 'perf record --sample-cpu' records it for every "
                                "event",
                                profile_get_text(profile, metric->name));
    return nullptr;
}
