/* The lines that reports show around a line of a sampled function, and that a store embeds. The
 * excerpt depends only on that line, so the excerpts of several runs are the union of each run's.
 */
#pragma once

#include "listing.h"

/* Inclusive line numbers. Zero-initialized, it is empty. */
struct line_range {
    uint32_t first, last;
};

static inline void line_range_extend(struct line_range *range, uint32_t line)
{
    *range =
        (struct line_range){range->first ? MIN(range->first, line) : line, MAX(range->last, line)};
}

static inline bool line_range_contains(struct line_range range, uint32_t line)
{
    return line && line >= range.first && line <= range.last;
}

/* `line` with its context, which ends where another function may start or end. With `is_entry`,
 * `line` is the first of a function, and the excerpt extends to its end. The result is empty if
 * `file` lacks `line`. */
struct line_range source_find_excerpt(const struct source_file *file, uint32_t line, bool is_entry);

/* For a function whose first line the capture lacks: `range`, which spans its sampled lines, unless
 * a function ends within it or `file` lacks one of its lines; the result is then empty. */
struct line_range source_check_body_range(const struct source_file *file, struct line_range range);

/* A capture can name any file as a source, so only these go into an output that is passed on. */
bool path_has_source_extension(const char *path);
