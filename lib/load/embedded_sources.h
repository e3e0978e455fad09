/* Reading the source files of sampled lines, and deciding for each build which may be embedded. */
#pragma once

#include "sampled_lines.h"
#include "symbolized_profile.h"
#include <profkit/profile.h>

enum source_rejection {
    REJECTION_NONE,
    REJECTION_MISSING,
    REJECTION_EXTENSION,
    REJECTION_CHANGED,
    REJECTION_NEWER,
    REJECTION_NO_BINARY,
    REJECTION_CONFLICT,
    REJECTION_COUNT,
};

struct embeddable_source {
    string_id build, path; /* the key */
    uint32_t function;     /* one that has a line in it */
    uint32_t last_line;    /* of the sampled lines */
    enum source_rejection rejection;
    bool has_conflict; /* set by the caller: a run already has another text of it */
    struct source_file file;
    struct embedded_item item; /* without `first_line` and `content` */
};

/* Zero-initialize it. */
struct embeddable_sources {
    struct arena arena;
    TABLE(struct embeddable_source) files;
};

/* Reads the files of `collector->lines`. Fails if one is truncated while it is read. */
PK_MUST_USE pk_error *embeddable_sources_init(struct embeddable_sources *sources,
                                              const struct symbolized_profile *symbolized,
                                              string_vec directories,
                                              const struct line_collector *collector);
void embeddable_sources_deinit(struct embeddable_sources *sources);

/* Returns an index into `files`, or NONE if the file is unknown or was rejected. */
uint32_t find_embeddable_source(const struct embeddable_sources *sources, string_id build,
                                string_id path);

/* Gives one warning for each reason. */
void warn_of_rejected_sources(const struct embeddable_sources *sources,
                              const pk_listener *listener);
