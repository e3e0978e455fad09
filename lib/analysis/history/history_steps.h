/* The rows of a history report: its steps, and the result of a gate on its newest point. */
#pragma once

#include "change_points.h"

struct history_step {
    struct change_point change;
    /* Of a comparison that the gate made. Any other step has GATE_PASSED. */
    enum gate_status gate_status;
    /* The costliest functions scale alike, as when the machine's speed changes. */
    bool is_shared;
};

typedef VEC(struct history_step) history_step_vec;

struct history_steps {
    /* By point, and then by descending size; a point's total is its last. A comparison of the
     * newest point that does not pass the gate is a row too, and replaces that item's step. A
     * shared step is a row of the total only. */
    history_step_vec rows;
    bool has_gate;
    double gate_percent;
    enum gate_status gate_status;
    struct history_step decisive; /* the cause of a `gate_status` other than GATE_PASSED */
    struct change_point newest_total;
};

/* `history` has at least 2 points, and its items are in descending order of cost. `gate_percent` is
 * negative if there is no gate. */
struct history_steps find_history_steps(const struct cost_history *history, double gate_percent,
                                        unsigned jobs, struct arena *arena);

/* The indexes of the `limit` most important rows, in descending order of importance: those of the
 * gate, then those that are not shared, and then the largest. */
index_vec rank_history_steps(const struct history_steps *steps, size_t limit, struct arena *arena);
