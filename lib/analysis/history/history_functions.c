#include "history_functions.h"

#include "name_matching.h"
#include "run_stacks.h"
#include "sort.h"
#include <math.h>

struct identity {
    string_id module, name, scope;
    uint32_t instance;
};

struct candidate {
    struct identity identity;
    bool is_clone, is_unresolved;
    double cost;                      /* the magnitude of its self cost */
    uint32_t first_point, last_point; /* with a self cost; valid if `cost` is not 0 */
};

struct history_matcher {
    struct arena arena;
    const struct view *view;
    const struct history_points *points;
    struct run_stack_reader reader;
    string_table strings;
    struct candidate *candidates; /* by row */
};

static string_id intern_text(struct history_matcher *matcher, const char *text)
{
    return string_intern(&matcher->arena, &matcher->strings, bytes_of(text));
}

static struct candidate create_candidate(struct history_matcher *matcher, uint32_t row)
{
    const struct profile *profile = matcher->view->profile;
    const struct function *function = &profile->functions.at[matcher->view->rows.at[row].function];
    const char *symbol = profile_get_text(profile, function->name);
    size_t size = size_without_clone_suffix(symbol);
    struct identity identity = {intern_text(matcher, profile_get_text(profile, function->module))};
    identity.name = intern_text(
        matcher, normalize_function_name(&matcher->arena, symbol, matcher->view->names->style));
    if (function->scope && symbol_has_stable_scope(symbol)) {
        identity.scope = intern_text(matcher, profile_get_text(profile, function->scope));
        identity.instance = function->instance;
    }
    return (struct candidate){identity, symbol[size], function->linkage == LINKAGE_NO_SYMBOL};
}

static void measure_candidates(struct history_matcher *matcher)
{
    const struct history_points *points = matcher->points;
    for (uint32_t point = 0; point < points->values.count; point++) {
        for (uint32_t i = points->first_run.at[point]; i < points->first_run.at[point + 1]; i++) {
            const stack_cost_vec *costs = read_run_stacks(&matcher->reader, points->runs.at[i]);
            VEC_EACH (cost, *costs) {
                struct candidate *candidate =
                    &matcher->candidates[matcher->view->leaf_row[cost->stack]];
                candidate->first_point = candidate->cost != 0 ? candidate->first_point : point;
                candidate->last_point = point;
                candidate->cost += fabs(cost->cost);
            }
        }
    }
}

struct module_lifetime {
    uint32_t first_point, last_point;
    const struct candidate *costliest; /* of its named functions; nullptr if none has a cost */
    string_id successor;
    bool has_successor, has_predecessor;
};

static struct module_lifetime *measure_modules(struct history_matcher *matcher)
{
    struct module_lifetime *modules =
        NEW(&matcher->arena, struct module_lifetime, (size_t)matcher->strings.count + 1);
    for (uint32_t row = 0; row < matcher->view->rows.count; row++) {
        const struct candidate *candidate = &matcher->candidates[row];
        struct module_lifetime *module = &modules[candidate->identity.module];
        if (candidate->cost == 0 || candidate->is_unresolved)
            continue;
        if (!module->costliest)
            *module = (struct module_lifetime){candidate->first_point, 0, candidate};
        module->first_point = MIN(module->first_point, candidate->first_point);
        module->last_point = MAX(module->last_point, candidate->last_point);
        if (candidate->cost > module->costliest->cost)
            module->costliest = candidate;
    }
    return modules;
}

/* A binary may be renamed between builds (app-1.2, libz.so.1.3). A module's successor is the only
 * one that starts at the point after its last, and has its costliest function. */
static void link_renamed_modules(struct history_matcher *matcher, struct module_lifetime *modules)
{
    static constexpr uint32_t AMBIGUOUS = NONE - 1;
    number_map starting_modules = {}; /* by first point and function name */
    for (uint32_t row = 0; row < matcher->view->rows.count; row++) {
        const struct identity *identity = &matcher->candidates[row].identity;
        if (matcher->candidates[row].cost == 0 || !modules[identity->module].first_point)
            continue;
        uint32_t *module =
            map_slot(&matcher->arena, &starting_modules,
                     pair_key(modules[identity->module].first_point, identity->name));
        *module = *module == NONE || *module == identity->module ? identity->module : AMBIGUOUS;
    }
    for (string_id name = 0; name <= matcher->strings.count; name++) {
        struct module_lifetime *module = &modules[name];
        if (!module->costliest)
            continue;
        module->successor = map_get(
            &starting_modules, pair_key(module->last_point + 1, module->costliest->identity.name));
        module->has_successor =
            module->successor < AMBIGUOUS && !modules[module->successor].has_predecessor;
        if (module->has_successor)
            modules[module->successor].has_predecessor = true;
    }
}

