#include "search.h"

#include <string.h>

void search_set_text(struct search *search, const char *text)
{
    if (search->has_regex)
        regfree(&search->regex);
    *search = (struct search){};
    snprintf(search->text, sizeof search->text, "%s", text);
    const size_t size = strlen(search->text);
    if (size < 3 || text[0] != '/' || text[size - 1] != '/')
        return;
    char expression[INPUT_SIZE] = "";
    memcpy(expression, text + 1, size - 2);
    search->has_regex =
        regcomp(&search->regex, expression, REG_EXTENDED | REG_ICASE | REG_NOSUB) == 0;
}

bool search_matches_text(const struct search *search, const char *text)
{
    if (!*search->text || !text || !*text)
        return false;
    return search->has_regex ? regexec(&search->regex, text, 0, nullptr, 0) == 0
                             : strcasestr(text, search->text) != nullptr;
}

bool search_matches_key(const struct search *search, const pk_row_key *key)
{
    return key &&
           (search_matches_text(search, key->label) || search_matches_text(search, key->module) ||
            search_matches_text(search, key->file));
}

size_t find_next_index(size_t start, size_t count, int step,
                       bool (*is_match)(const void *context, size_t index), const void *context)
{
    for (size_t i = 0; i < count; i++) {
        const size_t index = (step < 0 ? start + count - 1 - i : start + (size_t)step + i) % count;
        if (is_match(context, index))
            return index;
    }
    return PK_NO_INDEX;
}
