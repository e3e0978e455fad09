/* APPLICATION/{dep}/IMAGE[/{cg}/CALLEE]/EVENT.COUNT.MASK.TGID.TID.CPU */
#include "oprofile.h"

#include "scan.h"

/* TGID.0xSTART.0xEND */
static bool parse_region(struct bytes text, struct image_name *image)
{
    uint64_t tgid;
    if (!scan_decimal(&text, &tgid) || !scan_literal(&text, ".") || !scan_hex(&text, &image->start))
        return false;
    image->tgid = (uint32_t)tgid;
    return true;
}

static bool parse_image(struct arena *arena, char *text, struct image_name *image)
{
    struct bytes rest = bytes_of(text);
    if (scan_literal(&rest, "{root}/")) {
        *image = (struct image_name){IMAGE_FILE, (const char *)rest.start - 1};
        return rest.size;
    }
    if (scan_literal(&rest, "{kern}/")) {
        *image = (struct image_name){IMAGE_KERNEL_MODULE, (const char *)rest.start};
        return rest.size;
    }
    const char *end = strstr(text, "}/");
    if (!end || !scan_literal(&rest, "{anon"))
        return false;
    const char *label = scan_literal(&rest, ":") ? (const char *)rest.start : nullptr;
    *image = (struct image_name){IMAGE_ANONYMOUS,
                                 label ? arena_copy(arena, label, (size_t)(end - label)) : "anon"};
    return parse_region(bytes_of(end + 2), image);
}

/* Takes a field off the end, since an event's name may have dots. "all" is UINT64_MAX. */
static bool take_last_field(char *text, uint64_t *value)
{
    char *dot = strrchr(text, '.');
    if (!dot)
        return false;
    *dot = 0;
    struct bytes field = bytes_of(dot + 1);
    *value = UINT64_MAX;
    return bytes_equal(field, "all") || (scan_decimal(&field, value) && !field.size);
}

static int32_t identifier(uint64_t field)
{
    return field > INT32_MAX ? -1 : (int32_t)field;
}

static bool parse_event(char *text, struct sample_name *name)
{
    uint64_t fields[5];
    for (size_t i = ARRAY_SIZE(fields); i--;)
        if (!take_last_field(text, &fields[i]))
            return false;
    name->event = text;
    name->events_per_sample = fields[0];
    name->unit_mask = fields[1];
    name->tgid = identifier(fields[2]);
    name->tid = identifier(fields[3]);
    name->cpu = identifier(fields[4]);
    return *text && fields[0] <= INT64_MAX;
}

/* Ends `text` before `separator`, and gives what follows it. */
static char *cut_at(char *text, const char *separator)
{
    char *found = strstr(text, separator);
    if (!found)
        return nullptr;
    *found = 0;
    return found + strlen(separator);
}

bool sample_name_parse(struct arena *arena, const char *path, struct sample_name *name)
{
    *name = (struct sample_name){};
    char *application = arena_strdup(arena, path), *event = strrchr(application, '/');
    if (!event)
        return false;
    *event++ = 0;
    char *image = cut_at(application, "/{dep}/"),
         *callee = image ? cut_at(image, "/{cg}/") : nullptr;
    /* After a buffer overflow the daemon may take one of its own files for an image. */
    return image && !strstr(image, "/{dep}/") && parse_event(event, name) &&
           parse_image(arena, application, &name->application) &&
           parse_image(arena, image, &name->image) &&
           (!callee || parse_image(arena, callee, &name->callee));
}
