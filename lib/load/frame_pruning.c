#include "frame_pruning.h"

#include "names.h"
#include "path.h"
#include "pattern.h"

static bool contains_any(const char *text, const char *const *substrings)
{
    while (*substrings && !strstr(text, *substrings))
        substrings++;
    return *substrings;
}

static const struct function *get_stack_function(const struct profile *profile, uint32_t stack)
{
    uint32_t location = profile->stacks.at[stack].location;
    return &profile->functions.at[profile_get_symbols(profile, location)->function];
}

/* Whether the node is unresolved code in a module that may contain a signal trampoline: the C
 * library, memory with no file, or an unidentified program. */
static bool may_be_trampoline(const struct profile *profile, uint32_t stack)
{
    static const char *const module_names[] = {"libc.",   "libc-", "libpthread",
                                               "ld-musl", "[",     nullptr};
    const struct location *location = &profile->locations.at[profile->stacks.at[stack].location];
    const struct module *module = &profile->modules.at[location->module];
    return location->kind == LOCATION_MAYBE_HANDLER &&
           get_stack_function(profile, stack)->linkage == LINKAGE_NO_SYMBOL &&
           (!module->path ||
            contains_any(path_base(profile_get_text(profile, module->name)), module_names));
}

static bool is_signal_handler(const struct profile *profile, uint32_t stack)
{
    static const char *const handler_names[] = {
        "prof_handler", "SignalHandler", "__pthread_sighandler", "__restore", "sigreturn",
        "_sa_restorer", nullptr};
    const struct function *function = get_stack_function(profile, stack);
    uint32_t parent = profile->stacks.at[stack].parent;
    return contains_any(profile_get_text(profile, function->name), handler_names) ||
           strstr(path_base(profile_get_text(profile, function->module)), "libprofiler") ||
           may_be_trampoline(profile, stack) ||
           (function->linkage == LINKAGE_NO_SYMBOL && parent != NONE &&
            may_be_trampoline(profile, parent));
}

static bool is_spurious_frame(const struct profile *profile, uint32_t stack,
                              uint32_t callee_location)
{
    uint32_t location = profile->stacks.at[stack].location;
    if (profile->locations.at[location].kind == LOCATION_MAYBE_HANDLER)
        return is_signal_handler(profile, stack);
    return profile->locations.at[location].kind == LOCATION_LINK_REGISTER &&
           profile_get_symbols(profile, location)->function ==
               profile_get_symbols(profile, callee_location)->function;
}

/* Spurious frames occur directly above the leaf, and a link register also above the first user
 * frame of a kernel sample. `has_link_register` is by stack, and covers its callers. */
static uint32_t remove_spurious_frames(struct profile_overlay *overlay, uint32_t recorded_stack,
                                       const bool *has_link_register, index_vec *retained)
{
    enum { EXAMINED_DEPTH = 3 };
    const struct profile *profile = &overlay->profile;
    uint32_t depth = 0, stack = recorded_stack;
    retained->count = 0;
    for (; stack != NONE && (depth < EXAMINED_DEPTH || has_link_register[stack]); depth++) {
        if (!depth || !is_spurious_frame(profile, stack, retained->at[retained->count - 1]))
            VEC_PUSH(&overlay->arena, *retained, profile->stacks.at[stack].location);
        stack = profile->stacks.at[stack].parent;
    }
    if (retained->count == depth)
        return recorded_stack;
    while (retained->count)
        stack = overlay_intern_stack_node(overlay, stack, retained->at[--retained->count]);
    return stack;
}

static void prune_spurious_frames(struct profile_overlay *overlay)
{
    bool has_candidates = false;
    VEC_EACH (location, overlay->profile.locations)
        has_candidates |=
            location->kind == LOCATION_MAYBE_HANDLER || location->kind == LOCATION_LINK_REGISTER;
    if (!has_candidates)
        return;
    SCRATCH(scratch);
    const struct profile *profile = &overlay->profile;
    bool *has_link_register = NEW(&scratch, bool, profile->stacks.count);
    for (uint32_t id = 0; id < profile->stacks.count; id++) {
        struct stack node = profile->stacks.at[id];
        has_link_register[id] =
            profile->locations.at[node.location].kind == LOCATION_LINK_REGISTER ||
            (node.parent != NONE && has_link_register[node.parent]);
    }
    index_vec retained = {};
    struct sample *samples = OVERLAY_EDIT(overlay, samples);
    for (uint32_t id = 0; id < overlay->profile.samples.count; id++)
        samples[id].stack =
            remove_spurious_frames(overlay, samples[id].stack, has_link_register, &retained);
}

/* Applies one pair of drop_frames and keep_frames expressions. */
struct pruner {
    struct profile_overlay *overlay;
    struct arena arena;
    struct pattern drop_pattern, keep_pattern;
    bool *is_dropped; /* by function */
};

static void pruner_deinit(struct pruner *pruner)
{
    pattern_deinit(&pruner->drop_pattern);
    pattern_deinit(&pruner->keep_pattern);
    arena_deinit(&pruner->arena);
}

/* The expressions match a name without its parameter list. */
static const char *get_bare_name(struct arena *arena, const char *symbol)
{
    char *name = arena_strdup(arena, demangle_symbol(arena, symbol + (*symbol == '.'), false));
    for (char *parenthesis = name; (parenthesis = strchr(parenthesis, '('));) {
        if (strncmp(parenthesis, "(anonymous namespace)", 21) != 0 &&
            (parenthesis - name < 8 || strncmp(parenthesis - 8, "operator()", 10) != 0))
            *parenthesis = 0;
        else
            parenthesis++;
    }
    return name;
}

