/* The steps from inputs and a query to a history. */
#pragma once

#include "history.h"
#include "page.h"
#include "profile_handle.h"

struct history_request {
    const char *const *inputs;
    const pk_open_options *options; /* may be nullptr */
    const char *key;
    bool needs_totals, has_gate;
};

/* Zero-initialize it. */
struct history_query {
    pk_profile *handle;
    struct view view;
    struct history history;
};

/* Reads the inputs, and gives `page` the warnings. `history` is allocated in the page's arena.
 * Fails if the request has a gate that cannot be evaluated. */
PK_MUST_USE pk_error *history_query_init(struct history_query *result, struct page *page,
                                         const struct history_request *request,
                                         const pk_query *query);
void history_query_deinit(struct history_query *result);
#define HISTORY_QUERY(name) CLEANUP(history_query_deinit) struct history_query name = {}
