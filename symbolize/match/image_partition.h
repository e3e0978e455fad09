/* Assignment of the locations of an ADDRESS_RANGE module to its images. A location that is in no
 * image moves to the module [outside images], and one that may be in several functions, because
 * overlays share its address, gets a pseudo-function that names them all. */
#pragma once

#include "code_image.h"
#include "overlay.h"

struct image_partition {
    uint32_t module; /* that has the locations */
    const uint32_t *location_ids;
    uint32_t location_count;
    /* By image. The first is `module` itself, and the others are from add_image_module(). */
    const uint32_t *image_modules;
    const struct binding *bindings;
    uint32_t image_count;
    struct binary *const *absolute_symbol_sources;
    uint32_t absolute_symbol_source_count;
};

/* Appends a module without a binary that has the recorded fields of `parent`, and returns its id.
 */
uint32_t add_image_module(struct profile_overlay *overlay, uint32_t parent);

/* May append modules too. Adds every module that it fills to the runs of `partition->module`. */
void partition_locations(struct profile_overlay *overlay, const struct image_partition *partition);
