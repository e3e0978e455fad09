/* Validation of a kallsyms file or System.map against the kernel image or a loadable module. */
#pragma once

#include "match_constraints.h"

/* Returns false for a loadable kernel module. */
bool module_is_kernel_image(const struct profile *profile, const struct module *module);

/* Returns the build id of the kernel that ran `module`; "" if it is unknown, or if `module` is not
 * kernel code. */
const char *get_kernel_build_id(const struct profile *profile, const struct module *module);

/* `result` has the binding and rejection reason that apply to the kernel image. For a loadable
 * module this replaces them, and sets CONFIDENCE_MAPPING_SIZE if the list has the module at the
 * recorded address. */
void validate_symbol_list(struct arena *arena, const struct match_constraints *constraints,
                          struct validation_result *result);
