#include "module_names.h"

#include "path.h"
#include "sort.h"

enum { BUILD_ID_PREFIX_LENGTH = 8 };

static bool has_default_name(const struct profile *profile, const struct module *module)
{
    const char *name = profile_get_text(profile, module->name);
    return *name != '[' && strcmp(name, path_base(profile_get_text(profile, module->path))) == 0;
}

/* Returns 0 unless the inode is all that distinguishes the module's file from another. */
static uint64_t get_distinguishing_inode(const struct module *module)
{
    return module->flags & MODULE_SHARES_PATH ? module->inode : 0;
}

/* Equal for the modules of one path that are the same file. */
static uint64_t get_file_key(const struct module *module)
{
    return pair_key(module->path, module->build_id) ^ hash_mix(0, get_distinguishing_inode(module));
}

static bool are_different_files(const struct module *a, const struct module *b)
{
    if (a->build_id && b->build_id)
        return a->build_id != b->build_id;
    if (a->path == b->path)
        return get_distinguishing_inode(a) != get_distinguishing_inode(b);
    return !(a->inode && a->inode == b->inode);
}

/* What a module's name must include to differ from those of the other files of its runs. */
struct name_requirement {
    size_t suffix_length;
    bool includes_identity; /* its build id, or else its inode */
};

static void require_distinct_name(const struct profile *profile, const struct module *module,
                                  const struct module *other, struct name_requirement *requirement)
{
    if (!are_different_files(module, other))
        return;
    const char *path = profile_get_text(profile, module->path);
    size_t length =
        module->path == other->path
            ? strlen(path_base(path))
            : path_get_distinct_suffix_length(path, profile_get_text(profile, other->path));
    requirement->suffix_length = MAX(requirement->suffix_length, length);
    requirement->includes_identity |= module->path == other->path;
}

/* Orders modules by their paths read backwards, so that the longest common suffix of a path is the
 * one that it has with a neighbour. */
static int compare_reversed_paths(const void *context, uint32_t left, uint32_t right)
{
    const struct profile *profile = context;
    const struct module *a = &profile->modules.at[left], *b = &profile->modules.at[right];
    const char *a_path = profile_get_text(profile, a->path);
    const char *b_path = profile_get_text(profile, b->path);
    size_t a_length = strlen(a_path), b_length = strlen(b_path);
    while (a_length && b_length && a_path[a_length - 1] == b_path[b_length - 1])
        a_length--, b_length--;
    int order = ORDER(a_length ? a_path[a_length - 1] : 0, b_length ? b_path[b_length - 1] : 0);
    return order ? order : ORDER(a->build_id, b->build_id);
}

/* `files` are the distinct files of one run. */
static void find_requirements(const struct profile *profile, index_vec *files,
                              struct name_requirement *requirements)
{
    sort_ids(files->at, files->count, compare_reversed_paths, profile);
    for (uint32_t i = 0; i < files->count; i++) {
        const struct module *module = &profile->modules.at[files->at[i]];
        for (int step = -1; step <= 1; step += 2) {
            /* Neighbours that are the same path, or the same file, do not end the search. */
            for (uint32_t k = i + (uint32_t)step; k < files->count; k += (uint32_t)step) {
                const struct module *other = &profile->modules.at[files->at[k]];
                if (other->name != module->name)
                    break;
                require_distinct_name(profile, module, other, &requirements[files->at[i]]);
                if (other->path != module->path && are_different_files(module, other))
                    break;
            }
        }
    }
}

/* By module: the first module with its path and build id, or NONE if its name is not derived from
 * its path. Sets `*has_collisions` if two files have the same base name. */
static uint32_t *find_files(const struct profile *profile, struct arena *arena,
                            bool *has_collisions)
{
    uint32_t *files = arena_indexes(arena, profile->modules.count);
    number_map first_by_file = {}, first_by_name = {};
    for (uint32_t id = 0; id < profile->modules.count; id++) {
        const struct module *module = &profile->modules.at[id];
        if (!has_default_name(profile, module))
            continue;
        uint32_t *file = map_slot(arena, &first_by_file, get_file_key(module));
        files[id] = *file = MIN(*file, id);
        uint32_t *first = map_slot(arena, &first_by_name, module->name);
        *first = MIN(*first, id);
        *has_collisions |= *first != files[id];
    }
    return files;
}

