#include "matching.h"

#include "name_matching.h"
#include "path.h"
#include <math.h>

struct candidate {
    unsigned side;
    double cost;
    string_id module, name, scope;
    uint32_t instance;
    bool is_clone, is_unresolved;
    const char *binary_id;
};

/* What is known of all the functions of one module and name. */
struct family {
    string_id module, name;
    /* Not part of the key. */
    string_id scope;
    uint32_t instance;
    bool has_global, has_static, ambiguous;
};

struct matcher {
    struct arena *arena;
    string_table strings;
    VEC(struct candidate) candidates;
    TABLE(struct family) families;
    uint32_t *candidate_of_row[SIDES];
};

static string_id intern(struct matcher *m, const char *text, size_t size)
{
    return string_intern(m->arena, &m->strings, bytes_slice(bytes_of(text), 0, size));
}

const char *get_module_binary_id(const struct profile *profile, string_id module_name)
{
    string_id found = 0;
    VEC_EACH (module, profile->modules) {
        string_id id = module->binary_id ? module->binary_id : module->build_id;
        if (module->name != module_name || !id)
            continue;
        if (found && found != id)
            return "";
        found = id;
    }
    return profile_get_text(profile, found);
}

static struct candidate create_candidate(struct matcher *m, const struct names *names,
                                         uint32_t function_id, struct arena *scratch)
{
    const struct profile *profile = names->profile;
    const struct function *function = &profile->functions.at[function_id];
    const char *symbol = profile_get_text(profile, function->name);
    string_id scope = function->scope && symbol_has_stable_scope(symbol) ? function->scope : 0;
    return (struct candidate){
        .module = intern(m, profile_get_text(profile, function->module), SIZE_MAX),
        .name = intern(m, normalize_function_name(scratch, symbol, names->style), SIZE_MAX),
        .scope = intern(m, profile_get_text(profile, scope), SIZE_MAX),
        .instance = scope ? function->instance : 0,
        .is_clone = symbol[size_without_clone_suffix(symbol)],
        .is_unresolved = function->linkage == LINKAGE_NO_SYMBOL};
}

/* Adds one candidate for each function, however many rows it has. */
static void add_candidates(struct matcher *m, const struct view *view, unsigned side,
                           bool includes_callers)
{
    const struct profile *profile = view->profile;
    SCRATCH(scratch);
    const double *costs = view_weigh_rows(view, &scratch, &view_metric(view)->samples);
    uint32_t *candidate_of_function = arena_indexes(&scratch, profile->functions.count);
    const char **binary_ids = NEW(&scratch, const char *, (size_t)profile->strings.count + 1);
    m->candidate_of_row[side] = arena_indexes(m->arena, view->rows.count);
    for (uint32_t row = 0; row < view->rows.count; row++) {
        if (costs[row] == 0 && !includes_callers)
            continue;
        uint32_t function = view->rows.at[row].function;
        if (candidate_of_function[function] == NONE) {
            string_id module = profile->functions.at[function].module;
            if (!binary_ids[module])
                binary_ids[module] = get_module_binary_id(profile, module);
            struct candidate candidate = create_candidate(m, view->names, function, &scratch);
            candidate.side = side;
            candidate.binary_id = binary_ids[module];
            candidate_of_function[function] = m->candidates.count;
            VEC_PUSH(m->arena, m->candidates, candidate);
        }
        m->candidate_of_row[side][row] = candidate_of_function[function];
        m->candidates.at[candidate_of_function[function]].cost += fabs(costs[row]);
    }
}

/* By candidate: its name from match_numbered_names(). */
static string_id *match_candidate_names(struct matcher *m, bool ignores_modules)
{
    SCRATCH(scratch);
    uint32_t count = m->candidates.count;
    struct build_function *functions = NEW(&scratch, struct build_function, count);
    for (uint32_t i = 0; i < count; i++) {
        const struct candidate *candidate = &m->candidates.at[i];
        functions[i] = (struct build_function){
            candidate->side, string_text(&m->strings, ignores_modules ? 0 : candidate->module),
            candidate->binary_id, string_text(&m->strings, candidate->name), candidate->side};
    }
    const char **names = match_numbered_names(functions, count, &scratch);
    string_id *ids = NEW(m->arena, string_id, count);
    for (uint32_t i = 0; i < count; i++)
        ids[i] = names[i] == functions[i].name ? m->candidates.at[i].name
                                               : intern(m, names[i], SIZE_MAX);
    return ids;
}

