#include <profkit/flat_profile.h>

#include "flat_result.h"

pk_error *pk_flat_profile_create(pk_profile *profile, const pk_query *query, unsigned flags,
                                 pk_flat_profile **out)
{
    static const struct result_type type = {"pk_flat_profile_create", sizeof(pk_flat_profile),
                                            PK_WITH_SOURCE_LOCATIONS, build_flat_result};
    return result_create(&type, (struct result_request){profile, query, flags}, (void *)out);
}

void pk_flat_profile_destroy(pk_flat_profile *flat)
{
    result_destroy(flat);
}

const pk_summary *pk_flat_profile_get_summary(const pk_flat_profile *flat)
{
    return result_get_summary(flat);
}

size_t pk_flat_profile_get_row_count(const pk_flat_profile *flat)
{
    return flat ? flat->rows.count : 0;
}

const pk_flat_row *pk_flat_profile_get_row(const pk_flat_profile *flat, size_t index)
{
    return RESULT_ITEM(flat, rows, index);
}
