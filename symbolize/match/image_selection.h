/* Selection of the images of a module with MODULE_IS_ADDRESS_SPACE. */
#pragma once

#include "binary_selection.h"

typedef VEC(struct binary *) binary_vec;

struct image_selection {
    /* The main image first. If no image matches, one selection that has only the rejections. */
    VEC(struct binary_selection) images;
    binary_vec absolute_symbol_sources;
};

/* The arguments are those of select_binary(). */
struct image_selection select_images(struct arena *arena, struct binary_index *index,
                                     const struct match_constraints *constraints,
                                     bool allow_mismatch);
