#include "source_excerpt.h"

#include "file.h"
#include "scan.h"

enum { CONTEXT_LINE_COUNT = 3, SIGNATURE_LINE_COUNT_MAX = 20, FUNCTION_LINE_COUNT_MAX = 5000 };

struct brace_scanner {
    int32_t depth;
    bool has_opened, is_in_comment;
};

/* The length of the string or character literal at the start of `text`. It is 1 for an apostrophe
 * that starts none, such as a digit separator or a Rust lifetime. */
static size_t measure_literal(struct bytes text)
{
    const uint8_t quote = text.start[0];
    for (size_t i = 1; i < text.size && (quote == '"' || i <= 3); i++) {
        if (text.start[i] == quote)
            return i + 1;
        i += text.start[i] == '\\';
    }
    return 1;
}

/* Returns whether `line` closes the outermost block that was scanned, or an enclosing one. */
static bool scan_braces(struct brace_scanner *scanner, struct bytes line)
{
    bool has_closed = false;
    for (size_t length; line.size; line = bytes_from(line, length)) {
        length = 1;
        if (bytes_start_with(line, scanner->is_in_comment ? "*/" : "/*")) {
            scanner->is_in_comment = !scanner->is_in_comment;
            length = 2;
        } else if (scanner->is_in_comment) {
            continue;
        } else if (bytes_start_with(line, "//")) {
            break;
        } else if (line.start[0] == '"' || line.start[0] == '\'') {
            length = measure_literal(line);
        } else if (line.start[0] == '{') {
            scanner->depth++;
            scanner->has_opened = true;
        } else if (line.start[0] == '}') {
            scanner->depth--;
            has_closed = true;
        }
    }
    return has_closed && scanner->depth <= 0;
}

static bool is_blank_line(struct bytes line)
{
    return !scan_trim(line).size;
}

static size_t measure_indentation(struct bytes line)
{
    const size_t size = line.size;
    scan_blanks(&line);
    return size - line.size;
}

static bool starts_with_keyword(struct bytes line, const char *const *keywords)
{
    line = scan_trim(line);
    for (; *keywords; keywords++) {
        const struct bytes rest = bytes_from(line, strlen(*keywords));
        if (bytes_start_with(line, *keywords) &&
            (!rest.size || is_blank(rest.start[0]) || rest.start[0] == '('))
            return true;
    }
    return false;
}

/* The line of a function that the compiler generated is that of its type or its declaration. */
static bool is_generated_function(struct bytes line)
{
    static const char *const keywords[] = {"struct", "class", "union", nullptr};
    return bytes_contain(line, "= default;") ||
           (starts_with_keyword(line, keywords) && !bytes_contain(line, "(") &&
            !bytes_contain(line, "*"));
}

/* A function without a prologue may start at a statement of its body. */
static bool is_statement(struct bytes line)
{
    static const char *const keywords[] = {"if", "for", "while", "do", "switch", nullptr};
    const struct bytes text = scan_trim(line);
    return text.size && measure_indentation(line) &&
           (starts_with_keyword(text, keywords) ||
            (text.start[text.size - 1] == ';' && !bytes_contain(text, "{")));
}

/* Whether `line` is a macro call that defines a whole function, so that the next starts another. */
static bool is_complete_definition(const struct source_file *file, uint32_t line)
{
    const struct bytes text = scan_trim(file->lines.at[line - 1]);
    if (!text.size || text.start[text.size - 1] != ')' || !source_has_line(file, line + 1))
        return false;
    const struct bytes next = file->lines.at[line];
    return !measure_indentation(file->lines.at[line - 1]) && next.size &&
           !measure_indentation(next) && !strchr("{:#/", next.start[0]);
}

