#include "coverage.h"

#include "jit_name.h"
#include "path.h"
#include "sort.h"
#include <math.h>

static int compare_shares(const void *left, const void *right, void *profile)
{
    const struct module_share *a = left, *b = right;
    int order = ORDER(b->nameless, a->nameless);
    return order ? order
                 : strcmp(profile_get_text(profile, (string_id)a->name),
                          profile_get_text(profile, (string_id)b->name));
}

double *location_costs(const struct view *view, struct arena *arena)
{
    const struct profile *profile = view->profile;
    double *costs = NEW(arena, double, profile->locations.count);
    for (uint32_t id = 0; id < profile->stacks.count; id++)
        costs[profile->stacks.at[id].location] += fabs(view->self[id]);
    return costs;
}

struct coverage coverage_build(const struct view *view, struct arena *arena)
{
    const struct profile *profile = view->profile;
    SCRATCH(scratch);
    const double *costs = location_costs(view, &scratch);
    struct coverage coverage = {};
    for (uint32_t id = 0; id < profile->locations.count; id++) {
        if (costs[id] == 0)
            continue;
        const struct location *location = &profile->locations.at[id];
        const struct module *module = &profile->modules.at[location->module];
        struct module_share key = {.name = module->name};
        uint32_t share = TABLE_INTERN(arena, coverage.modules, &key, sizeof key.name);
        coverage.modules.at[share].cost += costs[id];
        if (profile->functions.at[profile_get_symbols(profile, id)->function].linkage ==
                LINKAGE_NO_SYMBOL &&
            module->kind != MODULE_IDLE) {
            coverage.modules.at[share].nameless += costs[id];
            coverage.nameless += costs[id];
            const char *name = profile_get_text(profile, module->name);
            bool is_jitdump =
                module->addressing == ADDRESS_LINK_TIME && strcmp(name, JIT_MODULE_NAME) == 0;
            coverage.lacks_files |=
                module->addressing != ADDRESS_NONE && strcmp(name, "[vdso]") != 0 && !is_jitdump;
        }
    }
    index_clear(arena, &coverage.modules.index);
    if (coverage.modules.count)
        sort_array_with_context(coverage.modules.at, coverage.modules.count,
                                sizeof *coverage.modules.at, compare_shares, (void *)profile);

    return coverage;
}

bool module_may_be_program(const struct profile *profile, const struct module *module)
{
    const char *name = profile_get_text(profile, module->name);
    return module->kind == MODULE_USER && *name && *name != '[' &&
           !path_names_shared_library(name) && !path_has_suffix(name, ".dll") &&
           !path_has_suffix(name, ".dylib");
}

string_id find_program_name(const struct view *view, const struct coverage *coverage)
{
    const struct profile *profile = view->profile;
    SCRATCH(scratch);
    number_map share_by_name = {};
    for (uint32_t id = 0; id < coverage->modules.count; id++)
        *map_slot(&scratch, &share_by_name, coverage->modules.at[id].name) = id;
    string_id name = 0;
    double greatest_cost = -1;
    VEC_EACH (module, profile->modules) {
        const uint32_t share = map_get(&share_by_name, module->name);
        const double cost = share == NONE ? 0 : coverage->modules.at[share].cost;
        if (cost < greatest_cost || !module_may_be_program(profile, module))
            continue;
        if (cost > greatest_cost ||
            strcmp(profile_get_text(profile, module->name), profile_get_text(profile, name)) < 0)
            name = module->name;
        greatest_cost = cost;
    }
    return name;
}
