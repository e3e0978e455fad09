/* The view and the call graph as gprof's options shape them. A row is a function or, by line, a
 * stretch of one line. */
#pragma once

#include "ranking.h"
#include "view.h"
#include <profkit/gprof.h>

enum { SYMSPEC_LISTS = PK_SYMSPEC_SOURCE + 1 };

/* Flags by row; each is nullptr if no symspec was given for it. */
struct selection {
    bool *included, *excluded;
};

struct arc_spec {
    bool *from, *to;
    bool exclude;
};

struct block {
    uint64_t address;
    uint32_t row;
    int64_t count;
};

struct gprof_view {
    const pk_gprof_options *options;
    struct view view;
    struct graph graph;
    struct ranking ranking;
    struct selection selections[SYMSPEC_LISTS];
    VEC(struct arc_spec) arc_specs;
    string_vec unmatched; /* symspecs */
    bool *in_graph;       /* by node: its entry is printed */

    double per_unit;          /* values of the metric in one `unit` */
    const char *unit;         /* "seconds", or the metric's own */
    double total;             /* of the flat profile */
    double graph_total;       /* of the time that counts */
    uint32_t bin_size;        /* bytes */
    VEC(struct block) blocks; /* by line only; rising by address */
    struct groups row_blocks;
};

/* Collects the rows and arcs. The caller may then add arcs, and calls gprof_view_finish().
 * Ends with gprof_view_deinit(), whether it fails or not. */
PK_MUST_USE pk_error *gprof_view_init(struct gprof_view *gprof, struct names *names,
                                      const pk_gprof_options *options);
void gprof_view_finish(struct gprof_view *gprof);
void gprof_view_deinit(struct gprof_view *gprof);

/* Whether the symspecs keep an arc between these rows. */
bool gprof_keeps_arc(const struct gprof_view *gprof, uint32_t caller, uint32_t callee);

static inline bool selection_has(const struct selection *selection, uint32_t row)
{
    return selection->included ? selection->included[row]
                               : !selection->excluded || !selection->excluded[row];
}

static inline const struct function *row_function(const struct view *view, uint32_t row)
{
    return &view->profile->functions.at[view->rows.at[row].function];
}

/* And not a later line of one. */
static inline bool row_is_entry(const struct view *view, uint32_t row)
{
    return !view->rows.at[row].address;
}

/* The rows in the order of the flat profile. */
index_vec gprof_flat_order(const struct gprof_view *gprof, struct arena *arena);
