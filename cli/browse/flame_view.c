/* The flame graph, with its root at the top: a line per depth, and a column per equal cost. */
#include "cells.h"
#include "names.h"
#include "tree_index.h"
#include <math.h>
#include <stdlib.h>

/* An entry that is at least a column wide. */
struct frame {
    size_t entry;
    int x, width;
};

static struct {
    struct tree_index index;
    size_t root, current; /* entries; `root` has the full width */
    double *starts;       /* by entry: its left edge, in fractional columns */
    struct frame *frames; /* in preorder, starting with the ancestors of `root` */
    size_t frame_count;
    int first_depth, page_size;
} state;

static const pk_row_key *get_current_key()
{
    return state.index.entries[state.current].node->key;
}

static int get_depth(size_t entry)
{
    return state.index.entries[entry].depth;
}

static double get_weight(size_t entry)
{
    return fabs(state.index.entries[entry].node->total);
}

static void layout_frames()
{
    const struct tree_entry *entries = state.index.entries;
    state.frame_count = (size_t)get_depth(state.root) + 1;
    for (size_t at = state.root; at != PK_NO_INDEX; at = entries[at].parent)
        state.frames[get_depth(at)] = (struct frame){at, 0, COLS};
    const double scale = get_weight(state.root) > 0 ? COLS / get_weight(state.root) : 0;
    state.starts[state.root] = 0;
    /* From here on, an entry's `starts` advances past each of its children in turn. */
    for (size_t at = state.root + 1; at < entries[state.root].end;) {
        const double start = state.starts[at] = state.starts[entries[at].parent];
        const double end = state.starts[entries[at].parent] += get_weight(at) * scale;
        const int x = (int)lround(fmin(start, COLS)), width = (int)lround(fmin(end, COLS)) - x;
        if (width > 0)
            state.frames[state.frame_count++] = (struct frame){at, x, width};
        at = width > 0 ? at + 1 : entries[at].end;
    }
}

static size_t find_frame(size_t entry)
{
    for (size_t i = 0; i < state.frame_count; i++)
        if (state.frames[i].entry == entry)
            return i;
    return PK_NO_INDEX;
}

/* Moves to `entry`. If it has no frame, zooms to an ancestor under which it has a legible one. */
static void reveal_entry(size_t entry)
{
    enum { LEGIBLE_WIDTH = 8 };
    state.current = entry;
    layout_frames();
    if (find_frame(entry) != PK_NO_INDEX)
        return;
    state.root = entry;
    for (size_t at = entry;
         at != PK_NO_INDEX && get_weight(entry) * COLS >= LEGIBLE_WIDTH * get_weight(at);
         at = state.index.entries[at].parent)
        state.root = at;
    layout_frames();
    if (find_frame(entry) == PK_NO_INDEX) { /* negative costs cancel in an ancestor's total */
        state.root = entry;
        layout_frames();
    }
}

static void reset()
{
    tree_index_deinit(&state.index);
    free(state.starts);
    free(state.frames);
    // NOLINTNEXTLINE(readability-redundant-parentheses): typeof requires the parentheses.
    state = (typeof(state)){};
}

static const char *show(struct browser *browser)
{
    const struct result *result = browser_poll_tree(browser);
    const char *reason = browser_check_result(browser, result);
    if (reason)
        return reason;
    if (state.index.tree != result->tree) {
        reset();
        tree_index_init(&state.index, result->tree);
        state.starts = require_memory(calloc(state.index.count, sizeof *state.starts));
        state.frames = require_memory(calloc(state.index.count, sizeof *state.frames));
    }
    layout_frames();
    if (browser->selection.symbol && !pk_is_same_function(get_current_key(), &browser->selection)) {
        const size_t entry = tree_index_find_function(&state.index, &browser->selection);
        if (find_frame(entry) != PK_NO_INDEX)
            state.current = entry;
    }
    return nullptr;
}

static enum style get_frame_style(const struct browser *browser, size_t entry)
{
    const pk_row_key *key = state.index.entries[entry].node->key;
    if (entry == state.current)
        return STYLE_CURSOR;
    if (search_matches_key(&browser->search, key))
        return STYLE_FRAME_MATCH;
    if (!key || entry < state.root)
        return STYLE_DIM;
    unsigned hash = 0;
    for (const char *at = key->module; *at; at++)
        hash = hash * 31 + (unsigned char)*at;
    return STYLE_FRAME + hash % FRAME_STYLE_COUNT;
}

