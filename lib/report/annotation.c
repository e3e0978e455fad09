#include "annotation.h"

#include "listing_loader.h"
#include "pattern.h"
#include "row_keys.h"
#include <math.h>

void annotation_deinit(struct annotation *annotation)
{
    line_costs_deinit(&annotation->costs);
    listing_deinit(&annotation->listing);
}

/* A function that has only calls is selected if it is requested, or if no function has a cost. */
static bool is_selected(const struct line_costs *costs, const struct function_lines *function,
                        const pk_query *query, const pk_row_key *only_function)
{
    if (only_function) {
        pk_row_key key = {};
        set_function_identity(&key, costs->view.profile, function->function);
        return row_keys_have_same_function(&key, only_function);
    }
    return query->function || costs->view.whole == 0 || function->figures.self != 0 ||
           fabs(function->figures.total) > 0 ||
           has_operand_cost(&costs->flat.metrics, function->figures.operand_costs);
}

pk_error *annotation_init(struct annotation *annotation, pk_profile *handle, const pk_query *query,
                          const pk_row_key *only_function)
{
    pk_query line_query = *query;
    line_query.by = PK_BY_LINE;
    line_query.spread = false;
    TRY(profile_handle_prepare_query(handle, &line_query, 0, SNAPSHOT_BINARIES,
                                     &annotation->snapshot));
    struct line_costs *costs = &annotation->costs;
    TRY(line_costs_init(costs, &annotation->snapshot->names, &line_query));
    uint32_t count = 0;
    VEC_EACH (function, costs->functions)
        if ((!query->top || count < query->top) &&
            is_selected(costs, function, query, only_function))
            costs->functions.at[count++] = *function;
    costs->functions.count = count;
    if (!count && query->function)
        return error_create(
            PK_ERROR_MISMATCH,
            "no function with a cost or calls matches %s. 'profkit flat' lists them",
            quote_expressions(&costs->view.arena, query->function));
    return nullptr;
}

pk_error *annotation_load_listing(struct annotation *annotation, pk_profile *handle,
                                  bool with_instructions)
{
    const struct symbolized_profile *symbolized = &annotation->snapshot->symbolized;
    struct code_listing *listing = &annotation->listing;
    LISTING_LOADER(loader, handle, annotation->snapshot, listing);
    index_vec functions = {};
    VEC_EACH (function, annotation->costs.functions) {
        uint32_t id = function->function;
        VEC_PUSH(&listing->arena, functions, id);
        listing_loader_add_source(&loader, symbolized->profile.functions.at[id].file, id);
        VEC_EACH (line, function->lines)
            listing_loader_add_source(&loader, line->file, id);
    }
    if (with_instructions)
        TRY(listing_loader_add_code(&loader, functions));
    return listing_check_sources(listing);
}
