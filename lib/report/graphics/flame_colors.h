/* The colors of a flame graph's frames, and their legend. */
#pragma once

#include "profile_comparison.h"
#include "sorted_tree.h"

struct legend_entry {
    uint32_t color;
    const char *text;
};

struct flame_colors {
    uint32_t *of_row;          /* by row of the view */
    const char **descriptions; /* by row: what its color means, or nullptr */
    VEC(struct legend_entry) legend;
};

/* The modules with the most frame area in `nodes` get a hue each, and the others share one. */
struct flame_colors color_by_module(const struct view *view, const sorted_node_vec *nodes,
                                    struct arena *arena);

/* `view` is the new side of `comparison`, which compares self costs. */
struct flame_colors color_by_change(const struct view *view, const struct comparison *comparison,
                                    struct arena *arena);
