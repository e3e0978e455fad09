#include "distinct_names.h"

#include "escape.h"
#include "hash.h"
#include "number.h"
#include "sort.h"

enum {
    HINTED_GROUP_SIZE_MAX = 256, /* finding the hints of a group takes quadratic time */
    HINT_WORD_COUNT_MAX = 3,
};

struct shortener {
    struct arena *arena;
    struct name_request *requests;
    enum name_syntax syntax;
    string_table used_names;
};

/* Orders by short name and then by name, so that a collision is a range sorted by name. */
static int compare_requests(const void *context, uint32_t first, uint32_t second)
{
    const struct name_request *a = (const struct name_request *)context + first,
                              *b = (const struct name_request *)context + second;
    int order = strcmp(a->short_name, b->short_name);
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : ORDER(a->width, b->width);
}

static size_t get_common_prefix_size(const char *a, const char *b)
{
    size_t size = 0;
    while (a[size] && a[size] == b[size])
        size++;
    return size;
}

static bool is_word_byte(char character)
{
    return character && !strchr(" ,:;./<>()[]{}*&#", character);
}

/* Returns the first word of `name` that ends after `offset`, or else a '*' or '&' there. */
static struct bytes find_word(const char *name, size_t offset)
{
    size_t start = offset;
    while (name[start] && !is_word_byte(name[start]))
        start += strncmp(name + start, "[clone ", strlen("[clone ")) == 0 ? strlen("[clone ") : 1;
    if (!name[start])
        return bytes_slice(bytes_of(name), offset, name[offset] == '*' || name[offset] == '&');
    size_t end = start;
    while (is_word_byte(name[end]))
        end++;
    while (start && is_word_byte(name[start - 1]))
        start--;
    return (struct bytes){(const uint8_t *)name + start, end - start};
}

/* Returns the words at which member `index` of `group` diverges from the other members. */
static const char *create_hint(struct shortener *shortener, const uint32_t *group, uint32_t count,
                               uint32_t index, size_t width)
{
    SCRATCH(scratch);
    const char *name = shortener->requests[group[index]].name;
    keyed_vec offsets = {};
    for (uint32_t i = 0; i < count; i++) {
        const char *other = shortener->requests[group[i]].name;
        const size_t offset = get_common_prefix_size(name, other);
        if (name[offset] != other[offset])
            VEC_PUSH(&scratch, offsets, {offset, i});
    }
    sort_keyed(offsets.at, offsets.count);
    OUT_TO_MEMORY(hint);
    const uint8_t *previous_word = nullptr;
    unsigned word_count = 0;
    VEC_EACH (offset, offsets) {
        struct bytes word = find_word(name, offset->key);
        if (!word.size || word.start == previous_word || word_count++ >= HINT_WORD_COUNT_MAX)
            continue;
        previous_word = word.start;
        out_text(&hint, hint.size ? "," : "");
        if (terminal_width(word) > width) { /* keep the end from the difference onwards */
            const char *difference = MAX(name + offset->key, (const char *)word.start);
            word = bytes_from(word, (size_t)(difference - (const char *)word.start));
            while (word.size && (word.start[0] & 0xc0) == 0x80)
                word = bytes_from(word, 1);
        }
        out_write(&hint, word.start, word.size);
    }
    const struct bytes text = out_contents(&hint);
    return arena_copy(shortener->arena, text.start, terminal_fit(text, width));
}

/* Makes a form that ends in `suffix` the result of `request`, unless it is in use or too wide. */
static bool try_suffix(struct shortener *shortener, struct name_request *request,
                       const char *suffix)
{
    const size_t suffix_width = terminal_width(bytes_of(suffix));
    if (suffix_width > request->width)
        return false;
    const char *candidate = JOIN(shortener->arena,
                                 name_shorten(shortener->arena, request->name, shortener->syntax,
                                              request->width - suffix_width),
                                 suffix);
    if (string_find(&shortener->used_names, bytes_of(candidate)) != NONE)
        return false;
    string_intern(shortener->arena, &shortener->used_names, bytes_of(candidate));
    request->short_name = candidate;
    return true;
}

static void append_serial_number(struct shortener *shortener, struct name_request *request,
                                 uint32_t *serial_number)
{
    const char *suffix;
    do
        suffix = JOIN(shortener->arena, "#", number_integer(++*serial_number).text);
    while (strlen(suffix) <= request->width && !try_suffix(shortener, request, suffix));
}

/* `group` has the requests that share a short name, sorted by name. */
static void resolve_collision(struct shortener *shortener, const uint32_t *group, uint32_t count)
{
    enum { HINT_DELIMITER_WIDTH = 3 };
    /* A name that is displayed whole keeps the shared form. Otherwise one without a hint may. */
    const char *owner = nullptr;
    for (uint32_t i = 0; i < count; i++)
        if (shortener->requests[group[i]].short_name == shortener->requests[group[i]].name)
            owner = shortener->requests[group[i]].name;
    uint32_t serial_number = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct name_request *previous = &shortener->requests[group[i ? i - 1 : 0]];
        struct name_request *request = &shortener->requests[group[i]];
        if (owner && strcmp(owner, request->name) == 0)
            continue;
        if (i && previous->width == request->width && strcmp(previous->name, request->name) == 0) {
            request->short_name = previous->short_name;
            continue;
        }
        const size_t hint_width = request->width / 2;
        if (count <= HINTED_GROUP_SIZE_MAX && hint_width > HINT_DELIMITER_WIDTH + 1) {
            const char *hint =
                create_hint(shortener, group, count, i, hint_width - HINT_DELIMITER_WIDTH);
            if (!*hint && !owner) {
                owner = request->name;
                continue;
            }
            if (*hint && try_suffix(shortener, request, JOIN(shortener->arena, " ‹", hint, "›")))
                continue;
        }
        append_serial_number(shortener, request, &serial_number);
    }
}

void names_shorten_distinctly(struct arena *arena, struct name_request *requests, uint32_t count,
                              enum name_syntax syntax)
{
    bool is_any_shortened = false;
    for (uint32_t i = 0; i < count; i++) {
        requests[i].short_name = name_shorten(arena, requests[i].name, syntax, requests[i].width);
        is_any_shortened |= requests[i].short_name != requests[i].name;
    }
    if (!is_any_shortened)
        return;
    struct shortener shortener = {arena, requests, syntax};
    uint32_t *order = NEW(arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        order[i] = i;
        string_intern(arena, &shortener.used_names, bytes_of(requests[i].short_name));
    }
    sort_ids(order, count, compare_requests, requests);
    for (uint32_t start = 0, end; start < count; start = end) {
        const struct name_request *first = &requests[order[start]];
        for (end = start + 1;
             end < count && strcmp(requests[order[end]].short_name, first->short_name) == 0;)
            end++;
        if (strcmp(first->name, requests[order[end - 1]].name) != 0)
            resolve_collision(&shortener, order + start, end - start);
    }
}
