/* Comparison of build ids, which are lower-case hexadecimal strings. */
#pragma once

#include <stdint.h>

/* Allows for perf, which pads a short id with zeros to 20 bytes and truncates a long one.
 * An empty id matches nothing. */
bool build_id_matches(const char *recorded_id, const char *file_id);

/* Hashes only the leading digits, which padding and truncation preserve. */
uint64_t build_id_hash(const char *build_id);

/* An id comes from an input file, so it must pass this test before it forms a path or a URL.
 * Accepts nullptr. */
bool build_id_is_valid(const char *build_id);
