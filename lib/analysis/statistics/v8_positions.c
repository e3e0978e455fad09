#include "v8_positions.h"

#include "hash.h"

/* The size of `JS:f dir/a.js` in `JS:f dir/a.js:12:5`; 0 for any other name. */
static size_t get_size_without_v8_position(const char *name)
{
    if (strncmp(name, "JS:", strlen("JS:")) != 0)
        return 0;
    size_t size = strlen(name);
    for (unsigned field = 0; field < 2; field++) {
        size_t end = size;
        while (size && strchr("0123456789", name[size - 1]))
            size--;
        if (size == end || name[size - 1] != ':')
            return 0;
        size--;
    }
    return size;
}

/* Returns `JS:f a.js:*` for `JS:f dir/a.js:12:5`, and nullptr for a name without a position. */
static const char *mask_v8_position(struct arena *arena, const char *name)
{
    size_t size = get_size_without_v8_position(name);
    if (!size)
        return nullptr;
    const char *first_slash = strchr(name, '/'), *directory = first_slash;
    while (directory && directory > name && directory[-1] != ' ')
        directory--;
    if (!directory || directory == name)
        return JOIN(arena, arena_copy(arena, name, size), ":*");
    const char *file = strrchr(name, '/') + 1;
    return JOIN(arena, arena_copy(arena, name, (size_t)(directory - name)),
                arena_copy(arena, file, (size_t)(name + size - file)), ":*");
}

/* The points at which a name has a cost; or, for a masked name, at which all its members have. */
struct point_range {
    string_id module, name;
    /* Not part of the key. */
    uint32_t first, end;
};

typedef TABLE(struct point_range) point_range_table;

static struct point_range *intern_range(struct arena *arena, point_range_table *ranges,
                                        struct point_range initial)
{
    uint32_t id = TABLE_INTERN(arena, *ranges, &initial, offsetof(struct point_range, first));
    return &ranges->at[id];
}

struct positioned_function {
    uint32_t index;
    const char *masked_name;
    struct point_range member, family;
};

void merge_moved_v8_functions(const struct build_function *functions, uint32_t count,
                              const char **names, struct arena *arena)
{
    SCRATCH(scratch);
    string_table strings = {};
    point_range_table members = {}, families = {};
    VEC(struct positioned_function) uses = {};
    uint32_t first_point = NONE, point_end = 0;
    for (uint32_t i = 0; i < count; i++) {
        const char *masked_name = mask_v8_position(&scratch, functions[i].name);
        if (!masked_name || functions[i].point == NONE)
            continue;
        string_id module = string_intern(&scratch, &strings, bytes_of(functions[i].module));
        struct point_range key = {
            module, string_intern(&scratch, &strings, bytes_of(functions[i].name)), NONE};
        VEC_PUSH(&scratch, uses,
                 {i,
                  masked_name,
                  key,
                  {module, string_intern(&scratch, &strings, bytes_of(masked_name)), 0, NONE}});
        struct point_range *member = intern_range(&scratch, &members, key);
        member->first = MIN(member->first, functions[i].point);
        member->end = MAX(member->end, functions[i].point + 1);
        first_point = MIN(first_point, member->first);
        point_end = MAX(point_end, member->end);
    }
    VEC_EACH (use, uses) {
        use->member = *intern_range(&scratch, &members, use->member);
        struct point_range *family = intern_range(&scratch, &families, use->family);
        family->first = MAX(family->first, use->member.first);
        family->end = MIN(family->end, use->member.end);
    }
    VEC_EACH (use, uses) {
        const struct point_range *family = intern_range(&scratch, &families, use->family);
        if (family->first >= family->end &&
            (use->member.first > first_point || use->member.end < point_end))
            names[use->index] = arena_strdup(arena, use->masked_name);
    }
}
