/* A profile as the HTML report holds it. data/viewer/profile.js reads the block. */
#pragma once

#include "outline.h"
#include "page.h"

/* The ids of the profile that the page uses, numbered anew in the order of first use. */
struct numbering {
    uint32_t *number; /* by id; NONE if it is not used */
    uint32_t id_count;
    index_vec ids;
};

/* Set the first four, and call html_profile_init(). */
struct html_profile {
    struct page *page;
    struct names *names;
    pk_query query;
    bool no_paths;

    struct view view;    /* by function, with the query's filters */
    struct view threads; /* by thread */
    struct view plain;   /* like `view`, but never with inlined functions; only if there are arcs */
    struct view unfiltered; /* like `plain`, without stack filters; only if it has an arc filter */
    bool *focused, *excluded; /* by function, for the page to estimate those filters; or nullptr */
    bool *is_redacted; /* by function: that estimate needs its costs, but drops it; or nullptr */
    uint32_t *same;    /* by function: the one that stands for it */
    bool *hidden;      /* by function, or nullptr */

    struct arena arena; /* of what follows, which each html_profile_pack() makes anew */
    struct outline outline;
    /* Of each but the last two, the id past the profile's own stands for folded frames. */
    struct numbering locations, frames, functions;
    struct numbering files, modules; /* of strings; file 0 is "" */
};

PK_MUST_USE pk_error *html_profile_init(struct html_profile *profile);
void html_profile_deinit(struct html_profile *profile);

/* `least_share` is that of outline_build(). */
struct bytes html_profile_pack(struct html_profile *profile, const char *name, double least_share);

/* A path, or prose that may hold some, without their folders if the report is to have none. */
const char *html_path(const struct html_profile *profile, const char *path);
const char *html_prose(const struct html_profile *profile, const char *text);
