#include "name_forms.h"

#include "escape.h"
#include "sort.h"

enum { OUTER_SCOPE_LEVEL_COUNT = 6, BRACKET_DEPTH_MAX = 64 };

enum elision_level {
    LEVEL_RETURN_TYPE, /* also ABI tags, Rust's hash and the directory of a script */
    LEVEL_PARAMETERS,
    LEVEL_NESTED_TEMPLATE_ARGUMENTS,
    LEVEL_TEMPLATE_ARGUMENTS,
    LEVEL_TYPE_SCOPES, /* the paths in Rust's <a::Type as b::Trait>, and (anonymous namespace) */
    LEVEL_BRACKETS,    /* the "(…)" and "<…>" that earlier levels leave */
    LEVEL_OUTER_SCOPES,
    LEVEL_CLONE_SUFFIX = LEVEL_OUTER_SCOPES + OUTER_SCOPE_LEVEL_COUNT,
    LEVEL_INNERMOST_SCOPE,
    LEVEL_SOURCE_LOCATION,
    LEVEL_ADDRESS,
    LEVEL_COUNT
};

struct open_bracket {
    size_t offset;
    bool is_argument_list; /* it follows an identifier */
};

struct parsed_name {
    struct arena *arena;
    const char *text;
    size_t size;
    size_t start, end; /* of the part that remains to be parsed */
    elision_vec elisions;
    VEC(size_t) scope_ends; /* the offset after each separator outside brackets */
    struct open_bracket brackets[BRACKET_DEPTH_MAX];
    unsigned depth, argument_depth;
    bool has_parameters;
};

