/* What a view keeps of a profile, for all metrics at once, in the order in which it packs smallest
 * and adds up fastest: the stacks as one tree in preorder, and the samples by their place in it. */
#pragma once

#include "view.h"

/* A location under its callers; NONE for one that stands for frames that were folded away. */
struct outline_node {
    uint32_t parent, location;
};

struct outline_sample {
    uint32_t node, thread;
};

struct outline {
    VEC(struct outline_node) nodes;
    VEC(struct outline_sample) samples; /* rising by node */
    double **values;                    /* by metric, then by sample */
    /* By metric and class, for mixed runs: the part of `values` from a class that has arcs. */
    double *(*class_values)[RUN_CLASS_COUNT];
    uint32_t *place_of_sample; /* by sample of the profile; NONE if it is not kept */
    uint32_t *node_of_arc;     /* its site, as a root; NONE if that is unknown */
    double folded;             /* the cost of the samples that lost callers */
};

/* Stack filters are not applied to runs with arcs, since their estimate depends on every sample.
 * `threads` is a view by thread. A sample in a subtree of less than `least_share` of the whole
 * keeps its own location, and loses the callers that are within that subtree. */
void outline_build(struct outline *outline, struct arena *arena, const struct view *view,
                   const struct view *threads, double least_share);

/* For `count` records that each hold the index of their parent, which is lower or NONE: their
 * places in preorder. Only those with `used` set get one, and so do their ancestors. */
uint32_t *preorder_places(struct arena *arena, const uint32_t *parent, size_t stride,
                          uint32_t count, const bool *used, uint32_t *place_count);