/* A file's module name depends on the other files of its profile: "demo" on one side may be
 * "a/demo" on the other. Modules with the same recorded path take the longer name. */
static void pair_modules_by_path(struct matcher *m, const struct view *const views[SIDES])
{
    number_map base_names = {}, new_names[SIDES] = {};
    for (unsigned side = 0; side < SIDES; side++) {
        const struct profile *profile = views[side]->profile;
        VEC_EACH (module, profile->modules) {
            if (!module->path)
                continue;
            string_id path = intern(m, profile_get_text(profile, module->path), SIZE_MAX);
            string_id name = intern(m, profile_get_text(profile, module->name), SIZE_MAX);
            uint32_t *base_name = map_slot(m->arena, &base_names, path);
            if (side == BASE) {
                *base_name = name;
            } else if (*base_name != NONE && *base_name != name) {
                const char *names[] = {string_text(&m->strings, *base_name),
                                       string_text(&m->strings, name)};
                if (path_has_suffix(names[NEW_SIDE], names[BASE]))
                    *map_slot(m->arena, &new_names[BASE], *base_name) = name;
                else if (path_has_suffix(names[BASE], names[NEW_SIDE]))
                    *map_slot(m->arena, &new_names[NEW_SIDE], name) = *base_name;
            }
        }
    }
    VEC_EACH (candidate, m->candidates) {
        string_id name = map_get(&new_names[candidate->side], candidate->module);
        candidate->module = name == NONE ? candidate->module : name;
    }
}

/* A binary may be renamed between builds (app-1.2, libz.so.1.3). A module that only one side has
 * is the one that only the other has and that shares its costliest function. A function that
 * several such modules have, as any two programs have main(), is no evidence. */
static void pair_renamed_modules(struct matcher *m)
{
    static constexpr uint32_t AMBIGUOUS = NONE - 1;
    const string_id *names = match_candidate_names(m, true);
    uint8_t *sides = NEW(m->arena, uint8_t, (size_t)m->strings.count + 1);
    VEC_EACH (candidate, m->candidates)
        sides[candidate->module] |= (uint8_t)(1U << candidate->side);
    uint32_t *new_module_of_name = arena_indexes(m->arena, (size_t)m->strings.count + 1);
    VEC_EACH (candidate, m->candidates) {
        uint32_t *module = &new_module_of_name[names[candidate - m->candidates.at]];
        if (sides[candidate->module] == 1U << NEW_SIDE)
            *module =
                *module == NONE || *module == candidate->module ? candidate->module : AMBIGUOUS;
    }
    const struct candidate **witness =
        NEW(m->arena, const struct candidate *, (size_t)m->strings.count + 1);
    VEC_EACH (candidate, m->candidates)
        if (sides[candidate->module] == 1U << BASE &&
            new_module_of_name[names[candidate - m->candidates.at]] < AMBIGUOUS &&
            (!witness[candidate->module] || candidate->cost > witness[candidate->module]->cost))
            witness[candidate->module] = candidate;
    VEC_EACH (candidate, m->candidates)
        if (witness[candidate->module])
            candidate->module =
                new_module_of_name[names[witness[candidate->module] - m->candidates.at]];
}

/* A module that has names on only one side is compared as a whole. */
static void join_unnamed_modules(struct matcher *m)
{
    size_t count = (size_t)m->strings.count + 1;
    bool *named = NEW(m->arena, bool, SIDES *count);
    string_id *whole = NEW(m->arena, string_id, count);
    VEC_EACH (candidate, m->candidates)
        named[SIDES * candidate->module + candidate->side] |= !candidate->is_unresolved;
    VEC_EACH (candidate, m->candidates)
        if (candidate->is_unresolved && !named[SIDES * candidate->module + candidate->side])
            whole[candidate->module] = candidate->name;
    VEC_EACH (candidate, m->candidates)
        if (whole[candidate->module])
            *candidate = (struct candidate){candidate->side, candidate->cost, candidate->module,
                                            whole[candidate->module], .binary_id = ""};
}

