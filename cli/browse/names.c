#include "names.h"

#include "screen.h"
#include <profkit/short_names.h>
#include <stdlib.h>
#include <string.h>

static bool is_pending(const struct fitted_name *name, int width)
{
    return name->name && !name->text && name->width == width;
}

/* The names of one width are shortened together, which keeps them distinct. */
static void fit_names_of_width(struct fitted_name *names, size_t count, int width)
{
    const char **group = require_memory(calloc(count, sizeof *group));
    size_t group_size = 0;
    for (size_t i = 0; i < count; i++)
        if (is_pending(&names[i], width))
            group[group_size++] = names[i].name;
    pk_short_names *short_names = nullptr;
    pk_error_destroy(pk_short_names_create(group, group_size, (size_t)width, &short_names));
    require_memory(short_names);
    for (size_t i = 0, member = 0; i < count; i++)
        if (is_pending(&names[i], width))
            names[i].text = require_memory(strdup(pk_short_names_get(short_names, member++)));
    pk_short_names_destroy(short_names);
    free(group);
}

void fit_names(struct fitted_name *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (names[i].width > 0 && is_pending(&names[i], names[i].width))
            fit_names_of_width(names + i, count - i, names[i].width);
}
