#include "linker_symbols.h"

#include "base.h"
#include <strings.h>

/* Ignores case and trailing underscores. `suffixes` ends with nullptr. */
static bool has_any_suffix(const char *name, const char *const *suffixes)
{
    size_t length = strlen(name);
    while (length && name[length - 1] == '_')
        length--;
    for (; *suffixes; suffixes++) {
        const size_t suffix_length = strlen(*suffixes);
        if (length >= suffix_length &&
            strncasecmp(name + length - suffix_length, *suffixes, suffix_length) == 0)
            return true;
    }
    return false;
}

bool is_section_marker_name(const char *name)
{
    static const char *const suffixes[] = {"_start",  "_end",     "_etext",   "_stext", "_text",
                                           "_sidata", "_srodata", "_erodata", nullptr};
    return name[0] == '_' && strcmp(name, "_start") != 0 && has_any_suffix(name, suffixes);
}

bool is_linker_constant_name(const char *name)
{
    static const char *const suffixes[] = {
        "size",  "_len",  "length", "base", "_addr",  "address",  "origin", "offset",
        "top",   "limit", "stack",  "heap", "_start", "_end",     "_sdata", "_edata",
        "_sbss", "_ebss", "align",  "_lma", "_vma",   "pointer$", nullptr};
    return is_section_marker_name(name) || has_any_suffix(name, suffixes) ||
           !strpbrk(name, "abcdefghijklmnopqrstuvwxyz");
}
