#include "browser.h"

#include "dialogs.h"
#include "function_key.h"
#include "progress_line.h"

struct query_history {
    pk_query query;
    struct query_history *previous;
};

void browser_select_function(struct browser *browser, const pk_row_key *key)
{
    if (pk_is_same_function(key, key))
        function_key_assign(&browser->selection, key);
}

const pk_summary *browser_get_summary(const struct browser *browser)
{
    return pk_flat_profile_get_summary(results_get_flat(browser->results)->flat);
}

const char *browser_check_result(struct browser *browser, const struct result *result)
{
    browser->is_pending = !result;
    return !result ? PENDING_MESSAGE : result->error ? pk_error_message(result->error) : nullptr;
}

const struct result *browser_poll_tree(const struct browser *browser)
{
    return results_poll(browser->results,
                        browser->is_inverted ? RESULT_INVERTED_TREE : RESULT_TREE);
}

static bool replace_results(struct browser *browser, const pk_query *query)
{
    struct results *results = results_create(browser->profile, query);
    progress_line_set_direct(true);
    const pk_error *error = results_get_flat(results)->error;
    progress_line_set_direct(false);
    if (error) {
        show_error(error);
        results_destroy(results);
        return false;
    }
    browser->stale_results = browser->results;
    browser->results = results;
    browser->query = *query;
    return true;
}

void browser_apply_query(struct browser *browser, const pk_query *query)
{
    const struct query_history entry = {browser->query, browser->history};
    if (!replace_results(browser, query))
        return;
    browser->history = arguments_alloc(browser->arguments, sizeof entry);
    *browser->history = entry;
}

void browser_undo_query(struct browser *browser)
{
    if (!browser->history)
        browser->message = "There is nothing to undo";
    else if (replace_results(browser, &browser->history->query))
        browser->history = browser->history->previous;
}

void browser_deinit(struct browser *browser)
{
    results_destroy(browser->stale_results);
    results_destroy(browser->results);
    search_set_text(&browser->search, "");
    function_key_deinit(&browser->selection);
    results_wait_for_workers();
    pk_profile_destroy(browser->profile);
}
