#include "name_filter.h"

#include "number.h"
#include "path.h"
#include "scan.h"

pk_error *match_functions(struct names *names, const char *expressions, const char *option,
                          struct arena *arena, bool **out)
{
    if (!expressions)
        return nullptr;
    PATTERN_LIST(patterns);
    TRY(pattern_list_add(&patterns, expressions, option));
    *out = NEW(arena, bool, names->profile->functions.count);
    for (uint32_t id = 0; id < names->profile->functions.count; id++)
        (*out)[id] = pattern_list_matches(&patterns, names_get_function(names, id));
    return nullptr;
}

static bool ends_in_components(const char *path, const char *components)
{
    const size_t path_length = strlen(path), length = strlen(components);
    return strcmp(path_base(path), components) == 0 ||
           (length < path_length && path[path_length - length - 1] == '/' &&
            path_has_suffix(path, components));
}

static bool module_equals_literal(const struct profile *profile, const struct module *module,
                                  const char *literal)
{
    const char *name = profile_get_text(profile, module->name);
    const char *path = module->path ? profile_get_text(profile, module->path) : name;
    return *literal && (strcmp(literal, name) == 0 || strcmp(literal, path) == 0 ||
                        ends_in_components(path, literal));
}

static bool is_literal_only(const struct profile *profile, const char *expression)
{
    bool equals_module = false;
    VEC_EACH (module, profile->modules)
        equals_module |= module_equals_literal(profile, module, expression);
    if (!equals_module)
        return false;
    CLEANUP(pattern_deinit) struct pattern pattern = {};
    pk_error_destroy(pattern_init(&pattern, expression, "--module")); /* unset matches nothing */
    /* "[vdso]" matches one character of itself, so a partial match does not count. */
    return !pattern_matches_whole(&pattern, expression);
}

pk_error *match_modules(const struct profile *profile, const char *expressions, struct arena *arena,
                        struct module_selection *out)
{
    *out = (struct module_selection){.is_restricted = expressions != nullptr};
    if (!expressions)
        return nullptr;
    PATTERN_LIST(patterns);
    const string_vec lines = split_expressions(arena, expressions);
    VEC_EACH (line, lines) {
        VEC_EACH (module, profile->modules)
            if (module_equals_literal(profile, module, *line))
                *map_slot(arena, &out->names, module->name) = 0;
        if (!is_literal_only(profile, *line))
            TRY(pattern_list_add(&patterns, *line, "--module"));
    }
    VEC_EACH (module, profile->modules)
        if (pattern_list_matches(&patterns, profile_get_text(profile, module->name)) ||
            pattern_list_matches(&patterns, path_base(profile_get_text(profile, module->name))))
            *map_slot(arena, &out->names, module->name) = 0;
    return nullptr;
}

/* Returns a one-line regular expression that matches all of `name`. */
static const char *escape_name(struct arena *arena, const char *name)
{
    char *escaped = NEW(arena, char, 2 * strlen(name) + 1), *end = escaped;
    for (; *name; name++) {
        if (strchr("\\^$.|?*+()[{", *name))
            *end++ = '\\';
        *end++ = (char)(*name == '\n' ? '.' : *name);
    }
    return JOIN(arena, "^", escaped, "$");
}

const char *escape_module_literals(const struct profile *first, const struct profile *second,
                                   const char *expressions, struct arena *arena)
{
    const struct profile *const profiles[] = {first, second};
    const string_vec lines = split_expressions(arena, expressions);
    string_vec rewritten = {};
    VEC_EACH (line, lines) {
        if (is_literal_only(first, *line) == is_literal_only(second, *line)) {
            VEC_PUSH(arena, rewritten, *line);
            continue;
        }
        for (size_t i = 0; i < ARRAY_SIZE(profiles); i++)
            VEC_EACH (module, profiles[i]->modules)
                if (module_equals_literal(profiles[i], module, *line))
                    VEC_PUSH(arena, rewritten,
                             escape_name(arena, profile_get_text(profiles[i], module->name)));
    }
    const char *joined = nullptr;
    VEC_EACH (line, rewritten)
        joined = joined ? JOIN(arena, joined, "\n", *line) : *line;
    return joined;
}

/* Returns the index of the "]" that closes the bracket expression at `text[start]`, or of the last
 * character if there is none. */
