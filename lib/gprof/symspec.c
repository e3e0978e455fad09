#include "symspec.h"

#include "file.h"
#include "scan.h"

string_id row_file(const struct view *view, uint32_t row)
{
    const struct row_key *key = &view->rows.at[row];
    return key->file ? key->file : view->profile->functions.at[key->function].file;
}

uint32_t row_line(const struct view *view, uint32_t row)
{
    const struct row_key *key = &view->rows.at[row];
    return key->file ? key->line : view->profile->functions.at[key->function].line;
}

bool symspec_split_arc(const char *spec, struct bytes *from, struct bytes *to)
{
    const char *slash = strchr(spec, '/');
    while (slash && slash - spec >= 8 && strncmp(slash - 8, "operator", 8) == 0)
        slash = strchr(slash + 1, '/');
    if (slash) {
        *from = bytes_slice(bytes_of(spec), 0, (size_t)(slash - spec));
        *to = bytes_of(slash + 1);
    }
    return slash;
}

/* By its symbol, or demangled with or without its parameters. */
static bool is_function(const struct view *view, uint32_t function, struct bytes name)
{
    const char *symbol =
        profile_get_text(view->profile, view->profile->functions.at[function].name);
    if (bytes_equal(name, symbol))
        return true;
    const char *whole = names_get_function(view->names, function);
    SCRATCH(scratch);
    return whole != symbol && memmem(whole, strlen(whole), name.start, name.size) &&
           (bytes_equal(name, whole) ||
            bytes_equal(name, demangle_symbol(&scratch, symbol, false)));
}

static bool is_file(const struct view *view, uint32_t row, struct bytes name)
{
    string_id file = row_file(view, row);
    file = file ? file : view->profile->functions.at[view->rows.at[row].function].scope;
    return file && bytes_equal(name, path_base(profile_get_text(view->profile, file)));
}

/* The last colon that is not half of C++'s "::"; the size if there is none. */
static size_t file_colon(struct bytes spec)
{
    for (size_t i = spec.size; i--;)
        if (spec.start[i] == ':' && (i + 1 == spec.size || spec.start[i + 1] != ':') &&
            (!i || spec.start[i - 1] != ':'))
            return i;
    return spec.size;
}

bool symspec_mark(const struct view *view, struct bytes spec, bool *rows)
{
    size_t colon = file_colon(spec);
    bool bare = colon == spec.size, any = false;
    struct bytes file = bytes_slice(spec, 0, bare ? 0 : colon),
                 what = bytes_from(spec, bare ? 0 : colon + 1), rest = what;
    uint64_t line = 0;
    bool is_line = scan_decimal(&rest, &line) && !rest.size;
    for (uint32_t row = 0; row < view->rows.count; row++) {
        bool matches =
            !what.size || (is_line ? row_line(view, row) == line
                                   : is_function(view, view->rows.at[row].function, what) ||
                                         (bare && is_file(view, row, what)));
        if (matches && (!file.size || is_file(view, row, file)))
            any = rows[row] = true;
    }
    return any;
}
