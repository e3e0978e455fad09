/* What the rows of a view are called. */
#pragma once

#include "table.h"
#include "view.h"

struct labels {
    const struct view *view;
    struct arena *arena;
    number_map namesakes; /* from a name to its function, or to SEVERAL */
    bool several_modules;
};

/* For these rows, which will be shown together. Demangles their names on the page's threads. */
void labels_init(struct labels *labels, struct page *page, const struct view *view,
                 const uint32_t *rows, uint32_t count);

/* The same without a page. */
void labels_init_in_arena(struct labels *labels, struct arena *arena, unsigned jobs,
                          const struct view *view, const uint32_t *rows, uint32_t count);

/* For people: "helper (demo.c)" where another `helper` is shown, "render (demo.c:44)" by line. */
const char *labels_row(struct labels *labels, uint32_t row);

/* The parts of a row, for programs. Text that it lacks is "", and a line 0. */
struct row_parts {
    const char *function, *module, *file;
    uint32_t line;
};

struct row_parts row_parts(const struct view *view, uint32_t row);

/* Adds the cells function, module, file and line. */
void table_row_parts(struct table *table, const struct view *view, uint32_t row);

/* By row of the view: the label of each of the `count` rows given to labels_init(), followed by its
 * module where two modules have that label. For output that has no module column. */
const char **labels_list_unique(struct labels *labels, const uint32_t *rows, uint32_t count);
