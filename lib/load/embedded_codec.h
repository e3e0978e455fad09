/* The uncompressed content of embedded items. Source text is its lines, each followed by a newline.
 * Instructions are LEB128 integers and NUL-terminated strings: see encode_instructions(). */
#pragma once

#include "out.h"
#include "source_excerpt.h"

/* The `build` of the items of a module. */
static inline string_id get_embedded_build(const struct module *module)
{
    return module->binary_id ? module->binary_id : module->build_id;
}

/* The `name` of a function's instructions, which is unique within a build. */
const char *format_embedded_function_name(const struct profile *profile, uint32_t function,
                                          struct arena *arena);

/* The `file_hash` of a file that has all its lines. It ignores the kind of line terminator. */
uint64_t hash_source_lines(const struct source_file *file);

void encode_source_lines(struct out *out, const struct source_file *file, struct line_range range);

void encode_instructions(struct out *out, const struct code_listing *listing,
                         const struct profile *profile, const struct function_code *code);

/* Appends to `code`, whose strings then point into `data`. Returns false if `data` is malformed. */
bool decode_instructions(struct bytes data, struct code_listing *listing,
                         const struct profile *profile, struct function_code *code);