static void draw_frame(const struct browser *browser, const struct frame *frame, int y)
{
    enum { LABEL_WIDTH_MIN = 2 };
    const enum style style = get_frame_style(browser, frame->entry);
    draw_blank(y, frame->x, frame->width, style);
    draw_text(y, frame->x, 1, style, select_symbol("▏", "|"));
    struct fitted_name name = {get_tree_node_label(state.index.entries[frame->entry].node),
                               frame->width - 1};
    if (name.width < LABEL_WIDTH_MIN)
        return;
    fit_names(&name, 1);
    draw_text(y, frame->x + 1, name.width, style, name.text ? name.text : name.name);
    free(name.text);
}

static void draw(const struct browser *browser, struct area area)
{
    reveal_entry(state.current); /* the width may have changed */
    const int depth = get_depth(state.current);
    state.page_size = MAX(area.height - 1, 1);
    const int margin = state.page_size / 4;
    state.first_depth =
        MAX(MIN(state.first_depth, depth - margin), MAX(depth + margin + 1 - state.page_size, 0));
    bool has_deeper_frames = false;
    for (size_t i = 0; i < state.frame_count; i++) {
        const int row = get_depth(state.frames[i].entry) - state.first_depth;
        has_deeper_frames |= row >= state.page_size;
        if (row >= 0 && row < state.page_size)
            draw_frame(browser, &state.frames[i], area.top + 1 + row);
    }
    const pk_tree_node *node = state.index.entries[state.current].node;
    draw_formatted(area.top, 0, STYLE_TITLE, "total %s  self %s  depth %d  %s%s",
                   node->total != 0 ? format_share(state.index.summary, node->total).text : "0",
                   node->self != 0 ? format_share(state.index.summary, node->self).text : "0",
                   depth, describe_tree(browser, &state.index),
                   has_deeper_frames ? "  (scrolls)" : "");
}

/* Moves to the nearest frame of the same depth in the direction of `step`. */
static void move_sideways(int step)
{
    for (size_t i = find_frame(state.current) + (size_t)step; i < state.frame_count;
         i += (size_t)step)
        if (get_depth(state.frames[i].entry) == get_depth(state.current)) {
            state.current = state.frames[i].entry;
            return;
        }
}

static void move_to_parent(int level_count)
{
    for (; level_count && state.current; level_count--)
        state.current = state.index.entries[state.current].parent;
}

static void move_to_child(int level_count)
{
    for (size_t i = find_frame(state.current) + 1; level_count-- && i < state.frame_count; i++) {
        if (state.index.entries[state.frames[i].entry].parent != state.current)
            return;
        state.current = state.frames[i].entry;
    }
}

static bool handle_key(struct browser *, int key)
{
    reveal_entry(state.current);
    if (key == FUNCTION_KEY(KEY_LEFT) || key == FUNCTION_KEY(KEY_RIGHT))
        move_sideways(key == FUNCTION_KEY(KEY_LEFT) ? -1 : 1);
    else if (key == FUNCTION_KEY(KEY_UP) || key == FUNCTION_KEY(KEY_PPAGE))
        move_to_parent(key == FUNCTION_KEY(KEY_UP) ? 1 : state.page_size);
    else if (key == FUNCTION_KEY(KEY_DOWN) || key == FUNCTION_KEY(KEY_NPAGE))
        move_to_child(key == FUNCTION_KEY(KEY_DOWN) ? 1 : state.page_size);
    else if (key == FUNCTION_KEY(KEY_END) || key == 'e')
        move_to_child(INT32_MAX);
    else if (key == FUNCTION_KEY(KEY_HOME))
        state.current = state.root = 0;
    else if (key == INPUT_ENTER)
        state.root = state.current;
    else if (key == INPUT_ESCAPE && state.root) {
        /* Passes the ancestors that would give the same picture. */
        const double weight = get_weight(state.root);
        do
            state.root = state.index.entries[state.root].parent;
        while (state.root && get_weight(state.root) < 1.05 * weight);
        layout_frames();
        if (find_frame(state.current) == PK_NO_INDEX)
            state.current = state.root;
    } else
        return false;
    return true;
}

static bool find_match(const struct browser *browser, int step)
{
    const size_t entry = tree_index_find_match(&state.index, &browser->search, state.current, step);
    if (entry == PK_NO_INDEX)
        return false;
    state.root = 0;
    reveal_entry(entry);
    return true;
}

const struct view flame_view = {.title = "Flame",
                                .hints = "Enter zoom  Esc zoom out  v invert",
                                .show = show,
                                .reset = reset,
                                .draw = draw,
                                .handle_key = handle_key,
                                .find_match = find_match,
                                .get_current_key = get_current_key};
