/* The implementation of pk_profile: a loaded profile, its binaries, and a cache of its snapshots.
 * Threads may share a handle. */
#pragma once

#include "output_guard.h"
#include "snapshot.h"
#include "step_progress.h"
#include "symbolizer.h"

/* What a snapshot has beyond function names. Each combination is a separate snapshot, so that the
 * result of a query does not depend on earlier queries. */
enum snapshot_flags {
    SNAPSHOT_LINES = 1 << 0,
    SNAPSHOT_BINARIES = 1 << 1, /* those that a store only names are open, if they were found */
    SNAPSHOT_CALLS_METRIC = 1 << 2,
    SNAPSHOT_VARIANT_COUNT = 1 << 3,
};

struct pk_profile {
    struct arena arena;
    struct profile recorded;
    struct symbolized_profile bound; /* `recorded`, with a binary selected for each module */
    struct file_set input_files;
    string_vec source_directories;
    pk_listener listener;
    struct step_listener step_listener;
    unsigned jobs;
    pk_demangling demangling;
    const char *objdump; /* or nullptr */
    uint32_t skipped_input_count;
    bool may_have_summaries; /* see store_load_runs() */

    pthread_mutex_t lock; /* protects the fields below, and the binaries */
    struct symbolizer symbolizer;
    struct symbolized_profile rebound; /* `bound` for SNAPSHOT_BINARIES */
    struct snapshot snapshots[SNAPSHOT_VARIANT_COUNT];
};

/* The arguments of pk_profile_open(), and what a command of the library adds to them. */
struct open_request {
    const char *const *inputs;
    const pk_open_options *options; /* may be nullptr */
    unsigned extra_dimensions;
    bool rejects_corruption;
    bool allows_binary_mismatch; /* leaves a module unresolved where that would be an error */
    bool allows_symbols_only;    /* binaries or --symbols without a capture are no error */
    const char *store_path;      /* of the store that the runs will be added to, or nullptr */
    bool retains_named_inputs;   /* as in struct discovery_options */
    const char *run_metric;      /* as in struct load_plan */
};

/* Sets `*handle` before anything can fail, so the caller always releases it. */
PK_MUST_USE pk_error *profile_handle_open(const struct open_request *request, pk_profile **handle);

/* Accepts nullptr. */
void profile_handle_destroy(pk_profile *handle);

static inline void profile_handle_release(pk_profile **handle)
{
    profile_handle_destroy(*handle);
}

#define PROFILE_HANDLE(name) CLEANUP(profile_handle_release) pk_profile *name = nullptr

/* The snapshot is valid until the handle is destroyed. `flags` are enum snapshot_flags. */
PK_MUST_USE pk_error *profile_handle_get_snapshot(pk_profile *handle, unsigned flags,
                                                  struct snapshot **snapshot);

/* Checks that the load plan retained what `query` reads and `extra_dimensions`, and gets the
 * snapshot that has what `query` needs and `extra_flags`. */
PK_MUST_USE pk_error *profile_handle_prepare_query(pk_profile *handle, const pk_query *query,
                                                   unsigned extra_dimensions, unsigned extra_flags,
                                                   struct snapshot **snapshot);

/* The same for a report that shows only the costs of rows, and so may not need DIMENSION_CALLERS.
 */
PK_MUST_USE pk_error *profile_handle_prepare_cost_query(pk_profile *handle, const pk_query *query,
                                                        unsigned extra_dimensions,
                                                        unsigned extra_flags,
                                                        struct snapshot **snapshot);

/* The profile that SNAPSHOT_BINARIES starts from. The caller holds `lock`, or the only reference.
 */
const struct symbolized_profile *profile_handle_open_binaries(pk_profile *handle);
