/* Filling a report's listing from what a store embeds, and otherwise from files and binaries. */
#pragma once

#include "profile_handle.h"
#include "sampled_lines.h"
#include "sort.h"

struct listing_loader {
    pk_profile *handle;
    const struct symbolized_profile *symbolized;
    struct code_listing *listing;
    struct source_search search;

    /* Only if the profile has embedded items. */
    struct arena arena;
    string_table names;
    struct groups items_by_name;
    bool has_invalid_items;
    struct line_collector collector;
    struct groups lines_by_file;
};

void listing_loader_init(struct listing_loader *loader, pk_profile *handle,
                         const struct snapshot *snapshot, struct code_listing *listing);
void listing_loader_deinit(struct listing_loader *loader);
#define LISTING_LOADER(name, handle, snapshot, listing) \
    CLEANUP(listing_loader_deinit) struct listing_loader name = {}; \
    listing_loader_init(&(name), handle, snapshot, listing)

/* As listing_add_source(). */
void listing_loader_add_source(struct listing_loader *loader, string_id path, uint32_t function);

/* As listing_add_code(). Takes the handle's lock. */
PK_MUST_USE pk_error *listing_loader_add_code(struct listing_loader *loader, index_vec functions);
