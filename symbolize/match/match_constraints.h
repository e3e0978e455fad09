/* The input and the result of validating one binary against one module. */
#pragma once

#include "binding.h"
#include "profile.h"

/* What a capture records about one module. */
struct match_constraints {
    const struct profile *profile;
    const struct module *module;
    const uint32_t *location_ids;
    uint32_t location_count;
    const double *self_weights; /* sample counts by location id; required for ADDRESS_RANGE */
    bool has_load_address;
    uint64_t load_address;
    uint64_t image_offset; /* of the binary in the module's APK; 0 if unknown */
};

/* The strongest check that a binary passed, in ascending order. */
enum match_confidence {
    CONFIDENCE_NONE,
    CONFIDENCE_UNVERIFIED,
    CONFIDENCE_MAPPING_SIZE,
    CONFIDENCE_CALL_SITES,
    CONFIDENCE_EXACT_METADATA, /* the end of the profiled range, or the modification time */
    CONFIDENCE_BUILD_ID,
};

struct validation_result {
    struct binding binding;       /* the best estimate, even for a rejected binary */
    const char *rejection_reason; /* nullptr if the binary matches */
    enum match_confidence confidence;
    /* Return addresses that follow a call instruction; 0 if any checked address is invalid. */
    uint32_t verified_call_count;
};

/* `index` is below `constraints->location_count`. */
static inline const struct location *
constraints_get_location(const struct match_constraints *constraints, uint32_t index)
{
    return &constraints->profile->locations.at[constraints->location_ids[index]];
}

/* Returns whether the module's addresses are offsets in an APK rather than in a library. */
static inline bool module_is_in_archive(const struct profile *profile, const struct module *module)
{
    return module->addressing == ADDRESS_FILE_OFFSET &&
           path_has_suffix(profile_get_text(profile, module->path), ".apk");
}
