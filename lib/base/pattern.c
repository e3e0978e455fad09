#include "pattern.h"

#include <errno.h>

pk_error *pattern_init(struct pattern *pattern, const char *source, const char *option)
{
    if (source)
        memory_require_room();
    int status = source ? regcomp(&pattern->regex, source, REG_EXTENDED) : 0;
    if (status == REG_ESPACE)
        memory_exhausted();
    if (status) {
        char why[128];
        regerror(status, &pattern->regex, why, sizeof why);
        return error_create(PK_ERROR_USAGE,
                            "%s '%s' is not a regular expression: %s. Put \\ before ( [ * + and "
                            "the like to match them as they are",
                            option, source, why);
    }
    pattern->source = source;
    return nullptr;
}

void pattern_deinit(struct pattern *pattern)
{
    if (pattern->source)
        regfree(&pattern->regex);
    pattern->source = nullptr;
}

bool pattern_matches(const struct pattern *pattern, const char *text)
{
    if (!pattern->source)
        return false;
    errno = 0;
    int status = regexec(&pattern->regex, text, 0, nullptr, 0);
    /* glibc reports a failed allocation as REG_NOMATCH. */
    if (status == REG_ESPACE || (status && errno == ENOMEM))
        memory_exhausted();
    return status == 0;
}

bool pattern_matches_whole(const struct pattern *pattern, const char *text)
{
    regmatch_t match; /* POSIX returns the leftmost longest match */
    return pattern->source && regexec(&pattern->regex, text, 1, &match, 0) == 0 &&
           match.rm_so == 0 && !text[match.rm_eo];
}

pk_error *pattern_list_add(struct pattern_list *list, const char *expressions, const char *option)
{
    const string_vec sources = split_expressions(&list->arena, expressions);
    VEC_EACH (source, sources) {
        struct pattern *pattern = NEW(&list->arena, struct pattern, 1);
        VEC_PUSH(&list->arena, list->patterns, pattern);
        TRY(pattern_init(pattern, *source, option));
    }
    return nullptr;
}

void pattern_list_deinit(struct pattern_list *list)
{
    VEC_EACH (pattern, list->patterns)
        pattern_deinit(*pattern);
    arena_deinit(&list->arena);
}

bool pattern_list_matches(const struct pattern_list *list, const char *text)
{
    VEC_EACH (pattern, list->patterns)
        if (pattern_matches(*pattern, text))
            return true;
    return false;
}

bool pattern_list_matches_whole(const struct pattern_list *list, const char *text)
{
    VEC_EACH (pattern, list->patterns)
        if (pattern_matches_whole(*pattern, text))
            return true;
    return false;
}

string_vec split_expressions(struct arena *arena, const char *expressions)
{
    string_vec lines = {};
    for (char *rest = expressions ? arena_strdup(arena, expressions) : nullptr; rest;)
        VEC_PUSH(arena, lines, strsep(&rest, "\n"));
    return lines;
}

const char *quote_expressions(struct arena *arena, const char *expressions)
{
    const string_vec lines = split_expressions(arena, expressions);
    const char *text = "";
    VEC_EACH (line, lines)
        text = JOIN(arena, text, *text ? " or '" : "'", *line, "'");
    return text;
}
