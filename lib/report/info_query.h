/* The steps from a profile handle to the input of the info report, which the list of modules
 * shares.
 */
#pragma once

#include "info_report.h"
#include "profile_handle.h"

struct info_query {
    struct view view;
    struct source_search sources;
    struct info info; /* refers to the fields above, so the structure must not be moved */
};

void info_query_deinit(struct info_query *state);
#define INFO_QUERY(name) CLEANUP(info_query_deinit) struct info_query name = {}

/* Checks the load plan. `state->info.view` is nullptr if the profile has no metric. */
PK_MUST_USE pk_error *info_query_init(struct info_query *state, pk_profile *handle,
                                      const pk_query *query);
