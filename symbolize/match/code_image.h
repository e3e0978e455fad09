/* One image in an address space: which addresses its code occupies, and which functions may be at
 * an address. */
#pragma once

#include "binding.h"
#include "profile.h"

struct address_range {
    uint64_t start, end;
};

typedef VEC(struct address_range) address_range_vec;

/* Its ranges are link-time addresses, sorted and disjoint. */
struct code_image {
    struct binding binding;
    address_range_vec ranges;
    address_range_vec overlay_ranges;           /* of the code sections that overlap another */
    VEC(const struct symbol *) overlay_symbols; /* the sized functions in those */
};

/* Whether two code sections share an address, as those in ld's OVERLAY do. */
bool has_overlay_sections(const struct binary *binary);

/* Requires the loaded symbols of the binary, and is valid until symbols are added to it. */
struct code_image create_code_image(struct arena *arena, struct binding binding);

/* Returns the range that contains any byte of `location`, or nullptr. */
const struct address_range *code_image_find_range(const struct code_image *image,
                                                  const struct location *location);

/* Whether `location` is in a code section that shares addresses with another. */
bool code_image_is_in_overlay(const struct code_image *image, const struct location *location);

/* Appends the symbol names of the functions that overlap `location`, with nullptr for code that may
 * be there and has no symbol. */
void code_image_list_functions(const struct code_image *image, const struct location *location,
                               struct arena *arena, string_vec *names);

/* The number of runtime addresses at which both images have code. */
uint64_t count_common_code_bytes(const struct code_image *a, const struct code_image *b);
