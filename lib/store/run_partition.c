#include "run_partition.h"

#include "path.h"
#include "run_range.h"

/* A run can join a group unless the group has another `value` for `key`. */
struct constraint {
    uint64_t key;
    uint32_t value;
};

typedef VEC(struct constraint) constraint_vec;

enum constraint_kind { CONSTRAINT_MODULE, CONSTRAINT_FUNCTION };

/* The identity of a function in table `function`. */
struct stored_function_key {
    string_id module, name, scope;
    uint32_t instance;
};

/* The attributes of a function in table `dictionary_function`. */
struct function_definition {
    uint64_t address;
    string_id file;
    uint32_t line, declaration_line, linkage;
};

/* Ids that are equal for the functions that have the same key, or the same definition. */
struct function_variant {
    uint32_t key, definition;
};

/* Returns the variants by function, or nullptr if no key has two definitions. */
static struct function_variant *find_function_variants(struct arena *arena,
                                                       const struct profile *profile)
{
    SCRATCH(scratch);
    TABLE(struct stored_function_key) keys = {};
    TABLE(struct function_definition) definitions = {};
    struct function_variant *variants =
        NEW(arena, struct function_variant, profile->functions.count);
    uint32_t *last_definitions = arena_indexes(&scratch, profile->functions.count);
    bool has_conflicts = false;
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        const struct function *function = &profile->functions.at[id];
        struct stored_function_key key = {function->module, function->name, function->scope,
                                          function->instance};
        struct function_definition definition = {function->address, function->file, function->line,
                                                 function->declaration_line, function->linkage};
        variants[id].key = TABLE_INTERN(&scratch, keys, &key, sizeof key);
        variants[id].definition =
            TABLE_INTERN(&scratch, definitions, &definition, sizeof definition);
        uint32_t *last = &last_definitions[variants[id].key];
        has_conflicts |= *last != NONE && *last != variants[id].definition;
        *last = variants[id].definition;
    }
    return has_conflicts ? variants : nullptr;
}

/* Returns the module's build or else, if its name is derived from its path, that path; or 0. */
static string_id get_module_identity(const struct profile *profile, const struct module *module)
{
    if (module->binary_id || module->build_id)
        return module->binary_id ? module->binary_id : module->build_id;
    const char *base_name = path_base(profile_get_text(profile, module->path));
    return strcmp(profile_get_text(profile, module->name), base_name) == 0 ? module->path : 0;
}

static constraint_vec list_constraints(struct arena *arena, struct dictionary_writer *writer,
                                       const struct function_variant *variants, uint32_t run)
{
    const struct profile *profile = writer->profile;
    constraint_vec constraints = {};
    VEC_EACH_OF_RUN (use, profile->run_modules, run) {
        const struct module *module = &profile->modules.at[use->module];
        const string_id identity = get_module_identity(profile, module);
        if (identity)
            VEC_PUSH(arena, constraints, {pair_key(CONSTRAINT_MODULE, module->name), identity});
    }
    if (!variants)
        return constraints;
    dictionary_writer_select(writer, &(index_vec){.at = &run, .count = 1});
    /* Of the functions that have one key, a dictionary stores the definition of the first. */
    number_map seen_keys = {};
    VEC_EACH (id, writer->functions.ids)
        if (!++*map_slot(arena, &seen_keys, variants[*id].key))
            VEC_PUSH(arena, constraints,
                     {pair_key(CONSTRAINT_FUNCTION, variants[*id].key), variants[*id].definition});
    return constraints;
}

static bool satisfies_constraints(const number_map *values, const constraint_vec *constraints)
{
    VEC_EACH (constraint, *constraints) {
        const uint32_t value = map_get(values, constraint->key);
        if (value != NONE && value != constraint->value)
            return false;
    }
    return true;
}

run_partition partition_runs(struct arena *arena, struct dictionary_writer *writer,
                             const index_vec *runs)
{
    SCRATCH(scratch);
    const struct profile *profile = writer->profile;
    const struct function_variant *variants =
        runs->count > 1 ? find_function_variants(&scratch, profile) : nullptr;
    run_partition groups = {};
    VEC(number_map) group_values = {};
    VEC_EACH (run, *runs) {
        SCRATCH(run_scratch);
        const constraint_vec constraints = list_constraints(&run_scratch, writer, variants, *run);
        uint32_t index = groups.count;
        while (index && !satisfies_constraints(&group_values.at[index - 1], &constraints))
            index--;
        if (!index) {
            VEC_PUSH(arena, groups, {});
            VEC_PUSH(&scratch, group_values, {});
            index = groups.count;
        }
        VEC_PUSH(arena, groups.at[index - 1], *run);
        VEC_EACH (constraint, constraints)
            *map_slot(&scratch, &group_values.at[index - 1], constraint->key) = constraint->value;
    }
    return groups;
}
