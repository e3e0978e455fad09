#include "event_loop.h"

#include "dialogs.h"
#include "header.h"
#include "key_help.h"
#include "names.h"
#include "progress_line.h"
#include "query_keys.h"
#include <stdlib.h>
#include <string.h>

enum { FOOTER_HEIGHT = 2, COLUMN_COUNT_MIN = 30, LINE_COUNT_MIN = 9 };

static const struct view *const views[VIEW_COUNT] = {
    [VIEW_FUNCTIONS] = &functions_view, [VIEW_FLAME] = &flame_view,
    [VIEW_TREE] = &tree_view,           [VIEW_CALLERS] = &callers_view,
    [VIEW_SOURCE] = &source_view,       [VIEW_CAPTURE] = &capture_view};

static const char *unavailable_reason; /* of the current view */
static enum view_id return_view;       /* where Esc leads from the source */

static const pk_row_key *get_current_key(const struct browser *browser)
{
    const struct view *view = views[browser->view];
    return !unavailable_reason && view->get_current_key ? view->get_current_key() : nullptr;
}

static void draw_footer(const struct browser *browser)
{
    const pk_row_key *key = get_current_key(browser);
    if (key) {
        const int module_width = MIN(measure_text(key->module), COLS / 4);
        struct fitted_name name = {key->label, COLS - module_width - 2};
        fit_names(&name, 1);
        draw_text(LINES - 2, 0, name.width, STYLE_TITLE, name.text ? name.text : name.name);
        draw_text(LINES - 2, COLS - module_width, module_width, STYLE_DIM, key->module);
        free(name.text);
    }
    if (browser->message)
        draw_text(LINES - 1, 0, COLS, STYLE_WARNING, browser->message);
    else if (*browser->search.text)
        draw_formatted(LINES - 1, 0, STYLE_PLAIN, "search: %s  (n next  N previous  Esc clear)",
                       browser->search.text);
    else
        draw_formatted(LINES - 1, 0, STYLE_DIM, "? help  q quit  / search  f focus  %s",
                       views[browser->view]->hints);
}

static void draw_screen(const struct browser *browser)
{
    erase();
    if (COLS < COLUMN_COUNT_MIN || LINES < LINE_COUNT_MIN) {
        draw_formatted(0, 0, STYLE_PLAIN, "Needs %dx%d", COLUMN_COUNT_MIN, LINE_COUNT_MIN);
        return;
    }
    const int top = draw_header(browser, views);
    const struct area area = {top, LINES - top - FOOTER_HEIGHT};
    if (unavailable_reason)
        page_print(&(struct page){area}, 0, STYLE_PLAIN, "\n%s", unavailable_reason);
    else
        views[browser->view]->draw(browser, area);
    draw_footer(browser);
}

static void redraw_for_prompt(void *browser, const char *)
{
    draw_screen(browser);
}

static void find_match(struct browser *browser, int step)
{
    const struct view *view = views[browser->view];
    if (unavailable_reason || !view->find_match)
        return;
    if (view->find_match(browser, step))
        browser_select_function(browser, get_current_key(browser));
    else if (*browser->search.text)
        browser->message = "Nothing matches the search";
}

static void update_search(void *context, const char *text)
{
    struct browser *browser = context;
    if (strcmp(text, browser->search.text) != 0) {
        browser->message = nullptr;
        search_set_text(&browser->search, text);
        find_match(browser, 0);
    }
    draw_screen(browser);
}

static void clear_search(struct browser *browser)
{
    search_set_text(&browser->search, "");
    browser->message = nullptr;
    browser->needs_show = browser->view == VIEW_FUNCTIONS;
}

static void print_whole_name(const void *context, struct page *page)
{
    const pk_row_key *key = context;
    const char *const fields[][2] = {
        {"name", key->label}, {"symbol", key->symbol}, {"module", key->module}};
    for (size_t i = 0; i < COUNT(fields); i++)
        if (*fields[i][1]) {
            page_print(page, 0, STYLE_TITLE, "%s", fields[i][0]);
            page_print(page, 0, STYLE_PLAIN, "%s", fields[i][1]);
        }
}

static void handle_shared_key(struct browser *browser, int key)
{
    enum { CONTROL_L = 'L' - '@' };
    const enum view_id view = browser->view;
    if (key >= '1' && key < '1' + VIEW_COUNT) {
        browser->view = (enum view_id)(key - '1');
    } else if (key == INPUT_TAB || key == FUNCTION_KEY(KEY_BTAB)) {
        browser->view = (view + (key == INPUT_TAB ? 1 : VIEW_COUNT - 1)) % VIEW_COUNT;
    } else if (key == INPUT_ESCAPE) {
        browser->view = view == VIEW_SOURCE ? return_view : VIEW_FUNCTIONS;
    } else if (key == 's' || key == 'a') {
        browser->shows_assembly = key == 'a' && !(view == VIEW_SOURCE && browser->shows_assembly);
        browser->view = VIEW_SOURCE;
        browser->needs_show = true;
    } else if (key == 'v') {
        browser->is_inverted = !browser->is_inverted;
        browser->view = view == VIEW_FLAME ? VIEW_FLAME : VIEW_TREE;
        browser->needs_show = true;
    } else if (key == '/') {
        char text[INPUT_SIZE] = "";
        if (!run_prompt("search: ", text, update_search, browser))
            clear_search(browser);
    } else if ((key == 'n' || key == 'N') && *browser->search.text) {
        find_match(browser, key == 'n' ? 1 : -1);
    } else if (key == 'w' && get_current_key(browser)) {
        run_pager(print_whole_name, get_current_key(browser));
    } else if (key == '?') {
        show_key_help();
    } else if (key == CONTROL_L) {
        clearok(curscr, true);
    } else {
        handle_query_key(browser, key, get_current_key(browser), redraw_for_prompt);
    }
}

static void reset_views()
{
    for (int id = 0; id < VIEW_COUNT; id++)
        views[id]->reset();
}

static void handle_key(struct browser *browser, int key)
{
    const enum view_id view = browser->view;
    key = key == 'j' ? FUNCTION_KEY(KEY_DOWN) : key == 'k' ? FUNCTION_KEY(KEY_UP) : key;
    browser->message = nullptr;
    if (key == INPUT_ESCAPE && *browser->search.text)
        clear_search(browser);
    else if (unavailable_reason || !views[view]->handle_key(browser, key))
        handle_shared_key(browser, key);
    else if (!browser->needs_show && views[view]->get_current_key)
        browser_select_function(browser, views[view]->get_current_key());

    if (browser->view == VIEW_SOURCE && view != VIEW_SOURCE)
        return_view = view;
    if (browser->stale_results)
        reset_views();
    browser->needs_show |= browser->view != view || browser->stale_results;
}

void run_event_loop(struct browser *browser)
{
    browser->needs_show = true;
    for (;;) {
        if (browser->needs_show || browser->is_pending) {
            browser->is_pending = false;
            unavailable_reason = views[browser->view]->show(browser);
        }
        browser->needs_show = false;
        draw_screen(browser);
        if (browser->is_pending)
            progress_line_draw();
        refresh();
        results_destroy(browser->stale_results);
        browser->stale_results = nullptr;
        results_prefetch(browser->results);
        const int key = browser->is_pending ? terminal_poll_key() : terminal_read_key();
        if (key == 'q' || key == INPUT_END)
            break;
        if (key != INPUT_TIMEOUT)
            handle_key(browser, key);
    }
    reset_views();
}
