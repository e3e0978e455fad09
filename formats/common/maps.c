#include "maps.h"

#include "file.h"
#include "scan.h"

enum { VARIABLES_MAX = 16 };

/* A line "build=/path" gives "$build" a meaning in the paths after it. */
struct variable {
    struct bytes name, value;
};

struct parser {
    struct locator *locator;
    struct variable variables[VARIABLES_MAX];
    unsigned variable_count;
};

static bool consists_of(struct bytes word, const char *letters)
{
    for (size_t i = 0; i < word.size; i++)
        if (!word.start[i] || !strchr(letters, word.start[i]))
            return false;
    return word.size;
}

/* "offset major:minor inode" */
static bool take_kernel_fields(struct bytes *line, struct file_mapping *out)
{
    struct bytes rest = *line;
    uint64_t offset, device, inode;
    if (!scan_hex(&rest, &offset) || !scan_hex(&rest, &device) || !scan_literal(&rest, ":") ||
        !scan_hex(&rest, &device) || !scan_decimal(&rest, &inode))
        return false;
    out->offset = offset;
    out->inode = inode;
    *line = rest;
    return true;
}

/* "path [(@offset)] [build id]": leaves the path. */
static void take_short_fields(struct profile_builder *builder, struct bytes *line,
                              struct file_mapping *out)
{
    struct bytes word = scan_last_word(*line);
    if (word.size < line->size && consists_of(word, "0123456789abcdef")) {
        out->build_id = builder_intern_bytes(builder, word);
        *line = scan_trim(bytes_slice(*line, 0, line->size - word.size));
        word = scan_last_word(*line);
    }
    size_t size = word.size;
    if (scan_literal(&word, "(@") && scan_hex(&word, &out->offset))
        *line = scan_trim(bytes_slice(*line, 0, line->size - size));
}

static struct bytes expand(const struct parser *parser, struct bytes path)
{
    for (unsigned i = parser->variable_count; bytes_start_with(path, "$") && i--;) {
        const struct variable *variable = &parser->variables[i];
        if (path.size > variable->name.size &&
            memcmp(path.start + 1, variable->name.start, variable->name.size) == 0)
            return bytes_of(arena_printf(parser->locator->arena, "%.*s%.*s",
                                         BYTES_PRINTF(variable->value),
                                         BYTES_PRINTF(bytes_from(path, variable->name.size + 1))));
    }
    return path;
}

static void note_variable(struct parser *parser, struct bytes line)
{
    struct variable variable = {scan_trim(scan_until(&line, '=')), scan_trim(line)};
    if (variable.name.size && variable.value.size && variable.value.size < 4096 &&
        parser->variable_count < VARIABLES_MAX)
        parser->variables[parser->variable_count++] = variable;
}

static bool take_range(struct bytes *line, struct file_mapping *out)
{
    struct bytes rest = *line;
    if (!scan_hex(&rest, &out->start) || !scan_literal(&rest, "-") || !scan_hex(&rest, &out->end))
        return false;
    scan_literal(&rest, ":");
    *line = rest;
    return true;
}

/* Whether the line maps code. */
static bool parse_line(struct parser *parser, struct bytes line, struct file_mapping *out)
{
    if (!take_range(&line, out)) {
        struct bytes after_log_prefix = line;
        scan_until(&after_log_prefix, ']');
        line = after_log_prefix.size ? after_log_prefix : line;
        if (!take_range(&line, out)) {
            note_variable(parser, line);
            return false;
        }
    }
    struct bytes rest = line, permissions = scan_word(&rest);
    if (consists_of(permissions, "-rwxps")) {
        if (!memchr(permissions.start, 'x', permissions.size))
            return false;
        line = rest;
    }
    line = scan_trim(line);
    if (!take_kernel_fields(&line, out))
        take_short_fields(parser->locator->builder, &line, out);
    out->path = expand(parser, scan_trim(line));
    return out->start < out->end;
}

/* mprotect() and huge pages cut one segment into several mappings. */
static bool continues(const struct file_mapping *first, const struct file_mapping *next)
{
    return next->start == first->end && next->offset - first->offset == first->end - first->start &&
           next->build_id == first->build_id && first->path.size &&
           next->path.size == first->path.size &&
           memcmp(next->path.start, first->path.start, first->path.size) == 0;
}

uint32_t maps_add(struct locator *locator, struct address_space *space, struct bytes text)
{
    struct parser parser = {.locator = locator};
    struct file_mapping pending = {};
    uint32_t count = 0;
    text = scan_without_mark(text);
    for (struct bytes line; scan_line(&text, &line);) {
        struct file_mapping next = {};
        if (!parse_line(&parser, line, &next))
            continue;
        if (continues(&pending, &next)) {
            pending.end = next.end;
        } else {
            if (count)
                address_space_add(locator, space, mapping_of_file(locator, &pending));
            pending = next;
        }
        count++;
    }
    if (count)
        address_space_add(locator, space, mapping_of_file(locator, &pending));
    return count;
}

pk_error *maps_add_file(struct locator *locator, struct address_space *space, const char *path)
{
    CLEANUP(file_close) struct file file = {};
    TRY(error_prefix(file_open(&file, path), "--maps"));
    bool maps_code = maps_add(locator, space, file.data);
    TRY(error_prefix(file_check_unchanged(&file), "--maps"));
    if (!maps_code)
        return error_create(PK_ERROR_FORMAT,
                            "--maps %s: no line maps any code. It should be a copy of "
                            "/proc/PID/maps, in UTF-8, saved while the profiled process ran",
                            path);
    return nullptr;
}
