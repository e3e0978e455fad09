#include "file_names.h"

#include "path.h"

static const char debug_extensions[] = " debug dbg sym unstripped ";

/* `extensions` has a space before and after each entry. */
static bool has_extension(const char *name, const char *extensions)
{
    const char *dot = strrchr(name, '.');
    char pattern[16] = " ";
    size_t length = dot ? strlen(dot + 1) : 0;
    if (!length || length + 3 > sizeof pattern)
        return false;
    memcpy(pattern + 1, dot + 1, length);
    pattern[length + 1] = ' ';
    return strstr(extensions, pattern);
}

const char *path_get_canonical_name(const char *path, char buffer[NAME_MAX + 1])
{
    const char *name = path_base(path);
    size_t length =
        has_extension(name, debug_extensions) ? (size_t)(strrchr(name, '.') - name) : strlen(name);
    length = MIN(length, NAME_MAX);
    memcpy(buffer, name, length);
    buffer[length] = 0;
    if (path_names_compressed_module(buffer))
        strstr(buffer, ".ko.")[strlen(".ko")] = 0;
    /* The kernel treats '-' and '_' in a module name as equal. */
    if (path_has_suffix(buffer, ".ko"))
        for (char *dash = buffer; (dash = strchr(dash, '-'));)
            *dash = '_';
    if (strncmp(buffer, "System.map-", strlen("System.map-")) == 0)
        return "System.map";
    return strncmp(buffer, "vmlinux-", strlen("vmlinux-")) == 0 ? "vmlinux" : buffer;
}

bool path_names_debug_file(const char *path)
{
    const char *name = path_base(path);
    return has_extension(name, debug_extensions) || strcmp(name, "elf") == 0 ||
           strcmp(name, "debug") == 0 || strcmp(name, "vdso") == 0 || strstr(path, "build-id/");
}

bool path_names_compressed_module(const char *path)
{
    return strstr(path, ".ko.") &&
           (strstr(path, ".ko.xz") || strstr(path, ".ko.zst") || strstr(path, ".ko.gz"));
}

const char *get_kernel_module_name(struct arena *arena, const char *path)
{
    const char *base_name = path_base(path);
    base_name += *base_name == '[';
    char *name = arena_copy(arena, base_name, strcspn(base_name, ".]"));
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return name;
}

bool path_names_android_package(const char *path)
{
    return has_extension(path_base(path), " apk aar aab ");
}

bool path_names_non_binary(const char *path)
{
    return has_extension(path_base(path),
                         " c h o d cc cpp hpp cxx java kt class dex jar xml json txt md png jpg "
                         "webp py pyc js ts rs go a html css flat cmake mk gradle properties inc "
                         "log meta rlib rmeta gcno gcda dwo ");
}