static void add_elision(struct parsed_name *name, size_t start, size_t end, unsigned level,
                        bool has_ellipsis)
{
    /* An ellipsis saves nothing in place of a single character. */
    if (end > start + has_ellipsis)
        VEC_PUSH(name->arena, name->elisions, {start, end, level, has_ellipsis});
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_identifier_byte(char character)
{
    return is_digit(character) || ((character | 0x20) >= 'a' && (character | 0x20) <= 'z') ||
           character == '_' || character == '$' || (uint8_t)character >= 0x80;
}

static bool has_text_at(const struct parsed_name *name, size_t offset, const char *text)
{
    return offset + strlen(text) <= name->end &&
           memcmp(name->text + offset, text, strlen(text)) == 0;
}

/* Returns the offset of the last `character` in [start, name->end), or SIZE_MAX. */
static size_t find_last(const struct parsed_name *name, size_t start, char character)
{
    const char *found = memrchr(name->text + start, character, name->end - start);
    return found ? (size_t)(found - name->text) : SIZE_MAX;
}

static void remove_suffix(struct parsed_name *name, size_t start, unsigned level)
{
    add_elision(name, start, name->end, level, false);
    name->end = start;
}

/* Parses " (demo.c:44)", " <cycle 1>", or a JIT's " /srv/app.js:12:3". */
static bool parse_location_suffix(struct parsed_name *name)
{
    const char last = name->text[name->end - 1];
    if (last == ')' || last == '>') {
        const size_t open = find_last(name, name->start, last == ')' ? '(' : '<');
        if (open == SIZE_MAX || open < name->start + 2 || name->text[open - 1] != ' ' ||
            memchr(name->text + open, last, name->end - open - 1) ||
            (last == '>' && !has_text_at(name, open, "<cycle ")))
            return false;
        remove_suffix(name, open - 1, LEVEL_SOURCE_LOCATION);
        return true;
    }
    const size_t blank = find_last(name, name->start, ' ');
    if (!is_digit(last) || blank == SIZE_MAX || blank == name->start)
        return false;
    const size_t colon = find_last(name, blank, ':'), slash = find_last(name, blank, '/');
    if (colon == SIZE_MAX || !is_digit(name->text[colon + 1]))
        return false;
    if (slash != SIZE_MAX)
        add_elision(name, blank + 1, slash + 1, LEVEL_RETURN_TYPE, false);
    /* V8 writes an anonymous function as "JS:* app.js:12:3", which only the location identifies. */
    if (strchr("*~^+:", name->text[blank - 1]))
        name->end = blank;
    else
        remove_suffix(name, blank, LEVEL_SOURCE_LOCATION);
    return true;
}

static void parse_clone_suffix(struct parsed_name *name)
{
    static const char *const markers[] = {" [clone ", ".constprop.", ".isra.", ".part.",
                                          ".cold",    ".lto_priv.",  ".llvm.", ".abi0"};
    const bool may_have_marker = strpbrk(name->text + name->start, ".[");
    for (size_t i = 0; may_have_marker && i < ARRAY_SIZE(markers); i++) {
        const size_t size = strlen(markers[i]);
        const char *found =
            memmem(name->text + name->start, name->end - name->start, markers[i], size);
        if (found && found > name->text + name->start &&
            (is_digit(found[size]) || !is_identifier_byte(found[size])))
            remove_suffix(name, (size_t)(found - name->text), LEVEL_CLONE_SUFFIX);
    }
    constexpr size_t RUST_HASH_SIZE = sizeof "::h0123456789abcdef" - 1;
    const size_t hash = name->end - RUST_HASH_SIZE;
    if (name->end > name->start + RUST_HASH_SIZE && has_text_at(name, hash, "::h") &&
        strspn(name->text + hash + 3, "0123456789abcdef") == 16)
        remove_suffix(name, hash, LEVEL_RETURN_TYPE);
}

static void parse_address_prefix(struct parsed_name *name)
{
    if (!has_text_at(name, 0, "0x"))
        return;
    const size_t blank = 2 + strspn(name->text + 2, "0123456789abcdef");
    if (name->text[blank] == ' ' && blank + 1 < name->end) {
        name->start = blank + 1;
        add_elision(name, 0, name->start, LEVEL_ADDRESS, false);
    }
}

/* Returns the offset after the symbol or type that follows "operator", which ends at `offset`. */
static size_t skip_operator(const struct parsed_name *name, size_t offset)
{
    if (has_text_at(name, offset, "()") || has_text_at(name, offset, "[]"))
        return offset + 2;
    if (has_text_at(name, offset, " "))
        offset += name->depth ? 1 : strcspn(name->text + offset, "(<");
    else
        offset += strspn(name->text + offset, "<>=-+*/%^&|!~,");
    return MIN(offset + has_text_at(name, offset, " <"), name->end);
}

static void close_argument_list(struct parsed_name *name, size_t open, size_t close)
{
    if (has_text_at(name, open, "[abi:")) {
        add_elision(name, open, close + 1, LEVEL_RETURN_TYPE, false);
    } else if (name->text[open] == '(' && !name->argument_depth) {
        size_t end = close + 1;
        while (has_text_at(name, end, " const") || has_text_at(name, end, " volatile") ||
               has_text_at(name, end, " &"))
            end += 1 + strspn(name->text + end + 1, "constvlaie&");
        add_elision(name, open + 1, close, LEVEL_PARAMETERS, true);
        add_elision(name, close + 1, MIN(end, name->end), LEVEL_PARAMETERS, false);
        add_elision(name, open, close + 1, LEVEL_BRACKETS, false);
    } else if (name->argument_depth == 1) {
        add_elision(name, open + 1, close, LEVEL_NESTED_TEMPLATE_ARGUMENTS, true);
    } else if (!name->argument_depth) {
        add_elision(name, open + 1, close, LEVEL_TEMPLATE_ARGUMENTS, true);
        /* Rust's "sort::<T>" and C++'s "operator<< <T>" have a separator before the bracket. */
        const char previous = name->text[open - 1];
        add_elision(name, open - (previous == ':' ? 2 : previous == ' '), close + 1, LEVEL_BRACKETS,
                    false);
    }
}

static void close_bracket(struct parsed_name *name, size_t offset)
{
    const char closer = name->text[offset];
    const char opener = closer == ')' ? '(' : closer == ']' ? '[' : closer == '}' ? '{' : '<';
    while (name->depth) {
        const struct open_bracket top = name->brackets[name->depth - 1];
        const bool is_match = name->text[top.offset] == opener;
        /* An unmatched '<' or '>' is a comparison. */
        if (!is_match && name->text[top.offset] != '<')
            return;
        name->depth--;
        name->argument_depth -= top.is_argument_list;
        if (is_match && top.is_argument_list)
            close_argument_list(name, top.offset, offset);
        if (is_match)
            return;
    }
}

/* Returns the size of the scope separator at `offset`, or 0. */
static size_t get_separator_size(const struct parsed_name *name, size_t offset)
{
    if (has_text_at(name, offset, "::"))
        return has_text_at(name, offset, "::<") && !has_text_at(name, offset, "::<impl ") ? 0 : 2;
    const char next = name->text[offset + 1];
    return (name->text[offset] == '.' || name->text[offset] == '/') &&
           (next == '(' || next == '<' || (is_identifier_byte(next) && !is_digit(next)));
}

static void open_bracket(struct parsed_name *name, size_t offset, bool is_argument_list,
                         size_t last_blank)
{
    if (name->text[offset] == '(' && is_argument_list && !name->depth && !name->has_parameters) {
        name->has_parameters = true;
        if (last_blank) {
            add_elision(name, name->start, last_blank + 1, LEVEL_RETURN_TYPE, false);
            name->start = last_blank + 1;
        }
    }
    if (name->depth < BRACKET_DEPTH_MAX) {
        name->brackets[name->depth++] = (struct open_bracket){offset, is_argument_list};
        name->argument_depth += is_argument_list;
    }
}

static void parse_qualified_name(struct parsed_name *name)
{
    static const char anonymous[] = "(anonymous namespace)::";
    size_t last_blank = 0, word_start = name->start;
    bool follows_name = false;
    for (size_t offset = name->start, next; offset < name->end; offset = next) {
        const char character = name->text[offset];
        const bool may_open_arguments = follows_name;
        size_t separator_size;
        next = offset + 1;
        follows_name = false;
        if (is_identifier_byte(character)) {
            while (next < name->end && is_identifier_byte(name->text[next]))
                next++;
            if (next - offset == strlen("operator") && has_text_at(name, offset, "operator"))
                next = skip_operator(name, next);
            word_start = offset;
            follows_name = true;
        } else if (has_text_at(name, offset, anonymous)) {
            next = offset + strlen(anonymous);
            add_elision(name, offset, next, LEVEL_TYPE_SCOPES, false);
        } else if ((separator_size = get_separator_size(name, offset))) {
            next = offset + separator_size;
            if (!name->depth)
                VEC_PUSH(name->arena, name->scope_ends, next);
            else if (!name->argument_depth && may_open_arguments &&
                     is_identifier_byte(name->text[offset - 1]))
                add_elision(name, word_start, next, LEVEL_TYPE_SCOPES, false);
        } else if (has_text_at(name, offset, "::") || has_text_at(name, offset, "->")) {
            next = offset + 2;
            follows_name = character == ':';
        } else if (strchr("(<[{", character)) {
            open_bracket(name, offset, may_open_arguments && character != '{', last_blank);
        } else if (strchr(")>]}", character)) {
            close_bracket(name, offset);
            follows_name = true;
        } else if (character == ' ' && !name->depth) {
            last_blank = offset;
        }
    }
}

/* Whether the component at `offset` means nothing without the function that encloses it. */
static bool is_closure(const struct parsed_name *name, size_t offset)
{
    const char *text = name->text + offset;
    return has_text_at(name, offset, "{") || has_text_at(name, offset, "$_") ||
           has_text_at(name, offset, "'lambda") || has_text_at(name, offset, "_omp_fn") ||
           has_text_at(name, offset, "operator()") || has_text_at(name, offset, "<init>") ||
           (has_text_at(name, offset, "func") && is_digit(text[4])) ||
           has_text_at(name, offset, "gowrap") || has_text_at(name, offset, "deferwrap");
}

static void add_scope_elisions(struct parsed_name *name, enum name_syntax syntax)
{
    uint32_t count = name->scope_ends.count;
    while (syntax == NAME_SYNTAX_FUNCTION && count &&
           is_closure(name, name->scope_ends.at[count - 1]))
        count--;
    for (uint32_t distance = 0; distance < MIN(count, OUTER_SCOPE_LEVEL_COUNT + 1U); distance++)
        add_elision(name, name->start, name->scope_ends.at[count - 1 - distance],
                    distance ? LEVEL_CLONE_SUFFIX - distance : LEVEL_INNERMOST_SCOPE, true);
}

static int compare_elisions(const void *first, const void *second)
{
    const struct elision *a = first, *b = second;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(b->end, a->end);
}

static void parse_name(struct parsed_name *name, struct arena *arena, const char *text,
                       enum name_syntax syntax)
{
    *name = (struct parsed_name){arena, text, strlen(text), .end = strlen(text)};
    if (syntax == NAME_SYNTAX_PATH) {
        for (size_t i = 1; i + 1 < name->size; i++)
            if (text[i] == '/')
                VEC_PUSH(arena, name->scope_ends, i + 1);
    } else if (name->size && text[0] != '[') { /* "[libfoo.so]" is no function */
        parse_address_prefix(name);
        while (parse_location_suffix(name)) {
        }
        parse_clone_suffix(name);
        parse_qualified_name(name);
    }
    add_scope_elisions(name, syntax);
    sort_array(name->elisions.at, name->elisions.count, sizeof *name->elisions.at,
               compare_elisions);
}

/* Replaces the contents of `form`. Returns false, and leaves it, if `level` omits nothing more than
 * the previous level. */
static bool render_form(const struct parsed_name *name, unsigned level, struct out *form)
{
    bool has_level = false;
    VEC_EACH (elision, name->elisions)
        has_level |= elision->level == level;
    if (!has_level)
        return false;
    size_t offset = form->size = 0;
    VEC_EACH (elision, name->elisions) {
        if (elision->level > level)
            continue;
        if (elision->start >= offset) {
            out_write(form, name->text + offset, elision->start - offset);
            out_text(form, elision->has_ellipsis ? "…" : "");
        }
        offset = MAX(offset, elision->end);
    }
    out_write(form, name->text + offset, name->size - offset);
    return true;
}

elision_vec name_list_elisions(struct arena *arena, const char *name)
{
    struct parsed_name parsed;
    parse_name(&parsed, arena, name, NAME_SYNTAX_FUNCTION);
    return parsed.elisions;
}

string_vec name_list_short_forms(struct arena *arena, const char *name, enum name_syntax syntax)
{
    SCRATCH(scratch);
    OUT_TO_MEMORY(form);
    struct parsed_name parsed;
    parse_name(&parsed, &scratch, name, syntax);
    string_vec forms = {};
    size_t previous_width = terminal_width(bytes_of(name));
    for (unsigned level = 0; level < LEVEL_COUNT; level++) {
        if (!render_form(&parsed, level, &form) || !form.size)
            continue;
        const size_t width = terminal_width(out_contents(&form));
        if (width < previous_width)
            VEC_PUSH(arena, forms, arena_copy(arena, form.buffer, form.size));
        previous_width = MIN(previous_width, width);
    }
    return forms;
}

const char *name_shorten(struct arena *arena, const char *name, enum name_syntax syntax,
                         size_t width)
{
    if (terminal_width(bytes_of(name)) <= width)
        return name;
    SCRATCH(scratch);
    const string_vec forms = name_list_short_forms(&scratch, name, syntax);
    const char *shortest = name;
    VEC_EACH (form, forms) {
        shortest = *form;
        if (terminal_width(bytes_of(shortest)) <= width)
            return arena_strdup(arena, shortest);
    }
    if (forms.count && bytes_start_with(bytes_of(shortest), "…"))
        shortest += strlen("…");
    const struct bytes text = bytes_of(shortest);
    if (terminal_width(text) <= width)
        return arena_strdup(arena, shortest);
    return width ? JOIN(arena, arena_copy(&scratch, shortest, terminal_fit(text, width - 1)), "…")
                 : "";
}
