#include "output_guard.h"

#include "binary_loader.h"
#include "format_table.h"
#include "store.h"
#include "walk.h"

void file_set_add(struct file_set *set, struct arena *arena, struct file_id id)
{
    TABLE_INTERN(arena, set->ids, &id, sizeof id);
}

void file_set_add_path(struct file_set *set, struct arena *arena, const char *path)
{
    struct stat status;
    if (path && stat(path, &status) == 0)
        file_set_add(set, arena, file_get_id(&status));
}

void file_set_add_capture_directory(struct file_set *set, struct arena *arena, const char *path)
{
    const struct format *format = format_detect_directory(path);
    if (format)
        VEC_PUSH(arena, set->directories, {path_real(arena, path), format->is_member});
}

void file_set_merge(struct file_set *set, struct arena *arena, const struct file_set *addend)
{
    VEC_EACH (id, addend->ids)
        file_set_add(set, arena, *id);
    VEC_EACH (directory, addend->directories)
        VEC_PUSH(arena, set->directories,
                 {arena_strdup(arena, directory->path), directory->is_member});
}

struct member_search {
    const struct capture_directory *directory;
    struct file_id id;
    bool is_found;
};

static void compare_member(void *context, const char *path)
{
    struct member_search *search = context;
    const char *relative_path = path + strlen(search->directory->path);
    struct stat status;
    search->is_found |= search->directory->is_member(relative_path + strspn(relative_path, "/")) &&
                        stat(path, &status) == 0 &&
                        file_ids_equal(file_get_id(&status), search->id);
}

bool file_set_contains(const struct file_set *set, struct file_id id)
{
    return TABLE_FIND(set->ids, &id, sizeof id) != NONE;
}

static bool file_set_protects(const struct file_set *set, struct file_id id)
{
    VEC_EACH (directory, set->directories) {
        struct member_search search = {directory, id};
        /* A subdirectory that cannot be listed was not read either. */
        pk_error_destroy(directory_walk(
            directory->path, &(struct walk){.visit = compare_member, .context = &search}));
        if (search.is_found)
            return true;
    }
    return file_set_contains(set, id);
}

pk_error *create_replaced_input_error(const char *output_path)
{
    return error_create(PK_ERROR_IO,
                        "%s is an input, and the output would replace it. Give -o another name",
                        output_path);
}

pk_error *check_output_spares_set(const char *output_path, const struct file_set *inputs)
{
    struct stat status;
    if (!output_path || strcmp(output_path, "-") == 0 || stat(output_path, &status) != 0 ||
        !S_ISREG(status.st_mode) || !file_set_protects(inputs, file_get_id(&status)))
        return nullptr;
    return create_replaced_input_error(output_path);
}

pk_error *check_output_spares_file(const char *output_path, const char *input_path)
{
    SCRATCH(scratch);
    struct file_set inputs = {};
    file_set_add_path(&inputs, &scratch, input_path);
    return check_output_spares_set(output_path, &inputs);
}

pk_error *check_output_is_replaceable(const char *output_path)
{
    uint8_t buffer[512];
    struct stat status;
    struct bytes head =
        output_path ? file_head(output_path, buffer, sizeof buffer, &status) : bytes_of("");
    /* A symbol list is text, and may be the report of an earlier command. */
    bool is_binary = binary_detect(head) && memchr(head.start, 0, head.size);
    if (!is_binary && !store_detect(head))
        return nullptr;
    return error_create(PK_ERROR_IO,
                        "%s is a %s, and the output would replace it. Give -o another name",
                        output_path, is_binary ? "binary" : "database");
}
