/* A view of a symbolized profile: one metric, the samples that the filters keep, and the rows that
 * they are charged to. Every other analysis starts from one. */
#pragma once

#include "metric_selection.h"
#include "view_data.h"

/* By function: the one whose row it shares. A function that a capture names is the binary's global
 * of that name, if each has only one. */
uint32_t *unify_functions(struct arena *arena, const struct profile *profile);

/* Ends with view_deinit(), whether it fails or not. */
PK_MUST_USE pk_error *view_init(struct view *view, struct names *names, const pk_query *query);
void view_deinit(struct view *view);
#define VIEW(name) CLEANUP(view_deinit) struct view name = {}

/* A view whose rows the caller chooses: one for each location. It has no filters. */
void view_init_with_keys(struct view *view, struct names *names, uint32_t metric,
                         struct row_key (*key_of)(const void *context, uint32_t location),
                         const void *context);

/* Completes a view whose `profile` and `names` are set: location `i` and row `i` are
 * `functions[i]`. Its metric is the profile's first. */
void view_init_by_function_list(struct view *view, const uint32_t *functions, uint32_t count);

/* Makes it a view of another metric, with the same rows and filters. */
void view_set_metric(struct view *view, uint32_t metric);

/* Views of disjoint sets of runs, none of which has TOTALS_MIXED. They borrow the rows and filters
 * of the view that was split. Zero-initialize it. */
struct view_parts {
    uint32_t count;
    struct view at[RUN_CLASS_COUNT];
};

/* Creates a part for each class of runs. */
void view_split_by_class(const struct view *view, struct view_parts *parts);
void view_parts_deinit(struct view_parts *parts);
#define VIEW_PARTS(name) CLEANUP(view_parts_deinit) struct view_parts name = {}