static size_t find_bracket_end(const char *text, size_t start)
{
    size_t index = start + 1;
    index += text[index] == '^';
    index += text[index] == ']';
    for (; text[index] && text[index] != ']'; index++) {
        if (text[index] != '[' || !text[index + 1] || !strchr(":.=", text[index + 1]))
            continue;
        const char *class_end = strstr(text + index + 2, (char[]){text[index + 1], ']', '\0'});
        if (class_end)
            index = (size_t)(class_end + 1 - text);
    }
    return text[index] ? index : index - 1;
}

/* Returns the index of the first "|" outside groups, brackets and escapes, or the length. */
static size_t find_alternative_end(const char *text)
{
    size_t index = 0;
    for (size_t depth = 0; text[index] && (depth || text[index] != '|'); index++) {
        if (text[index] == '\\' && text[index + 1])
            index++;
        else if (text[index] == '[')
            index = find_bracket_end(text, index);
        else if (text[index] == '(')
            depth++;
        else if (text[index] == ')' && depth)
            depth--;
    }
    return index;
}

/* Records `alternative` and returns true if it is N or tid=N. */
static bool add_id(struct thread_filter *filter, const char *alternative)
{
    bool is_tid = strncmp(alternative, "tid=", strlen("tid=")) == 0;
    const char *digits = alternative + (is_tid ? strlen("tid=") : 0);
    if (!*digits || digits[strspn(digits, "0123456789")])
        return false;
    struct bytes text = bytes_of(digits);
    uint64_t id;
    if (scan_decimal(&text, &id) && id <= INT32_MAX) /* no thread has a larger id */
        *map_slot(&filter->arena, is_tid ? &filter->tids : &filter->ids, id) = 0;
    return true;
}

pk_error *thread_filter_init(struct thread_filter *filter, const char *expressions)
{
    struct arena *arena = &filter->arena;
    const string_vec lines = split_expressions(arena, expressions);
    VEC_EACH (line, lines) {
        const char *regex = nullptr; /* rejoined, so that back-references keep their numbers */
        for (const char *rest = *line; rest;) {
            size_t length = find_alternative_end(rest);
            const char *alternative = arena_copy(arena, rest, length);
            if (!add_id(filter, alternative))
                regex = regex ? JOIN(arena, regex, "|", alternative) : alternative;
            rest = rest[length] ? rest + length + 1 : nullptr;
        }
        TRY(pattern_list_add(&filter->patterns, regex, "--thread"));
    }
    return nullptr;
}

void thread_filter_deinit(struct thread_filter *filter)
{
    pattern_list_deinit(&filter->patterns);
    arena_deinit(&filter->arena);
}

static bool matches_id(const struct thread_filter *filter, int32_t id)
{
    return id >= 0 && (map_get(&filter->ids, (uint32_t)id) != NONE ||
                       pattern_list_matches_whole(&filter->patterns, number_integer(id).text));
}

/* A main thread's id is also its process's id, so only tid=N selects that thread alone. */
static bool matches_tid(const struct thread_filter *filter, int32_t tid)
{
    return matches_id(filter, tid) || (tid >= 0 && map_get(&filter->tids, (uint32_t)tid) != NONE);
}

/* If the capture records no `id`, a name that consists of digits serves as the id. */
static bool matches_name(const struct thread_filter *filter, const char *name, int32_t id)
{
    struct bytes text = bytes_of(name);
    uint64_t number;
    return *name && (pattern_list_matches(&filter->patterns, name) ||
                     (id < 0 && scan_decimal(&text, &number) && !text.size &&
                      map_get(&filter->ids, number) != NONE));
}

bool thread_filter_matches(const struct thread_filter *filter, const struct profile *profile,
                           const struct context *context)
{
    return matches_tid(filter, context->tid) || matches_id(filter, context->pid) ||
           matches_name(filter, profile_get_text(profile, context->thread), context->tid) ||
           matches_name(filter, profile_get_text(profile, context->process), context->pid);
}

pk_error *match_threads(const struct profile *profile, const char *expressions, struct arena *arena,
                        number_map *tids)
{
    THREAD_FILTER(filter);
    TRY(thread_filter_init(&filter, expressions));
    VEC_EACH (context, profile->contexts)
        if (context->tid >= 0 && thread_filter_matches(&filter, profile, context))
            *map_slot(arena, tids, (uint32_t)context->tid) = 0;
    VEC_EACH (counter, profile->counters)
        if (matches_tid(&filter, counter->tid))
            *map_slot(arena, tids, (uint32_t)counter->tid) = 0;
    VEC_EACH (marker, profile->markers)
        if (matches_tid(&filter, marker->tid))
            *map_slot(arena, tids, (uint32_t)marker->tid) = 0;
    return nullptr;
}
