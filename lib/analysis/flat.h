/* The flat profile of a view. */
#pragma once

#include "graph.h"
#include "name_filter.h"
#include "view.h"

struct flat_row {
    uint32_t row; /* of the view */
    double self;
    double total;            /* NaN if the capture cannot give it */
    double samples;          /* behind `self`; NaN for an exact metric */
    int64_t calls;           /* into it from other rows; -1 if calls were not counted */
    int64_t recursive_calls; /* from itself */
    struct counted_cost counted;
    const struct cost_pair *operand_costs; /* by operand of `metrics`; nullptr if that is single */
};

struct flat {
    VEC(struct flat_row) rows; /* those with a cost or calls, costliest first */
    bool has_totals, has_calls;
    double sample_count;        /* behind the view; NaN for an exact metric */
    struct metric_list metrics; /* only from flat_init() */
};

/* Initializes `view`, and builds its flat profile in the view's arena. The metric of `query` may be
 * a list. The view and the rows' own fields then have its first metric, and the rows that have a
 * cost only in a later metric come last. */
PK_MUST_USE pk_error *flat_init(struct flat *flat, struct view *view, struct names *names,
                                const pk_query *query);

/* `query` is the view's. */
PK_MUST_USE pk_error *flat_build(struct flat *flat, struct arena *arena, const struct view *view,
                                 const pk_query *query);

/* By row: the `self` and `total` of flat_build(), for a view whose runs have one class.
 * `by_function` has the same runs, by function and without inlined functions; it is read only if
 * `view` has other rows and its totals come from arcs. */
struct flat_row *flat_compute_rows(const struct view *view, const struct view *by_function,
                                   const struct module_selection *modules, struct arena *arena);

/* Half the width of a 95% interval, as a share of the whole, for `part` of `count` samples. */
double sampling_error(double part, double count);