static string_id create_name(struct profile_builder *builder, const struct module *module,
                             const struct name_requirement *requirement)
{
    const char *path = builder_get_text(builder, module->path);
    const char *suffix = path + strlen(path) - requirement->suffix_length;
    if (requirement->includes_identity && get_distinguishing_inode(module))
        return builder_intern_printf(builder, "%s (inode %" PRIu64 ")", suffix, module->inode);
    return builder_intern_printf(builder, requirement->includes_identity ? "%s (%.*s)" : "%s",
                                 suffix, BUILD_ID_PREFIX_LENGTH,
                                 builder_get_text(builder, module->build_id));
}

/* Fills `names`, by module, with the names that differ from the default. */
static void resolve_collisions(struct profile_builder *builder, const uint32_t *files,
                               string_id *names)
{
    const struct profile *profile = &builder->profile;
    SCRATCH(scratch);
    struct name_requirement *requirements =
        NEW(&scratch, struct name_requirement, profile->modules.count);
    uint32_t *last_runs = arena_indexes(&scratch, profile->modules.count);
    index_vec run_files = {};
    VEC_EACH (use, profile->run_modules) {
        uint32_t file = files[use->module];
        if (file != NONE && last_runs[file] != use->run) {
            last_runs[file] = use->run;
            VEC_PUSH(&scratch, run_files, file);
        }
        if (use + 1 == use_end_ || use[1].run != use->run) {
            find_requirements(profile, &run_files, requirements);
            run_files.count = 0;
        }
    }
    /* Copies of one build at several paths take the name of the first. */
    number_map names_by_build = {};
    for (uint32_t id = 0; id < profile->modules.count; id++) {
        const struct module *module = &profile->modules.at[id];
        if (files[id] == NONE || !requirements[files[id]].suffix_length)
            continue;
        uint32_t *name = map_slot(&scratch, &names_by_build,
                                  module->build_id ? pair_key(module->build_id, module->name)
                                                   : ~get_file_key(module));
        if (*name == NONE)
            *name = create_name(builder, module, &requirements[files[id]]);
        names[id] = *name;
    }
}

/* Translates each function's `module` by `names`, and merges the functions that become equal. */
static void rename_function_modules(struct profile_builder *builder, const number_map *names)
{
    struct profile *profile = &builder->profile;
    SCRATCH(scratch);
    const uint32_t function_count = profile->functions.count;
    uint32_t *new_ids = NEW(&scratch, uint32_t, function_count);
    profile->functions.count = builder->functions.keys.count = 0;
    index_clear(&builder->arena, &builder->functions.keys.index);
    index_reserve(&builder->arena, &builder->functions.keys.index, function_count);
    for (uint32_t id = 0; id < function_count; id++) {
        struct function function = profile->functions.at[id];
        string_id name = map_get(names, function.module);
        function.module = name == NONE ? function.module : name;
        /* A store provides the function of a module's unresolved code, which is named after it. */
        if (name != NONE && function.linkage == LINKAGE_NO_SYMBOL &&
            *builder_get_text(builder, name) != '[')
            function.name = builder_intern_printf(builder, "[%s]", builder_get_text(builder, name));
        new_ids[id] = builder_intern_function(builder, function);
    }
    for (uint32_t id = 0; id < profile->frames.count; id++)
        VEC_MUTABLE(profile->frames)[id].function = new_ids[profile->frames.at[id].function];
    for (uint32_t id = 0; id < profile->symbols.locations.count; id++) {
        struct location_symbols *symbols = VEC_MUTABLE(profile->symbols.locations) + id;
        symbols->function = symbols->frame == NONE ? NONE : new_ids[symbols->function];
    }
}

void module_names_assign(struct profile_builder *builder)
{
    struct profile *profile = &builder->profile;
    SCRATCH(scratch);
    bool has_collisions = false;
    const uint32_t *files = find_files(profile, &scratch, &has_collisions);
    string_id *names = NEW(&scratch, string_id, profile->modules.count);
    if (has_collisions)
        resolve_collisions(builder, files, names);
    number_map function_module_names = {};
    for (uint32_t id = 0; id < profile->modules.count; id++) {
        string_id name = names[id] ? names[id] : profile->modules.at[id].name;
        if (profile->functions.count)
            *map_slot(&scratch, &function_module_names, builder_get_function_module(builder, id)) =
                name;
        VEC_MUTABLE(profile->modules)[id].name = name;
    }
    rename_function_modules(builder, &function_module_names);
}
