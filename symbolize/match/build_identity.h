/* Identifying a build, with or without a build id. */
#pragma once

#include "binary.h"

/* The build id if there is one. Otherwise "code-H1" from the instructions, followed by "-H2" if
 * there is a symbol table, and then by "-H3" if there is a line table. Stores contain these
 * strings, so the hashes must not change. */
const char *binary_identity(struct binary *binary);

/* The same without "-H2" and "-H3", which take longer than a small report. */
const char *binary_get_code_identity(struct binary *binary);

/* Returns whether two results of binary_identity() denote the same build: they are equal, or one
 * lacks trailing components of the other, as that of a stripped copy does. It is not transitive. */
bool build_identities_match(const char *a, const char *b);

/* Returns whether both have a symbol table, and give different names to a function at one address.
 */
bool binaries_have_conflicting_names(struct binary *a, struct binary *b);

/* Returns whether both have one build id, or the same code and no conflicting names. */
bool binaries_are_same_build(struct binary *a, struct binary *b);