/* Returns whether any function is dropped. */
static bool mark_dropped_functions(struct pruner *pruner)
{
    const struct profile *profile = &pruner->overlay->profile;
    bool drops_any = false;
    pruner->is_dropped = NEW(&pruner->arena, bool, profile->functions.count);
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        const char *name = get_bare_name(&pruner->arena,
                                         profile_get_text(profile, profile->functions.at[id].name));
        pruner->is_dropped[id] = pattern_matches(&pruner->drop_pattern, name) &&
                                 !pattern_matches(&pruner->keep_pattern, name);
        drops_any |= pruner->is_dropped[id];
    }
    return drops_any;
}

/* Returns `node` with its inline chain truncated so that `frame` is the innermost. */
static uint32_t truncate_inline_chain(struct profile_overlay *overlay, struct stack node,
                                      uint32_t frame)
{
    struct location location = overlay->profile.locations.at[node.location];
    location.presymbolized_frame = frame;
    return overlay_intern_stack_node(overlay, node.parent,
                                     overlay_intern_location(overlay, location));
}

/* By stack: the stack that it is truncated to, or NONE if it has no dropped frame. */
static uint32_t *find_truncated_stacks(struct pruner *pruner)
{
    const struct profile *profile = &pruner->overlay->profile;
    const uint32_t stack_count = profile->stacks.count;
    uint32_t *truncated_stacks = NEW(&pruner->arena, uint32_t, stack_count);
    bool *has_kept_frame = NEW(&pruner->arena, bool, stack_count);
    index_vec chain = {};
    for (uint32_t id = 0; id < stack_count; id++) {
        struct stack node = profile->stacks.at[id];
        uint32_t truncated = node.parent == NONE ? NONE : truncated_stacks[node.parent];
        has_kept_frame[id] = node.parent != NONE && has_kept_frame[node.parent];
        chain.count = 0;
        for (uint32_t frame = profile_get_symbols(profile, node.location)->frame;
             truncated == NONE && frame != NONE; frame = profile->frames.at[frame].inlined_into)
            VEC_PUSH(&pruner->arena, chain, frame);
        for (uint32_t i = chain.count; truncated == NONE && i--;) {
            if (!pruner->is_dropped[profile->frames.at[chain.at[i]].function])
                has_kept_frame[id] = true;
            else if (has_kept_frame[id])
                truncated = i + 1 == chain.count
                                ? node.parent
                                : truncate_inline_chain(pruner->overlay, node, chain.at[i + 1]);
        }
        truncated_stacks[id] = truncated;
    }
    return truncated_stacks;
}

/* Nested repetition and back references can make regcomp() take exponential time. */
static bool is_expression_safe(const char *expression)
{
    enum { REPETITION_COUNT_MAX = 6, EXPRESSION_SIZE_MAX = 4096 };
    unsigned repetition_count = 0;
    for (const char *c = expression; *c; c++) {
        if (*c == '{' || (*c == '\\' && c[1] >= '1' && c[1] <= '9'))
            return false;
        repetition_count += *c == '+';
    }
    return repetition_count <= REPETITION_COUNT_MAX && strlen(expression) <= EXPRESSION_SIZE_MAX;
}

static void compile_anchored(struct pruner *pruner, struct pattern *pattern, string_id expression)
{
    if (!expression)
        return;
    const char *text = profile_get_text(&pruner->overlay->profile, expression);
    bool is_safe = is_expression_safe(text);
    SCOPED_ERROR(error) =
        is_safe ? pattern_init(pattern, arena_printf(&pruner->arena, "^(%s)$", text), "") : nullptr;
    if (error || !is_safe)
        overlay_add_diagnostic(pruner->overlay, NONE, SEVERITY_WARNING,
                               "the capture asks to hide frames by an expression that is not a "
                               "simple POSIX one, so they are shown: %.200s",
                               text);
}

static void prune_dropped_frames(struct profile_overlay *overlay, string_id drop_frames,
                                 string_id keep_frames)
{
    CLEANUP(pruner_deinit) struct pruner pruner = {overlay};
    compile_anchored(&pruner, &pruner.drop_pattern, drop_frames);
    compile_anchored(&pruner, &pruner.keep_pattern, keep_frames);
    if (!mark_dropped_functions(&pruner))
        return;
    const uint32_t *truncated_stacks = find_truncated_stacks(&pruner);
    struct sample *samples = OVERLAY_EDIT(overlay, samples);
    for (uint32_t id = 0; id < overlay->profile.samples.count; id++) {
        const struct context *context = &overlay->profile.contexts.at[samples[id].context];
        if (context->drop_frames == drop_frames && context->keep_frames == keep_frames &&
            truncated_stacks[samples[id].stack] != NONE)
            samples[id].stack = truncated_stacks[samples[id].stack];
    }
}

void prune_frames(struct profile_overlay *overlay)
{
    SCRATCH(scratch);
    prune_spurious_frames(overlay);
    number_map expression_pairs = {};
    VEC_EACH (context, overlay->profile.contexts)
        if (context->drop_frames)
            map_slot(&scratch, &expression_pairs,
                     pair_key(context->drop_frames, context->keep_frames));
    VEC_EACH (pair, expression_pairs)
        prune_dropped_frames(overlay, (string_id)(pair->key >> 32), (string_id)pair->key);
}

bool frame_pruning_needs_lines(const struct profile *profile)
{
    VEC_EACH (context, profile->contexts)
        if (context->drop_frames)
            return true;
    return false;
}
