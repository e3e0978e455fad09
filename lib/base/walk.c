#include "walk.h"

#include "hash.h"
#include "path.h"
#include "sort.h"
#include <errno.h>
#include <sys/stat.h>

struct folder_entry {
    const char *name;
    unsigned char type;
};

struct walker {
    const struct walk *walk;
    struct arena arena;
    number_map entered;
    pk_error *error;
};

DIR *directory_open(const char *path)
{
    DIR *directory = opendir(path);
    if (!directory && errno == ENOMEM)
        memory_exhausted();
    return directory;
}

void directory_close(DIR **directory)
{
    if (*directory)
        closedir(*directory);
    *directory = nullptr;
}

static int compare_entries(const void *a, const void *b)
{
    return strverscmp(((const struct folder_entry *)a)->name,
                      ((const struct folder_entry *)b)->name);
}

static bool first_visit(struct walker *walker, DIR *folder)
{
    struct stat status;
    int descriptor = dirfd(folder);
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return false;
    uint32_t *seen = map_slot(&walker->arena, &walker->entered,
                              hash_mix(hash_mix(0, status.st_dev), status.st_ino));
    bool first = *seen == NONE;
    *seen = 0;
    return first;
}

/* The depth is bounded, since a path that grows past PATH_MAX cannot be opened. */
static void walk_folder(struct walker *walker, const char *directory)
{
    SCRATCH(scratch);
    VEC(struct folder_entry) entries = {};
    CLEANUP(directory_close) DIR *folder = directory_open(directory);
    if (!folder) {
        if (!walker->error)
            walker->error = error_from_errno("%s", directory);
        return;
    }
    if (first_visit(walker, folder))
        for (struct dirent *entry; (entry = readdir(folder));)
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                VEC_PUSH(&scratch, entries, {arena_strdup(&scratch, entry->d_name), entry->d_type});
    directory_close(&folder);

    const struct walk *walk = walker->walk;
    if (walk->sorted && entries.count)
        sort_array(entries.at, entries.count, sizeof *entries.at, compare_entries);
    VEC_EACH (entry, entries) {
        const char *path = path_join(&scratch, directory, entry->name);
        struct stat status;
        if (entry->type == DT_LNK || entry->type == DT_UNKNOWN)
            entry->type =
                (unsigned char)(stat(path, &status) == 0 ? IFTODT(status.st_mode) : DT_UNKNOWN);
        if (entry->type == DT_REG)
            walk->visit(walk->context, path);
        else if (entry->type == DT_DIR && (!walk->enter || walk->enter(walk->context, path)))
            walk_folder(walker, path);
    }
}

static void walker_deinit(struct walker *walker)
{
    pk_error_destroy(walker->error);
    arena_deinit(&walker->arena);
}

pk_error *directory_walk(const char *directory, const struct walk *walk)
{
    CLEANUP(walker_deinit) struct walker walker = {.walk = walk};
    walk_folder(&walker, directory);
    return error_take(&walker.error);
}