/* Gives each chain of renamed modules its newest name. */
static void merge_renamed_modules(struct history_matcher *matcher)
{
    struct module_lifetime *modules = measure_modules(matcher);
    link_renamed_modules(matcher, modules);
    for (uint32_t row = 0; row < matcher->view->rows.count; row++) {
        struct candidate *candidate = &matcher->candidates[row];
        struct module_lifetime *module = &modules[candidate->identity.module];
        if (!module->has_successor)
            continue;
        while (modules[module->successor].has_successor)
            module->successor = modules[module->successor].successor;
        candidate->identity.module = module->successor;
        if (candidate->is_unresolved)
            candidate->identity.name =
                intern_text(matcher, JOIN(&matcher->arena, "[",
                                          string_text(&matcher->strings, module->successor), "]"));
    }
}

/* Maps a module's name to the id of its binary, or to 0 if it has several or an unknown one. */
static number_map find_single_binaries(struct history_matcher *matcher)
{
    const struct profile *profile = matcher->view->profile;
    number_map binaries = {};
    VEC_EACH (module, profile->modules) {
        uint32_t *binary_id =
            map_slot(&matcher->arena, &binaries,
                     intern_text(matcher, profile_get_text(profile, module->name)));
        *binary_id = *binary_id == NONE || *binary_id == module->binary_id ? module->binary_id : 0;
    }
    return binaries;
}

/* Replaces the sequence numbers of unnamed functions, unless all points have one binary. */
static void merge_numbered_names(struct history_matcher *matcher)
{
    struct arena *arena = &matcher->arena;
    const uint32_t row_count = matcher->view->rows.count;
    const number_map binaries = find_single_binaries(matcher);
    /* Each function is listed for two builds, which stand for any number of them. */
    struct build_function *functions = NEW(arena, struct build_function, 2 * (size_t)row_count);
    for (uint32_t row = 0; row < row_count; row++) {
        const struct candidate *candidate = &matcher->candidates[row];
        const struct identity *identity = &candidate->identity;
        const uint32_t binary_id = map_get(&binaries, identity->module);
        functions[row] = functions[row_count + row] = (struct build_function){
            0, arena_strdup(arena, string_text(&matcher->strings, identity->module)),
            profile_get_text(matcher->view->profile, binary_id == NONE ? 0 : binary_id),
            arena_strdup(arena, string_text(&matcher->strings, identity->name)),
            candidate->cost != 0 ? candidate->first_point : NONE};
        functions[row_count + row].build = 1;
        functions[row_count + row].point = candidate->cost != 0 ? candidate->last_point : NONE;
    }
    const char **names = match_numbered_names(functions, 2 * row_count, arena);
    for (uint32_t row = 0; row < row_count; row++)
        matcher->candidates[row].identity.name = intern_text(matcher, names[row]);
}

/* A clone of a global is local, but does not count as a duplicate of that global's name. */
static bool are_duplicate_symbols(const struct candidate *a, const struct candidate *b)
{
    if (a->identity.scope && b->identity.scope)
        return a->identity.scope != b->identity.scope ||
               a->identity.instance != b->identity.instance;
    return a->identity.scope != b->identity.scope && !a->is_clone && !b->is_clone;
}

/* A function that moves to another file, or changes its linkage, remains the same. Duplicate symbol
 * names whose ranges of points overlap are different functions, and retain their files. */
