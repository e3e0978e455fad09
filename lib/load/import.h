/* Adding the runs of an open profile to a store. */
#pragma once

#include "profile_handle.h"
#include <profkit/store.h>

struct import_request {
    const char *store_path;
    const char *const *labels;      /* KEY=VALUE; may be nullptr */
    const pk_open_options *options; /* with which the profile was opened; not nullptr */
};

/* The request that opens `inputs` for an import. */
struct open_request create_import_open_request(const struct import_request *request,
                                               const char *const *inputs);

/* Fails if a label of `request` is malformed. */
PK_MUST_USE pk_error *check_import_labels(const struct import_request *request);

/* Adds the new runs of `handle`, and repairs those that the store has, in one transaction. */
PK_MUST_USE pk_error *import_profile(const struct import_request *request, pk_profile *handle,
                                     pk_merge_result *result);
