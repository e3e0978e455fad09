/* The diagnostics, and what each module lacks. */
#include "browser.h"
#include "cells.h"
#include "page.h"

static struct page page;
static const struct result *result;    /* the modules */
static const char *unavailable_reason; /* of `result` */

static const char *show(struct browser *browser)
{
    result = results_poll(browser->results, RESULT_MODULES);
    unavailable_reason = browser_check_result(browser, result);
    return nullptr;
}

static void reset()
{
    page = (struct page){};
    result = nullptr;
}

static void print_module(const pk_summary *summary, const pk_module *module)
{
    page_print(&page, 0, STYLE_TITLE, "%6s  %s", format_share(summary, module->self).text,
               module->name);
    page_print(
        &page, 8, STYLE_PLAIN, "%s, %s, %s%s%s", module->has_symbols ? "symbols" : "no symbols",
        module->has_lines ? "lines" : "no lines", module->has_source ? "source" : "no source",
        *module->file ? "; " : "", module->file);
    if (*module->rejected)
        page_print(&page, 8, STYLE_DIM, "rejected: %s", module->rejected);
    if (*module->advice)
        page_print(&page, 8, STYLE_WARNING, "%s", module->advice);
}

static void draw(const struct browser *browser, struct area area)
{
    const pk_summary *summary = browser_get_summary(browser);
    page_begin(&page, area);
    page_print(&page, 0, STYLE_PLAIN, "%s: %s", summary->subject, summary->description);
    for (size_t i = 0; i < summary->diagnostic_count; i++) {
        const pk_diagnostic *diagnostic = pk_summary_get_diagnostic(summary, i);
        const bool is_warning = diagnostic->severity >= PK_SEVERITY_WARNING;
        page_print(&page, 0, is_warning ? STYLE_WARNING : STYLE_PLAIN, "%s%s",
                   is_warning ? "warning: " : "", diagnostic->message);
    }
    page_print(&page, 0, STYLE_PLAIN, "%s", "");
    if (unavailable_reason) {
        page_print(&page, 0, STYLE_WARNING, "%s", unavailable_reason);
        return;
    }
    for (size_t i = 0; i < pk_module_list_get_count(result->modules); i++)
        print_module(pk_module_list_get_summary(result->modules),
                     pk_module_list_get_module(result->modules, i));
}

static bool handle_key(struct browser *, int key)
{
    return page_handle_key(&page, key);
}

const struct view capture_view = {.title = "Capture",
                                  .hints = "Up and Down scroll  Esc back",
                                  .show = show,
                                  .reset = reset,
                                  .draw = draw,
                                  .handle_key = handle_key};
