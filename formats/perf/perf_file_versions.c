#include "perf_file_versions.h"

static uint32_t intern_version(struct file_versions *versions, struct arena *arena, string_id path,
                               uint64_t inode, uint32_t generation)
{
    uint32_t *latest =
        map_slot(arena, &versions->latest_by_inode, hash_mix(hash_mix(0, inode), path));
    if (*latest != NONE) {
        struct file_version *version = &versions->list.at[*latest];
        version->generation = version->generation ? version->generation : generation;
        if (!generation || generation == version->generation)
            return *latest;
        version->is_deleted = true;
    }
    uint32_t id = *latest = versions->list.count;
    uint32_t *first = map_slot(arena, &versions->first_by_path, path);
    *first = MIN(*first, id);
    VEC_PUSH(arena, versions->list,
             {.inode = inode, .generation = generation, .first_version = *first});
    return id;
}

/* A number that differs for each generation, and from the inode of any file on this host. */
static uint64_t get_generation_inode(const struct file_version *version)
{
    return version->inode ^ (uint64_t)version->generation << 32;
}

static void set_identity(struct profile_builder *builder, uint32_t id, string_id build_id,
                         uint64_t inode, bool shares_path)
{
    struct module module = builder->profile.modules.at[id];
    module.build_id = build_id;
    module.inode = inode;
    module.flags &= ~(uint32_t)MODULE_SHARES_PATH;
    module.flags |= shares_path ? MODULE_SHARES_PATH : 0;
    builder_replace_module(builder, id, module);
}

struct mapping file_versions_map(struct file_versions *versions, struct locator *locator,
                                 struct file_mapping file, uint32_t generation,
                                 string_id header_build_id)
{
    uint32_t id =
        intern_version(versions, locator->arena, builder_intern_bytes(locator->builder, file.path),
                       file.inode, generation);
    struct file_version *version = &versions->list.at[id];
    version->header_build_id = header_build_id;
    if (version->first_version == id && header_build_id) {
        /* Without the inode, all runs of one build share the module. */
        file.build_id = header_build_id;
        file.inode = 0;
    } else if (version->first_version != id) {
        file.shares_path = true;
        if (file.inode == versions->list.at[version->first_version].inode)
            file.inode = get_generation_inode(version);
    }
    struct mapping mapping = mapping_of_file(locator, &file);
    if (!version->modules.count ||
        version->modules.at[version->modules.count - 1] != mapping.module)
        VEC_PUSH(locator->arena, version->modules, mapping.module);
    return mapping;
}

/* By version: whether any location is in it. */
static bool *find_used_versions(const struct file_versions *versions, const struct profile *profile,
                                struct arena *arena)
{
    bool *is_module_used = NEW(arena, bool, profile->modules.count);
    VEC_EACH (location, profile->locations)
        is_module_used[location->module] = true;
    bool *is_used = NEW(arena, bool, versions->list.count);
    for (uint32_t id = 0; id < versions->list.count; id++)
        VEC_EACH (module, versions->list.at[id].modules)
            is_used[id] |= is_module_used[*module];
    return is_used;
}

void file_versions_finish(struct file_versions *versions, struct profile_builder *builder)
{
    if (versions->list.count == versions->first_by_path.count)
        return;
    SCRATCH(scratch);
    const bool *is_used = find_used_versions(versions, &builder->profile, &scratch);
    uint32_t *used_counts = NEW(&scratch, uint32_t, versions->list.count); /* by first version */
    for (uint32_t id = 0; id < versions->list.count; id++)
        used_counts[versions->list.at[id].first_version] += is_used[id];
    for (uint32_t id = 0; id < versions->list.count; id++) {
        const struct file_version *version = &versions->list.at[id];
        /* The recorder reads the build ids at the end, and only of files that have samples. */
        bool is_ambiguous =
            is_used[id] && (used_counts[version->first_version] > 1 || version->is_deleted);
        if (!is_ambiguous && version->first_version == id)
            continue;
        VEC_EACH (module, version->modules) {
            if (*module >= versions->first_own_module)
                set_identity(builder, *module, is_ambiguous ? 0 : version->header_build_id,
                             version->is_deleted ? get_generation_inode(version) : version->inode,
                             is_ambiguous);
            else if (builder->profile.modules.at[*module].build_id)
                builder_add_diagnostic(
                    builder, SEVERITY_WARNING,
                    "%s was several files, and the capture has one build id for them, so "
                    "function names may be wrong. Record with 'perf record --buildid-mmap'",
                    builder_get_text(builder, builder->profile.modules.at[*module].path));
        }
    }
}
