/* Comparison of a module's recorded mapping with a binary's executable segments. */
#pragma once

#include "match_constraints.h"

enum mapping_size_result { MAPPING_SIZE_UNKNOWN, MAPPING_SIZE_MATCHES, MAPPING_SIZE_DIFFERS };

enum mapping_size_result check_mapping_size(const struct module *module,
                                            const struct binding *binding);

/* Returns the offset of `binary` in the module's APK, assuming that the module maps one whole
 * executable segment. Returns `module->low` if no segment has that size. */
uint64_t estimate_image_offset(const struct module *module, const struct binary *binary);
