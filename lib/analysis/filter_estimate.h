/* Stack filters on runs that have arcs in place of stacks: the input and the result of the
 * estimate. arc_filter.h computes it. */
#pragma once

#include "arena.h"
#include <math.h>

enum filter_marks {
    MARK_FOCUSED = 1 << 0,
    MARK_EXCLUDED = 1 << 1,
    MARK_HIDDEN = 1 << 2,
    MARK_OUTSIDE_MODULES = 1 << 3,
};

/* What the filters say of one location. */
struct location_marks {
    uint32_t function;      /* that contains it */
    uint8_t function_marks; /* of that function */
    uint8_t marks; /* of any frame of its inline chain that has a row; MARK_HIDDEN if all are */
};

struct arc_filter {
    VEC(struct location_marks) locations;
    bool has_focus, has_exclude, has_hide;
};

/* The part of a recorded arc that the filters keep, or a path of arcs through hidden functions. */
struct estimated_arc {
    uint32_t site, callee; /* locations; `site` may be NONE */
    double calls;          /* an integer in a finished estimate */
    double cost;
    bool
        is_inner; /* within a recorded cycle, so that `cost` is no addition to its caller's total */
};

typedef VEC(struct estimated_arc) estimated_arc_vec;

/* The total of a function in a cycle, which is not the sum of its arcs. */
struct cycle_member_total {
    uint32_t location; /* any of the function's */
    double total;
};

/* For one metric and one class of runs. */
struct filter_estimate {
    double *kept_shares;    /* by stack: the share of its cost that passes the filters */
    double *moved_shares;   /* by stack: the share of that which is charged to callers */
    double *received_costs; /* by stack: the cost of the hidden functions that it calls */
    estimated_arc_vec arcs;
    VEC(struct cycle_member_total) member_totals;
};

/* Rounds to 1,024ths, which add up exactly, and so to the same sum in any order. */
static inline double quantize_cost(double cost)
{
    return round(cost * 1024) / 1024;
}
