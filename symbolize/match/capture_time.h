/* Comparison of a binary's modification time with the time of a capture. */
#pragma once

#include "profile.h"

/* `mtime_ns` is that of the file at the path of `module`. Returns whether it is after the end of
 * any run that mapped the module. Runs without a usable time are ignored. */
bool is_modified_after_capture(const struct profile *profile, const struct module *module,
                               int64_t mtime_ns);
