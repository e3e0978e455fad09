/* The steps from a profile handle to annotated functions, which the text report and the result
 * object share. */
#pragma once

#include "line_costs.h"
#include "profile_handle.h"
#include <profkit/result.h>

struct annotation {
    struct snapshot *snapshot;
    struct line_costs costs; /* whose `functions` are those that the query selects */
    struct code_listing listing;
};

void annotation_deinit(struct annotation *annotation);
#define ANNOTATION(name) CLEANUP(annotation_deinit) struct annotation name = {}

/* Checks the load plan and fills `costs`. `only_function` may be nullptr. */
PK_MUST_USE pk_error *annotation_init(struct annotation *annotation, pk_profile *handle,
                                      const pk_query *query, const pk_row_key *only_function);

/* Fills `listing` with the source files of the selected functions, and optionally their code. */
PK_MUST_USE pk_error *annotation_load_listing(struct annotation *annotation, pk_profile *handle,
                                              bool with_instructions);
