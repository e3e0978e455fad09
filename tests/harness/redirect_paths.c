/* An LD_PRELOAD library that hides the host's files from the programs under test.
 *
 * Captures record paths such as /usr/lib/x86_64-linux-gnu/libc.so.6, and profkit searches those and
 * system directories such as /usr/lib/debug. In a process whose executable is under a directory of
 * $PROFKIT_TEST_VISIBLE (colon-separated), every absolute path outside those directories, /dev and
 * /proc/self resolves under $PROFKIT_TEST_ROOT instead. Other processes, such as compilers and the
 * browser, are unaffected. Unlike a mount namespace, this needs no privileges, and the dynamic
 * loader still finds the host's libraries. */

/* Each function is defined under both its plain and its large-file name. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* root_directory is null in a process that is not under test. */
static const char *root_directory, *visible_directories;

static bool is_under_any(const char *path, const char *directories)
{
    while (*directories) {
        size_t length = strcspn(directories, ":");
        if (length && strncmp(path, directories, length) == 0 &&
            (path[length] == '/' || !path[length]))
            return true;
        directories += length + (directories[length] == ':');
    }
    return false;
}

[[gnu::constructor]] static void read_configuration()
{
    char executable[PATH_MAX];
    visible_directories = getenv("PROFKIT_TEST_VISIBLE");
    if (visible_directories && realpath("/proc/self/exe", executable) &&
        is_under_any(executable, visible_directories))
        root_directory = getenv("PROFKIT_TEST_ROOT");
}

/* The buffer exceeds PATH_MAX, so a truncated result fails with ENAMETOOLONG. */
enum { BUFFER_SIZE = PATH_MAX + 1 };

static const char *redirect_path(const char *path, char buffer[BUFFER_SIZE])
{
    if (!root_directory || path[0] != '/' || is_under_any(path, "/dev:/proc/self") ||
        is_under_any(path, visible_directories))
        return path;
    snprintf(buffer, BUFFER_SIZE, "%s%s", root_directory, path);
    return buffer;
}

/* Calls the next definition of `name`, with the variable `path` redirected. */
#define RETURN_REDIRECTED(name, ...) \
    char buffer[BUFFER_SIZE]; \
    path = redirect_path(path, buffer); \
    return ((typeof(&name))dlsym(RTLD_NEXT, #name))(__VA_ARGS__)

#define INTERPOSE(type, name, parameters, ...) \
    [[gnu::visibility("default")]] type name parameters \
    { \
        RETURN_REDIRECTED(name, __VA_ARGS__); \
    }

/* The variadic `mode` argument is present only when `flags` may create a file. */
#define INTERPOSE_OPEN(name, parameters, ...) \
    [[gnu::visibility("default")]] int name parameters \
    { \
        va_list arguments; \
        va_start(arguments, flags); \
        bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE; \
        mode_t mode = has_mode ? va_arg(arguments, mode_t) : 0; \
        va_end(arguments); \
        RETURN_REDIRECTED(name, __VA_ARGS__, mode); \
    }

INTERPOSE_OPEN(open, (const char *path, int flags, ...), path, flags)
INTERPOSE_OPEN(open64, (const char *path, int flags, ...), path, flags)
INTERPOSE_OPEN(openat, (int base, const char *path, int flags, ...), base, path, flags)
INTERPOSE_OPEN(openat64, (int base, const char *path, int flags, ...), base, path, flags)
INTERPOSE(FILE *, fopen, (const char *path, const char *mode), path, mode)
INTERPOSE(FILE *, fopen64, (const char *path, const char *mode), path, mode)
INTERPOSE(DIR *, opendir, (const char *path), path)
INTERPOSE(int, access, (const char *path, int mode), path, mode)
INTERPOSE(int, faccessat, (int base, const char *path, int mode, int flags), base, path, mode,
          flags)
INTERPOSE(ssize_t, getxattr, (const char *path, const char *name, void *value, size_t size), path,
          name, value, size)
INTERPOSE(int, setxattr,
          (const char *path, const char *name, const void *value, size_t size, int flags), path,
          name, value, size, flags)
INTERPOSE(int, stat, (const char *path, struct stat *status), path, status)
INTERPOSE(int, stat64, (const char *path, struct stat64 *status), path, status)
INTERPOSE(int, lstat, (const char *path, struct stat *status), path, status)
INTERPOSE(int, lstat64, (const char *path, struct stat64 *status), path, status)
INTERPOSE(int, fstatat, (int base, const char *path, struct stat *status, int flags), base, path,
          status, flags)
INTERPOSE(int, fstatat64, (int base, const char *path, struct stat64 *status, int flags), base,
          path, status, flags)
INTERPOSE(int, statx, (int base, const char *path, int flags, unsigned mask, struct statx *status),
          base, path, flags, mask, status)
INTERPOSE(ssize_t, readlink, (const char *path, char *target, size_t size), path, target, size)
INTERPOSE(char *, realpath, (const char *path, char *resolved), path, resolved)

/* What _FORTIFY_SOURCE, the default on Ubuntu, substitutes. The headers declare them only then. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __open_2(const char *path, int flags);
int __open64_2(const char *path, int flags);
int __openat64_2(int base, const char *path, int flags);
char *__realpath_chk(const char *path, char *resolved, size_t size);
INTERPOSE(int, __open_2, (const char *path, int flags), path, flags)
INTERPOSE(int, __open64_2, (const char *path, int flags), path, flags)
INTERPOSE(int, __openat64_2, (int base, const char *path, int flags), base, path, flags)
INTERPOSE(char *, __realpath_chk, (const char *path, char *resolved, size_t size), path, resolved,
          size)
/* NOLINTEND(bugprone-reserved-identifier) */
