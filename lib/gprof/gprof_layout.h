/* gprof's tables, laid out as gprof lays them out: programs parse these. */
#pragma once

#include "gprof_view.h"
#include "listing.h"
#include "page.h"

/* Zero-initialize all but the first two. */
struct gprof_page {
    struct page *page;
    const struct gprof_view *gprof;
    bool started;        /* a section has been written */
    struct bytes *names; /* by row, escaped, once needed */
};

/* Parts the sections with a form feed. */
void gprof_begin_section(struct gprof_page *layout);

void gprof_write_flat(struct gprof_page *layout);
void gprof_write_graph(struct gprof_page *layout);
void gprof_write_index(struct gprof_page *layout);
void gprof_write_counts(struct gprof_page *layout);

/* The files that annotated source shows, in gprof's order. `listed` are the locations of
 * list_all_code(). Each key is a file, and its value a function in it. */
number_map gprof_source_files(const struct gprof_view *gprof, const index_vec *listed,
                              struct arena *arena);
PK_MUST_USE pk_error *gprof_write_source(struct gprof_page *layout,
                                         const struct code_listing *listing);

void gprof_write_function_order(struct gprof_page *layout);

/* `map` is what "nm --print-file-name" prints of the object files. */
void gprof_write_file_order(struct gprof_page *layout, struct bytes map);
