/* The state that all views share, and the interface of a view. */
#pragma once

#include "arguments.h"
#include "results.h"
#include "screen.h"
#include "search.h"

struct query_history;

struct browser {
    struct arguments *arguments; /* owns the strings of every query */
    pk_profile *profile;
    pk_query query;
    struct query_history *history; /* the earlier queries */
    struct results *results;       /* of `query`; its flat profile has no error */
    struct results *stale_results; /* of the previous query, while views may still refer to them */
    pk_row_key selection;          /* a copy of a function's key; all nullptr if there is none */
    struct search search;
    bool is_inverted, shows_assembly;
    bool needs_show; /* the view must move to the selection, or follow a changed setting */
    bool is_pending; /* the view awaits a result, so `show` is called again after a timeout */
    /* In the order of their keys, which are the HTML report's for the views that it has too. */
    enum view_id {
        VIEW_CALLERS,
        VIEW_FUNCTIONS,
        VIEW_FLAME,
        VIEW_TREE,
        VIEW_SOURCE,
        VIEW_CAPTURE,
        VIEW_COUNT
    } view;
    const char *message; /* for the last line, until the next key */
};

/* A view has one instance, whose state is private to its file. */
struct view {
    const char *title;
    const char *hints; /* its most useful keys */
    /* Moves to the browser's selection. Returns why the view is unavailable, or nullptr; the other
     * functions except `reset` are called only after nullptr. */
    const char *(*show)(struct browser *browser);
    /* Releases all state. Called before the results that it refers to are destroyed. */
    void (*reset)();
    void (*draw)(const struct browser *browser, struct area area);
    /* Returns whether the key was the view's. */
    bool (*handle_key)(struct browser *browser, int key);
    /* These two may be nullptr. `step` is as in find_next_index(); false if nothing matches. */
    bool (*find_match)(const struct browser *browser, int step);
    const pk_row_key *(*get_current_key)();
};

extern const struct view functions_view, flame_view, tree_view, callers_view, source_view,
    capture_view;

/* Ignores a `key` that is nullptr or has no function. */
void browser_select_function(struct browser *browser, const pk_row_key *key);

const pk_summary *browser_get_summary(const struct browser *browser);

/* For a view's `show`. Sets `is_pending` if `result` is nullptr. Returns why `result` is unusable,
 * or nullptr. */
const char *browser_check_result(struct browser *browser, const struct result *result);

/* As results_poll(), for the top-down or the inverted tree, as `is_inverted` says. */
const struct result *browser_poll_tree(const struct browser *browser);

/* Makes `query` the current one. If it fails, shows the error and changes nothing. */
void browser_apply_query(struct browser *browser, const pk_query *query);
void browser_undo_query(struct browser *browser);

void browser_deinit(struct browser *browser);
