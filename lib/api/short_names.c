#include <profkit/short_names.h>

#include "distinct_names.h"
#include "escape.h"

struct pk_short_names {
    struct arena arena; /* also owns this structure */
    const char **names;
    size_t count;
};

struct short_names_call {
    const char *const *names;
    size_t count, width;
    pk_short_names **out;
};

static const char *escape_name(struct arena *arena, const char *name)
{
    if (is_plain_text(bytes_of(name)))
        return name;
    OUT_TO_MEMORY(escaped);
    escape_terminal(&escaped, bytes_of(name));
    return arena_copy(arena, escaped.buffer, escaped.size);
}

static pk_error *create_short_names(void *argument)
{
    const struct short_names_call *call = argument;
    if (!call->out || (call->count && !call->names))
        return error_create(PK_ERROR_USAGE, "pk_short_names_create: %s is NULL",
                            call->out ? "names" : "out");
    if (call->count >= NONE)
        return error_create(PK_ERROR_LIMIT,
                            "pk_short_names_create: count is %zu, and must be below %" PRIu32,
                            call->count, NONE);
    SCRATCH(scratch);
    struct name_request *requests = NEW(&scratch, struct name_request, call->count);
    for (size_t i = 0; i < call->count; i++) {
        if (!call->names[i])
            return error_create(PK_ERROR_USAGE, "pk_short_names_create: names[%zu] is NULL", i);
        requests[i] = (struct name_request){escape_name(&scratch, call->names[i]), call->width};
    }
    names_shorten_distinctly(&scratch, requests, (uint32_t)call->count, NAME_SYNTAX_FUNCTION);

    SCRATCH(arena);
    pk_short_names *result = NEW(&arena, pk_short_names, 1);
    result->names = NEW(&arena, const char *, call->count);
    result->count = call->count;
    for (size_t i = 0; i < call->count; i++)
        result->names[i] = arena_strdup(&arena, requests[i].short_name);
    arena_adopt(&result->arena, &arena);
    *call->out = result;
    return nullptr;
}

pk_error *pk_short_names_create(const char *const *names, size_t count, size_t width,
                                pk_short_names **out)
{
    return memory_guard(create_short_names, &(struct short_names_call){names, count, width, out});
}

void pk_short_names_destroy(pk_short_names *names)
{
    if (!names)
        return;
    struct arena arena = names->arena;
    arena_deinit(&arena);
}

const char *pk_short_names_get(const pk_short_names *names, size_t index)
{
    return names && index < names->count ? names->names[index] : nullptr;
}
