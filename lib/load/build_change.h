/* Detecting that a stored capture is imported again with a binary of another build. */
#pragma once

#include "profile_handle.h"
#include "store.h"

struct build_change {
    const char *file;        /* of the binary that the user named; nullptr if there is no change */
    const char *stored_file; /* of the binary that the stored run was resolved with */
    /* It has the stored binary's path and is newer than the capture, so it did not write that. */
    bool is_rebuilt_in_place;
};

/* Compares `run` of `handle` with run `stored_id` of `store`, which is the same capture. Returns
 * the first change that is not `is_rebuilt_in_place`, if there is one. */
struct build_change find_build_change(struct store *store, int64_t stored_id,
                                      const pk_profile *handle, uint32_t run, struct arena *arena);
