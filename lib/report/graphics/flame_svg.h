/* The layout and the SVG document of a flame graph. */
#pragma once

#include "flame_colors.h"
#include "page.h"

struct flame_graph {
    const struct view *view;
    sorted_node_vec nodes;
    bool inverted; /* the root is at the top */
    bool is_estimated;
    const char *total_mark;
    const char *title;
    string_vec notes; /* the paragraphs below the title */
    struct flame_colors colors;
};

void write_flame_svg(struct page *page, const struct flame_graph *graph);
