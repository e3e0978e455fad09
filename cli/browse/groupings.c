#include "groupings.h"

static bool is_known_key(const pk_row_key *key, pk_group group)
{
    switch (group) {
    case PK_BY_LINE:
        return key->line > 0;
    case PK_BY_FILE:
        return *key->file;
    case PK_BY_MODULE:
        return *key->module;
    case PK_BY_ADDRESS:
        return key->address != 0;
    default:
        return *key->name || key->number >= 0;
    }
}

static bool has_known_key(pk_profile *profile, const pk_query *query)
{
    pk_flat_profile *flat = nullptr;
    pk_error_destroy(pk_flat_profile_create(profile, query, 0, &flat));
    bool is_known = false;
    for (size_t i = 0; !is_known && i < pk_flat_profile_get_row_count(flat); i++)
        is_known = is_known_key(pk_flat_profile_get_row(flat, i)->key, query->by);
    pk_flat_profile_destroy(flat);
    return is_known;
}

struct groupings find_groupings(pk_profile *profile, const char *metric)
{
    struct groupings groupings = {};
    for (pk_group group = PK_BY_FUNCTION; group < PK_BY_TAG; group++)
        if (group == PK_BY_FUNCTION ||
            has_known_key(profile, &(pk_query){.metric = metric, .by = group}))
            groupings.groups[groupings.count++] = group;
    return groupings;
}
