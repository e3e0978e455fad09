#include "query_keys.h"

#include "dialogs.h"
#include "options.h"
#include <string.h>

/* `expressions` with `addition` as a further line. `expressions` may be nullptr. */
static const char *append_expression(struct browser *browser, const char *expressions,
                                     const char *addition)
{
    char *text = arguments_alloc(browser->arguments,
                                 (expressions ? strlen(expressions) : 0) + strlen(addition) + 2);
    stpcpy(expressions ? stpcpy(stpcpy(text, expressions), "\n") : text, addition);
    return text;
}

/* An expression that matches all of `name`. */
static const char *quote_name(struct browser *browser, const char *name)
{
    char *expression = arguments_alloc(browser->arguments, 2 * strlen(name) + 3), *end = expression;
    *end++ = '^';
    for (; *name; name++) {
        if (strchr("\\^$.|?*+()[{", *name))
            *end++ = '\\';
        *end++ = *name == '\n' ? '.' : *name; /* a newline would end the expression */
    }
    *end = '$';
    return expression;
}

static const char *format_number_filter(struct browser *browser, const char *prefix, int number)
{
    char text[32];
    snprintf(text, sizeof text, "%s%d", prefix, number);
    return append_expression(browser, nullptr, text);
}

static const char *create_thread_filter(struct browser *browser, const pk_row_key *key,
                                        const char *id_prefix)
{
    return key->number >= 0 ? format_number_filter(browser, id_prefix, key->number)
                            : quote_name(browser, key->name);
}

bool filter_by_row(struct browser *browser, const pk_row_key *key)
{
    pk_query query = browser->query;
    if (query.by == PK_BY_MODULE)
        query.module = quote_name(browser, key->module);
    else if (query.by == PK_BY_THREAD || query.by == PK_BY_PROCESS || query.by == PK_BY_COMMAND)
        query.thread = create_thread_filter(browser, key, query.by == PK_BY_THREAD ? "tid=" : "");
    else if (query.by == PK_BY_CPU)
        query.cpu = format_number_filter(browser, "", key->number);
    else
        return false;
    query.by = PK_BY_FUNCTION;
    browser_apply_query(browser, &query);
    return true;
}

/* `letter` is 'f', 'x', 'h' or 'm'. The library takes the union of several expressions, so a second
 * focus or module would widen the first, and replaces it instead. */
static void add_filter(struct browser *browser, int letter, const char *expression)
{
    pk_query query = browser->query;
    if (letter == 'f')
        query.focus = append_expression(browser, nullptr, expression);
    else if (letter == 'x')
        query.exclude = append_expression(browser, query.exclude, expression);
    else if (letter == 'h')
        query.hide = append_expression(browser, query.hide, expression);
    else
        query.module = append_expression(browser, nullptr, expression);
    browser_apply_query(browser, &query);
}

static void format_metric_row(const void *metrics, size_t index, struct table_row *row)
{
    const pk_metric *metric = pk_metric_list_get_metric(metrics, index);
    row->name = metric->name;
    snprintf(row->cells[0].text, sizeof row->cells[0].text, "%s", metric->unit);
}

static void select_metric(struct browser *browser)
{
    const struct result *result = wait_for_result(browser->results, RESULT_METRICS);
    if (!result)
        return;
    const pk_metric_list *metrics = result->metrics;
    const struct table table = {.columns = {{{"unit"}, 12}},
                                .name_title = "metric",
                                .row_count = pk_metric_list_get_count(metrics),
                                .format_row = format_metric_row,
                                .context = metrics};
    size_t index = 0;
    for (size_t i = 0; i < table.row_count; i++)
        if (!strcmp(pk_metric_list_get_metric(metrics, i)->name,
                    browser_get_summary(browser)->metric))
            index = i;
    const pk_metric *metric = pk_metric_list_get_metric(metrics, run_menu(&table, index));
    if (metric) {
        pk_query query = browser->query;
        query.metric = append_expression(browser, nullptr, metric->name);
        browser_apply_query(browser, &query);
    }
}

static void format_thread_row(const void *threads, size_t index, struct table_row *row)
{
    const pk_flat_row *thread = index ? pk_flat_profile_get_row(threads, index - 1) : nullptr;
    row->name = thread ? thread->key->label : "[all threads]";
    if (thread)
        row->cells[0] = format_share(pk_flat_profile_get_summary(threads), thread->self);
}

static void select_thread(struct browser *browser)
{
    const struct result *result = wait_for_result(browser->results, RESULT_THREADS);
    if (!result)
        return;
    const pk_flat_profile *threads = result->flat;
    const struct table table = {.columns = {{{"self %"}, 6}},
                                .name_title = "thread",
                                .row_count = pk_flat_profile_get_row_count(threads) + 1,
                                .format_row = format_thread_row,
                                .context = threads};
    const size_t index = run_menu(&table, 0);
    if (index != PK_NO_INDEX) {
        pk_query query = browser->query;
        query.thread =
            index ? create_thread_filter(browser, pk_flat_profile_get_row(threads, index - 1)->key,
                                         "tid=")
                  : nullptr;
        browser_apply_query(browser, &query);
    }
}

static void format_group_row(const void *groups, size_t index, struct table_row *row)
{
    row->name = group_names[((const pk_group *)groups)[index]];
}

static void select_grouping(struct browser *browser)
{
    const struct result *result = wait_for_result(browser->results, RESULT_GROUPINGS);
    if (!result)
        return;
    const pk_group *groups = result->groupings.groups;
    const struct table table = {.name_title = "group by",
                                .row_count = result->groupings.count,
                                .format_row = format_group_row,
                                .context = groups};
    size_t index = 0;
    for (size_t i = 0; i < table.row_count; i++)
        if (groups[i] == browser->query.by)
            index = i;
    index = run_menu(&table, index);
    if (index == PK_NO_INDEX)
        return;
    pk_query query = browser->query;
    query.by = groups[index];
    browser->view = VIEW_FUNCTIONS;
    browser_apply_query(browser, &query);
}

bool handle_query_key(struct browser *browser, int key, const pk_row_key *current,
                      void (*redraw)(void *browser, const char *text))
{
    pk_query query = browser->query;
    char text[INPUT_SIZE] = "";
    switch (key) {
    case 'f':
    case 'x':
    case 'h':
        if (pk_is_same_function(current, current))
            add_filter(browser, key, quote_name(browser, current->function));
        else
            browser->message = "The cursor is not on a function";
        return true;
    case 'F':
    case 'X':
    case 'H':
    case 'M':
        const char *label = key == 'F'   ? "focus: "
                            : key == 'X' ? "exclude: "
                            : key == 'H' ? "hide: "
                                         : "module: ";
        if (run_prompt(label, text, redraw, browser) && *text)
            add_filter(browser, key - 'A' + 'a', text);
        return true;
    case 'm':
        select_metric(browser);
        return true;
    case 't':
        select_thread(browser);
        return true;
    case 'g':
        select_grouping(browser);
        return true;
    case 'u':
        browser_undo_query(browser);
        return true;
    case 'U':
        query.focus = query.exclude = query.hide = query.module = nullptr;
        query.thread = query.cpu = query.tag = nullptr;
        break;
    case 'i':
        query.inlines = !query.inlines;
        break;
    case '%':
        query.relative = !query.relative;
        break;
    default:
        return false;
    }
    browser_apply_query(browser, &query);
    return true;
}
