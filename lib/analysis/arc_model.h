/* The arcs of one class of runs, on which stack filters are estimated. A function's cost is taken
 * to be divided among its callers as its total is, whatever it was spent on. A unit is a cycle, or
 * a function that is in none. data/viewer/arc_filter.js has the same model. */
#pragma once

#include "graph.h"

/* Shares that are closer than this to 0 or 1 are rounding errors. */
static constexpr double SHARE_EPSILON = 1e-9;

struct arc_model {
    struct arena arena;
    const struct profile *profile;
    const struct location_marks *locations;
    uint32_t location_count, row_count, unit_count; /* a row is a function */
    const uint32_t *row_of_location;
    uint32_t *location_of_row;
    uint32_t *unit_of_row; /* callees have lower units than their callers */
    struct groups members; /* rows, by unit */
    double *self;          /* by stack */
    double *member_totals; /* by row; 0 outside cycles */
    estimated_arc_vec arcs;
};

/* Fills `model` with the costs before stack filters. The runs of `view` have one class; of its own
 * state only the metric, the totals and the context filter are read. */
void arc_model_init(struct arc_model *model, const struct view *view);
void arc_model_deinit(struct arc_model *model);
#define ARC_MODEL(name) CLEANUP(arc_model_deinit) struct arc_model name = {}

/* By location: a root stack that has it, or NONE. */
uint32_t *index_root_stacks(const struct profile *profile, uint32_t location_count,
                            struct arena *arena);

/* How the costs of a model are divided. */
struct arc_shares {
    double *row_costs;  /* by row: its self cost, and that of its arcs out of its unit */
    double *unit_costs; /* by unit: the sum over its rows */
    double
        *arc_shares; /* by arc: the share of its callee's unit; 0 if it is inner or has no site */
    double *root_shares;    /* by unit: what no arc from a known caller accounts for */
    struct groups incoming; /* arcs, by the unit of their callee */
    struct groups outgoing; /* arcs, by the row of their site */
    struct groups stacks;   /* by row */
};

struct arc_shares arc_model_compute_shares(const struct arc_model *model, struct arena *arena);

static inline uint32_t arc_model_get_unit(const struct arc_model *model, uint32_t location)
{
    return model->unit_of_row[model->row_of_location[location]];
}

static inline uint8_t arc_model_get_row_marks(const struct arc_model *model, uint32_t row)
{
    return model->locations[model->location_of_row[row]].function_marks;
}

static inline uint8_t arc_model_get_stack_marks(const struct arc_model *model, uint32_t stack)
{
    return model->locations[model->profile->stacks.at[stack].location].marks;
}

static inline double snap_share(double share)
{
    return share < SHARE_EPSILON ? 0 : share > 1 - SHARE_EPSILON ? 1 : share;
}

/* Declares `id`, and runs the loop's body for each member of group `group` of `groups`. */
#define GROUP_EACH(id, groups, group) \
    for (uint32_t id##_at_ = (groups).start[group], id; \
         id##_at_ < (groups).start[(group) + 1] && (id = (groups).members[id##_at_], true); \
         id##_at_++)
