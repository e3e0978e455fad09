#include "embedded_item.h"

#include "compress.h"
#include "hash.h"

enum { DEFLATE_RATIO_MAX = 1032 };

struct embedded_item embedded_item_copy(const struct embedded_item *item, struct arena *arena)
{
    if (item->kind == EMBEDDED_INVALID)
        return (struct embedded_item){EMBEDDED_INVALID};
    struct embedded_item copy = *item;
    copy.build = arena_strdup(arena, item->build);
    copy.name = arena_strdup(arena, item->name);
    copy.found_path = arena_strdup(arena, item->found_path);
    const struct bytes data = item->content.data;
    copy.content.data.start =
        data.size ? (const uint8_t *)arena_copy(arena, data.start, data.size) : nullptr;
    return copy;
}

bool embedded_content_inflate(const struct embedded_content *content, struct arena *arena,
                              struct bytes *result)
{
    if (content->size / DEFLATE_RATIO_MAX >= content->data.size)
        return false;
    const size_t size = (size_t)content->size;
    uint8_t *buffer = NEW(arena, uint8_t, size + 1);
    *result = (struct bytes){buffer, size};
    return zlib_inflate(content->data, buffer, size) && hash_bytes(*result) == content->hash;
}
