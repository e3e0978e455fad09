/* A profile together with the binaries of its modules. */
#pragma once

#include "binding.h"
#include "profile.h"
#include "source_files.h"

struct symbolized_profile {
    struct profile profile;
    binding_vec bindings;                  /* by module */
    source_checksum_table checksums;       /* of the source files of the resolved lines */
    struct debuginfod_session *debuginfod; /* not owned; nullptr without --debuginfod */
};

/* Returns nullptr if the module has no binary. */
static inline const struct binding *get_binding(const struct symbolized_profile *profile,
                                                uint32_t module)
{
    return module < profile->bindings.count && profile->bindings.at[module].binary
               ? &profile->bindings.at[module]
               : nullptr;
}

static inline bool has_open_binaries(const struct symbolized_profile *profile)
{
    VEC_EACH (binding, profile->bindings)
        if (binding->binary)
            return true;
    return false;
}

static inline void symbolized_profile_deinit(struct symbolized_profile *profile)
{
    profile_deinit(&profile->profile);
}

/* The caller releases the result with source_search_deinit(). */
static inline struct source_search create_source_search(const struct symbolized_profile *profile,
                                                        string_vec directories)
{
    return (struct source_search){&profile->profile, &profile->bindings, &profile->checksums,
                                  directories, profile->debuginfod};
}
