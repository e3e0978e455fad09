/* Module identity. Reports join modules by name, which is by default the base name of the file, so
 * that two builds of one program merge. Different files with one base name in one run get the
 * shortest path suffixes that distinguish them, such as "a/demo" and "b/demo"; if they also share
 * the path, a prefix of the build id is appended. */
#pragma once

#include "builder.h"

/* Assigns the final names to the modules and their pre-symbolized functions. Call it once, after
 * the last run. */
void module_names_assign(struct profile_builder *builder);
