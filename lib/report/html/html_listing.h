/* The HTML report's source text and instructions. data/viewer/listings.js reads the blocks. */
#pragma once

#include "flat.h"
#include "html_profile.h"
#include "source_excerpt.h"

/* The arguments of source_find_excerpt() for a line of a function. */
struct source_span {
    uint32_t function;
    string_id file;
    uint32_t line, is_entry;
    /* Not part of the key. */
    uint32_t rank;          /* of the costliest function that the code was compiled into */
    struct line_range body; /* for source_check_body_range(), if `line` is 0 */
};

/* What is worth embedding. */
struct html_listing {
    const struct html_profile *profile;
    struct code_listing found; /* which the caller fills, for the spans and the hot functions */
    uint32_t function_count;
    index_vec hot; /* the functions whose instructions are wanted, costliest first */
    TABLE(struct source_span) spans;
};

/* The profile has been packed, and `flat` is of its view. */
void html_listing_init(struct html_listing *listing, const struct html_profile *profile,
                       const struct flat *flat);
void html_listing_deinit(struct html_listing *listing);

/* Each packs what belongs to the `limit` costliest functions, and counts the files or
 * functions that it found something for. */
struct bytes html_source_pack(struct html_listing *listing, uint32_t limit, size_t *count);
struct bytes html_assembly_pack(struct html_listing *listing, uint32_t limit, size_t *count);
