/* What a reader must know before the figures: what was measured, and what is missing or doubtful.
 */
#pragma once

#include "table.h"
#include "view.h"

struct note {
    enum severity severity;
    const char *text;
};

typedef VEC(struct note) note_vec;

/* The profile's diagnostics, each after the run that it concerns. */
note_vec profile_notes(const struct profile *profile, struct arena *arena);

struct heading {
    const char *subject; /* "demo" */
    const char *amount;  /* "1.88 s of CPU time in 188 samples at 100 Hz" */
    const char *empty;   /* why the view has no cost; nullptr if it has some */
    note_vec notes;      /* with one on unresolved code if there is much of it */
};

struct heading heading_build(const struct view *view, struct arena *arena);

/* Passes on the warnings among the notes, and the heading's remarks if the page has no heading. */
void page_notes(struct page *page, const note_vec *notes);

/* Gives the listener the warnings of a report header, for a command that has none. */
void warn_of_diagnostics(struct names *names, const pk_listener *listener);

/* Starts a report, and leaves its first paragraph open. */
void page_heading(struct page *page, const struct view *view, const char *title);

/* The prefix of a total: "~" if it includes an estimate, ">=" if it is a lower bound. */
const char *get_total_mark(const struct view *view);
const char *get_per_call_mark(const struct view *view);

/* The prefix of a self cost or call count: "~" if the view's filters are estimated. */
static inline const char *get_self_mark(const struct view *view)
{
    return view->estimated_classes ? "~" : "";
}

/* A machine-readable table has the last column `estimated` if the view's filters are. */
static inline const char *get_estimated_column(const struct view *view)
{
    return view->estimated_classes ? "estimated" : "";
}

static inline void table_add_estimated_cell(struct table *table, const struct view *view)
{
    if (view->estimated_classes)
        table_text(table, "yes");
}

/* The unit of the view's metric. */
static inline const char *view_unit(const struct view *view)
{
    return profile_get_text(view->profile, view_metric(view)->unit);
}

/* Appends notes that name the runs because of which totals are estimates or lower bounds. */
void add_mixed_run_notes(const struct view *view, struct arena *arena, note_vec *notes);