static struct family *family_of(struct matcher *m, const struct candidate *candidate)
{
    struct family key = {candidate->module, candidate->name};
    uint32_t id = TABLE_INTERN(m->arena, m->families, &key, offsetof(struct family, scope));
    return &m->families.at[id];
}

/* A clone of a global is local, and a capture may give a file where a binary gives none. So a file
 * counts only where it must. */
static void find_duplicate_names(struct matcher *m)
{
    for (unsigned side = 0; side < SIDES; side++) {
        VEC_EACH (family, m->families)
            family->has_global = family->has_static = false;
        VEC_EACH (candidate, m->candidates) {
            if (candidate->side != side)
                continue;
            struct family *family = family_of(m, candidate);
            if (!candidate->is_clone)
                *(candidate->scope ? &family->has_static : &family->has_global) = true;
            family->ambiguous |=
                (family->has_global && family->has_static) ||
                (family->scope && candidate->scope &&
                 (family->scope != candidate->scope || family->instance != candidate->instance));
            if (candidate->scope) {
                family->scope = candidate->scope;
                family->instance = candidate->instance;
            }
        }
    }
}

struct matching match_functions_of_views(const struct view *const views[SIDES],
                                         bool includes_callers, struct arena *arena)
{
    struct matcher m = {.arena = arena};
    for (unsigned side = 0; side < SIDES; side++)
        add_candidates(&m, views[side], side, includes_callers);
    pair_modules_by_path(&m, views);
    pair_renamed_modules(&m);
    join_unnamed_modules(&m);
    const string_id *names = match_candidate_names(&m, false);
    for (uint32_t i = 0; i < m.candidates.count; i++)
        m.candidates.at[i].name = names[i];
    find_duplicate_names(&m);
    struct matching matching = {.of_row = {m.candidate_of_row[BASE], m.candidate_of_row[NEW_SIDE]}};
    TABLE(struct family) identities = {};
    uint32_t *items = NEW(arena, uint32_t, m.candidates.count);
    VEC_EACH (candidate, m.candidates) {
        bool ambiguous = family_of(&m, candidate)->ambiguous;
        struct family key = {candidate->module, candidate->name, ambiguous ? candidate->scope : 0,
                             ambiguous ? candidate->instance : 0};
        uint32_t id = TABLE_INTERN(arena, identities, &key, offsetof(struct family, has_global));
        if (id == matching.items.count)
            VEC_PUSH(arena, matching.items,
                     {string_text(&m.strings, key.name), string_text(&m.strings, key.module),
                      key.instance
                          ? arena_printf(arena, "%s #%" PRIu32, string_text(&m.strings, key.scope),
                                         key.instance + 1)
                          : string_text(&m.strings, key.scope)});
        items[candidate - m.candidates.at] = id;
    }
    matching_renumber(&matching, views, items);
    return matching;
}

void matching_renumber(struct matching *matching, const struct view *const views[SIDES],
                       const uint32_t *new_items)
{
    for (unsigned side = 0; side < SIDES; side++)
        for (uint32_t row = 0; row < views[side]->rows.count; row++)
            if (matching->of_row[side][row] != NONE)
                matching->of_row[side][row] = new_items[matching->of_row[side][row]];
}

void matching_group_by_module(struct matching *matching, const struct view *const views[SIDES],
                              struct arena *arena)
{
    SCRATCH(scratch);
    string_table modules = {};
    number_map module_items = {};
    uint32_t *new_items = NEW(&scratch, uint32_t, matching->items.count);
    match_vec items = {};
    for (uint32_t i = 0; i < matching->items.count; i++) {
        const char *module = matching->items.at[i].module;
        uint32_t *item =
            map_slot(&scratch, &module_items, string_intern(&scratch, &modules, bytes_of(module)));
        if (*item == NONE) {
            *item = items.count;
            VEC_PUSH(arena, items, {"", module, ""});
        }
        new_items[i] = *item;
    }
    matching->items = items;
    matching_renumber(matching, views, new_items);
}
