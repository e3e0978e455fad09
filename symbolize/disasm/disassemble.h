/* The instructions of functions, and everything else that a binary has and a capture never saw. */
#pragma once

#include "listing.h"
#include "overlay.h"
#include "symbolized_profile.h"

/* Adds the instructions of these functions, with their lines. The profile must be resolved.
 * `objdump` is as in pk_open_options; the call fails only if that program does. */
PK_MUST_USE pk_error *listing_add_code(struct code_listing *listing,
                                       const struct symbolized_profile *binaries,
                                       index_vec functions, const char *objdump, unsigned jobs);

/* Adds a location, not yet resolved, at every function of every binary, in the order of their
 * symbol tables; with `lines`, also at the start of every stretch of a line. Appends them to `out`.
 */
void list_all_code(const struct symbolized_profile *binaries, struct profile_overlay *overlay,
                   bool lines, struct arena *arena, index_vec *out);

struct static_call {
    uint32_t caller, callee; /* locations, not yet resolved */
};

struct static_calls {
    VEC(struct static_call) calls;
    const char *undecoded_reason; /* why some may be missing, or nullptr */
};

/* The direct calls of functions that the code holds, whether they ran or not. */
PK_MUST_USE pk_error *list_static_calls(const struct symbolized_profile *binaries,
                                        struct profile_overlay *overlay, const char *objdump,
                                        struct arena *arena, struct static_calls *out);
