#include "path.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
    const char *backslash = strrchr(base, '\\');
    return backslash ? backslash + 1 : base;
}

const char *path_directory(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return !slash ? "." : arena_copy(arena, path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_join(struct arena *arena, const char *directory, const char *name)
{
    size_t size = strlen(directory), name_size = strlen(name);
    bool slash = size && directory[size - 1] != '/';
    char *path = NEW(arena, char, size + name_size + 2);
    char *end = stpcpy(path, directory);
    *end = '/';
    memcpy(end + slash, name, name_size + 1);
    return path;
}

bool path_has_suffix(const char *path, const char *suffix)
{
    size_t size = strlen(path), suffix_size = strlen(suffix);
    return size >= suffix_size && strcmp(path + size - suffix_size, suffix) == 0;
}

bool path_is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

const char *path_real(struct arena *arena, const char *path)
{
    char real[PATH_MAX];
    if (realpath(path, real))
        return arena_strdup(arena, real);
    if (errno == ENOMEM)
        memory_exhausted();
    return "";
}

static bool is_descriptor_directory(struct arena *arena, const char *directory)
{
    /* By name first, since /proc may not be mounted. */
    if (strcmp(directory, "/dev/fd") == 0 || strcmp(directory, "/proc/self/fd") == 0)
        return true;
    const char *real = path_real(arena, directory);
    return *real && (strcmp(real, path_real(arena, "/proc/self/fd")) == 0 ||
                     strcmp(real, path_real(arena, "/proc/thread-self/fd")) == 0);
}

int path_get_descriptor(const char *path)
{
    enum { LINK_COUNT_MAX = 40, DIGIT_COUNT_MAX = 9 };
    SCRATCH(scratch);
    for (unsigned link_count = 0; link_count <= LINK_COUNT_MAX; link_count++) {
        if (strcmp(path, "/dev/stdout") == 0)
            return STDOUT_FILENO;
        if (strcmp(path, "/dev/stderr") == 0)
            return STDERR_FILENO;
        const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
        const char *directory = path_directory(&scratch, path);
        size_t digit_count = strspn(name, "0123456789");
        if (digit_count && digit_count <= DIGIT_COUNT_MAX && !name[digit_count] &&
            is_descriptor_directory(&scratch, directory))
            return (int)strtol(name, nullptr, 10);
        char target[PATH_MAX];
        ssize_t size = readlink(path, target, sizeof target);
        if (size <= 0)
            break;
        path = arena_copy(&scratch, target, (size_t)size);
        if (path[0] != '/')
            path = path_join(&scratch, directory, path);
    }
    return -1;
}

size_t path_get_distinct_suffix_length(const char *path, const char *other)
{
    size_t length = strlen(path), start = length, other_start = strlen(other);
    while (start && other_start && path[start - 1] == other[other_start - 1])
        start--, other_start--;
    if (start && path[start - 1] == '/')
        start--;
    while (start && path[start - 1] != '/')
        start--;
    return length - start;
}

bool path_names_shared_library(const char *path)
{
    return strstr(path_base(path), ".so");
}
