#include "input_aliases.h"

#include "hash.h"
#include "scan.h"

struct alias {
    struct candidate_input *candidate;
    string_id real_path;
    const char *normalized_path;
    unsigned preference;
};

/* Makes `path` absolute and removes "." and "..", without resolving symbolic links. */
static const char *normalize_path(struct arena *arena, const char *working_directory,
                                  const char *path)
{
    struct bytes rest = bytes_of(path[0] == '/' ? path : JOIN(arena, working_directory, "/", path));
    char *result = NEW(arena, char, rest.size + 2);
    size_t size = 0;
    while (rest.size) {
        struct bytes component = scan_until(&rest, '/');
        if (bytes_equal(component, "..")) {
            const char *slash = memrchr(result, '/', size);
            size = slash ? (size_t)(slash - result) : 0;
        } else if (component.size && !bytes_equal(component, ".")) {
            result[size++] = '/';
            memcpy(result + size, component.start, component.size);
            size += component.size;
        }
    }
    result[size] = 0;
    return result;
}

static bool can_be_alias(const struct candidate_input *candidate)
{
    return !candidate->is_excluded && candidate->input.kind != INPUT_BINARY &&
           strcmp(candidate->input.path, "-") != 0;
}

static uint64_t hash_file_id(struct file_id id)
{
    return hash_key(&id, sizeof id);
}

void exclude_aliases(struct duplicate_filter *filter)
{
    SCRATCH(scratch);
    number_map is_repeated_by_file_id = {};
    VEC_EACH (candidate, filter->candidates) {
        uint32_t *slot =
            map_slot(&scratch, &is_repeated_by_file_id, hash_file_id(candidate->input.id));
        *slot = *slot != NONE;
    }

    const char *working_directory = path_real(&scratch, ".");
    string_table real_paths = {};
    number_map preferred_by_real_path = {};
    struct alias *aliases = NEW(&scratch, struct alias, filter->candidates.count);
    uint32_t alias_count = 0;
    VEC_EACH (candidate, filter->candidates) {
        const struct input *input = &candidate->input;
        if (!can_be_alias(candidate) || !map_get(&is_repeated_by_file_id, hash_file_id(input->id)))
            continue;
        const char *real_path = path_real(&scratch, input->path);
        if (!*real_path)
            continue;
        struct alias alias = {candidate, string_intern(&scratch, &real_paths, bytes_of(real_path)),
                              normalize_path(&scratch, working_directory, input->path)};
        /* A named path first; then the target of a link rather than the link. */
        alias.preference = 4U * input->is_named +
                           2U * (strcmp(alias.normalized_path, real_path) == 0) +
                           (strcmp(path_base(alias.normalized_path), path_base(real_path)) == 0);
        uint32_t *preferred = map_slot(&scratch, &preferred_by_real_path, alias.real_path);
        if (*preferred == NONE || alias.preference > aliases[*preferred].preference)
            *preferred = alias_count;
        aliases[alias_count++] = alias;
    }

    for (const struct alias *alias = aliases; alias < aliases + alias_count; alias++) {
        const struct alias *preferred =
            &aliases[map_get(&preferred_by_real_path, alias->real_path)];
        bool is_same_path = strcmp(alias->normalized_path, preferred->normalized_path) == 0;
        if (alias == preferred || (is_same_path && alias->candidate->input.is_named))
            continue;
        const char *path = preferred->candidate->input.path;
        exclude_duplicate(
            filter, alias->candidate,
            is_same_path ? JOIN(&scratch, "it is already an input, as ", path, ". It counts once")
                         : JOIN(&scratch, "a symbolic link makes it the same file as ", path));
    }
}