static void drop_redundant_scopes(struct history_matcher *matcher)
{
    const uint32_t row_count = matcher->view->rows.count;
    TABLE(struct identity) families = {};
    uint32_t *family_of_row = NEW(&matcher->arena, uint32_t, row_count);
    for (uint32_t row = 0; row < row_count; row++)
        family_of_row[row] =
            TABLE_INTERN(&matcher->arena, families, &matcher->candidates[row].identity,
                         offsetof(struct identity, scope));
    const struct groups rows =
        group_by(&matcher->arena, family_of_row, sizeof *family_of_row, row_count, families.count);
    for (uint32_t family = 0; family < families.count; family++) {
        const uint32_t first = rows.start[family], end = rows.start[family + 1];
        bool is_ambiguous = false;
        for (uint32_t i = first; i < end && !is_ambiguous; i++) {
            const struct candidate *a = &matcher->candidates[rows.members[i]];
            for (uint32_t k = first; k < i && a->cost != 0; k++) {
                const struct candidate *b = &matcher->candidates[rows.members[k]];
                is_ambiguous |= are_duplicate_symbols(a, b) &&
                                (b->cost != 0 && a->first_point <= b->last_point &&
                                 b->first_point <= a->last_point);
            }
        }
        for (uint32_t i = first; i < end && !is_ambiguous; i++) {
            struct identity *identity = &matcher->candidates[rows.members[i]].identity;
            identity->scope = identity->instance = 0;
        }
    }
}

struct item {
    struct identity identity;
    double cost;
    struct match match;
};

static int compare_items(const void *items, uint32_t left, uint32_t right)
{
    const struct item *a = (const struct item *)items + left;
    const struct item *b = (const struct item *)items + right;
    int order = ORDER(b->cost, a->cost);
    order = order ? order : strcmp(a->match.name, b->match.name);
    order = order ? order : strcmp(a->match.module, b->match.module);
    return order ? order : strcmp(a->match.file, b->match.file);
}

static struct match create_match(const string_table *strings, struct identity identity,
                                 struct arena *arena)
{
    const char *file = string_text(strings, identity.scope);
    return (struct match){arena_strdup(arena, string_text(strings, identity.name)),
                          arena_strdup(arena, string_text(strings, identity.module)),
                          identity.instance
                              ? arena_printf(arena, "%s #%" PRIu32, file, identity.instance + 1)
                              : arena_strdup(arena, file)};
}

static struct history_functions collect_items(struct history_matcher *matcher, struct arena *arena)
{
    const uint32_t row_count = matcher->view->rows.count;
    struct history_functions result = {.item_of_row = NEW(arena, uint32_t, row_count)};
    TABLE(struct item) items = {};
    for (uint32_t row = 0; row < row_count; row++) {
        const struct item key = {matcher->candidates[row].identity};
        result.item_of_row[row] = TABLE_INTERN(&matcher->arena, items, &key, sizeof key.identity);
        items.at[result.item_of_row[row]].cost += matcher->candidates[row].cost;
    }
    uint32_t *order = NEW(&matcher->arena, uint32_t, items.count);
    uint32_t *ranks = NEW(&matcher->arena, uint32_t, items.count);
    for (uint32_t id = 0; id < items.count; id++) {
        items.at[id].match = create_match(&matcher->strings, items.at[id].identity, arena);
        order[id] = id;
    }
    sort_ids(order, items.count, compare_items, items.at);
    for (uint32_t rank = 0; rank < items.count; rank++) {
        ranks[order[rank]] = rank;
        result.self_item_count += items.at[order[rank]].cost != 0;
        VEC_PUSH(arena, result.items, items.at[order[rank]].match);
    }
    for (uint32_t row = 0; row < row_count; row++)
        result.item_of_row[row] = ranks[result.item_of_row[row]];
    return result;
}

struct history_functions match_history_functions(const struct view *view,
                                                 const struct history_points *points,
                                                 struct arena *arena)
{
    struct history_matcher matcher = {.view = view, .points = points};
    ARENA_GUARD(&matcher.arena);
    matcher.reader = run_stack_reader_create(view, &matcher.arena);
    matcher.candidates = NEW(&matcher.arena, struct candidate, view->rows.count);
    for (uint32_t row = 0; row < view->rows.count; row++)
        matcher.candidates[row] = create_candidate(&matcher, row);
    measure_candidates(&matcher);
    merge_renamed_modules(&matcher);
    merge_numbered_names(&matcher);
    drop_redundant_scopes(&matcher);
    return collect_items(&matcher, arena);
}