/* The line of the closing brace of the function that starts at `entry`, or 0. */
static uint32_t find_closing_brace(const struct source_file *file, uint32_t entry)
{
    const bool is_in_body = is_statement(file->lines.at[entry - 1]);
    struct brace_scanner scanner = {is_in_body, is_in_body};
    for (uint32_t line = entry;
         source_has_line(file, line) && line - entry < FUNCTION_LINE_COUNT_MAX; line++) {
        const struct bytes text = file->lines.at[line - 1];
        /* Conditional compilation can unbalance the braces. */
        if (scan_braces(&scanner, text) ||
            (bytes_start_with(text, "}") && scan_trim(text).size == 1))
            return line;
        if (!scanner.has_opened && !measure_indentation(text) && bytes_contain(text, ";"))
            return line; /* the initializer of a global variable */
        if (!scanner.has_opened && (is_blank_line(text) || line - entry > SIGNATURE_LINE_COUNT_MAX))
            break;
    }
    return 0;
}

/* The last line of the indented block under `entry`, for a language without braces. */
static uint32_t find_indented_block_end(const struct source_file *file, uint32_t entry)
{
    const size_t indentation = measure_indentation(file->lines.at[entry - 1]);
    uint32_t last = entry;
    for (uint32_t line = entry + 1;
         source_has_line(file, line) && line - entry < FUNCTION_LINE_COUNT_MAX; line++) {
        if (is_blank_line(file->lines.at[line - 1]))
            continue;
        if (measure_indentation(file->lines.at[line - 1]) <= indentation)
            break;
        last = line;
    }
    return last;
}

static uint32_t find_context_start(const struct source_file *file, uint32_t line)
{
    uint32_t first = line;
    while (line - first < CONTEXT_LINE_COUNT && source_has_line(file, first - 1) &&
           !is_blank_line(file->lines.at[first - 1]) &&
           !bytes_contain(file->lines.at[first - 2], "}"))
        first--;
    return first;
}

static uint32_t find_context_end(const struct source_file *file, uint32_t line)
{
    struct brace_scanner scanner = {};
    uint32_t last = line;
    while (last - line < CONTEXT_LINE_COUNT && source_has_line(file, last + 1) &&
           !is_blank_line(file->lines.at[last - 1]) &&
           !scan_braces(&scanner, file->lines.at[last - 1])) {
        /* Outside any block of the excerpt, an opening brace may be that of another function. */
        const struct bytes next = scan_trim(file->lines.at[last]);
        if (!scanner.depth && bytes_contain(next, "{") && (last > line || next.size > 1))
            break;
        last++;
    }
    return last;
}

struct line_range source_find_excerpt(const struct source_file *file, uint32_t line, bool is_entry)
{
    if (!file || !source_has_line(file, line))
        return (struct line_range){};
    /* The entry's excerpt has the body above a closing brace. GCC also gives a file's last line to
     * its static initializer, and the body above that is another function's. */
    if (bytes_start_with(file->lines.at[line - 1], "}"))
        return (struct line_range){line, line};
    uint32_t last =
        is_generated_function(file->lines.at[line - 1]) || is_complete_definition(file, line) ? line
        : is_entry ? find_closing_brace(file, line)
                   : find_context_end(file, line);
    if (!last)
        last = find_indented_block_end(file, line);
    if (source_has_line(file, last + 1) && is_blank_line(file->lines.at[last]))
        last++;
    return (struct line_range){find_context_start(file, line), last};
}

struct line_range source_check_body_range(const struct source_file *file, struct line_range range)
{
    if (!source_has_line(file, range.last))
        return (struct line_range){};
    for (uint32_t line = range.first; line < range.last; line++) {
        if (!source_has_line(file, line))
            return (struct line_range){};
        const struct bytes text = file->lines.at[line - 1];
        if (!measure_indentation(text) && bytes_contain(text, "}"))
            return (struct line_range){};
    }
    return range;
}

bool path_has_source_extension(const char *path)
{
    static const char endings[] =
        " c h i cc cp cpp cxx c++ hh hp hpp hxx h++ inc inl ipp tcc tpp def tbl cu cuh cl hip ispc "
        "m mm s asm f for ftn f77 f90 f95 f03 f08 rs go d zig nim swift ads adb pas pp l ll y yy "
        "java kt scala cs py pyx pxd rb js ts lua jl hs ml vala ino v sv ";
    SCRATCH(scratch);
    const char *dot = strrchr(path_base(path), '.');
    return dot ? strcasestr(endings, arena_printf(&scratch, " %s ", dot + 1)) != nullptr
               : strstr(path, "/include/c++/") && !strstr(path, "/../");
}
