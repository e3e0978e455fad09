/* Decides which module an explicit file is meant for, if it has another name and the capture has
 * no build id. */
#pragma once

#include "match_constraints.h"

/* Returns whether the file's soname, or its name up to the first dot, is that of `module_path`. */
bool has_related_name(const struct binary *binary, const char *module_path);

/* Returns whether both are shared libraries, or both may be executables. */
bool has_compatible_type(const struct binary *binary, const char *module_path);

/* `result` is that of a binary that validate_binary() accepted. Returns whether the module of
 * `constraints` is the only one in the profile that the binary can belong to. */
bool is_only_possible_module(const struct match_constraints *constraints,
                             const struct validation_result *result);
