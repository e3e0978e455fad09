#include "build_change.h"

#include "run_range.h"
#include "shared_records.h"
#include "statement.h"

static bool is_explicit_binary(const struct binary_index *index, const struct binary *binary)
{
    VEC_EACH (file, index->files)
        if (file->binary == binary && file->is_explicit)
            return true;
    return false;
}

struct build_change find_build_change(struct store *store, int64_t stored_id,
                                      const pk_profile *handle, uint32_t run, struct arena *arena)
{
    const struct profile *profile = &handle->bound.profile;
    struct build_change change = {};
    VEC_EACH_OF_RUN (use, profile->run_modules, run) {
        const struct module *module = &profile->modules.at[use->module];
        const struct binding *binding = get_binding(&handle->bound, use->module);
        if (!binding || !is_explicit_binary(&handle->symbolizer.binaries, binding->binary))
            continue;
        /* Without a build id, a stripped copy has another binary_id, but is no other build. */
        QUERY(row, store,
              "SELECT m.file, m.binary_id = ?1 AS is_same_build FROM run_module u "
              "JOIN module m ON m.id = u.module WHERE u.run = ?2 AND m.path IS ?3 AND m.low = ?4 "
              "AND m.build_id IS ?5 AND m.binary_id IS NOT NULL AND (is_same_build OR NOT m.flags "
              "& ?6) "
              "ORDER BY is_same_build DESC",
              sql_string(profile, module->binary_id), sql_integer(stored_id),
              sql_string(profile, module->path), sql_unsigned(module->low),
              sql_string(profile, module->build_id),
              sql_integer(~module->flags & MODULE_HAS_SYMBOLS));
        if (!query_next(&row))
            continue;
        const char *file = profile_get_text(profile, module->file),
                   *stored_file = arena_strdup(arena, query_read_text(&row));
        if (query_read_integer(&row))
            continue;
        change = (struct build_change){
            file, stored_file,
            strcmp(path_real(arena, file), path_real(arena, stored_file)) == 0 &&
                file_mtime_ns(&binding->binary->file.status) > profile->runs.at[run].mtime_ns};
        if (!change.is_rebuilt_in_place)
            break;
    }
    return change;
}
