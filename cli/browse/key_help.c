#include "key_help.h"

#include "command.h"
#include "dialogs.h"

static void print_key_help(const void *, struct page *page)
{
    static const char *const lines[][2] = {
        {"1-6 Tab", "views: Callers, Functions, Flame, Tree, Source, Capture"},
        {"arrows", "row; parent, child, sibling (also j k PgUp PgDn Home End)"},
        {"Enter", "open, expand, zoom, or follow a call or jump"},
        {"Esc", "clear the search, zoom out, go back"},
        {"/", "search functions, files and modules: text or /expression/"},
        {"n N", "next, previous match or hot line"},
        {"s a", "source, assembly"},
        {"v", "invert Flame and Tree"},
        {"e", "follow the costliest path in Flame and Tree"},
        {"f", "focus: keep only the stacks through this function"},
        {"x", "exclude: drop the stacks through this function"},
        {"h", "hide: charge this function to its callers"},
        {"F X H M", "focus, exclude, hide, or keep modules, by regular expression"},
        {"m t", "select the metric, the thread"},
        {"g o", "group, sort the Functions view"},
        {"i", "give inlined functions rows of their own"},
        {"%", "count what the filters keep as 100%"},
        {"u U", "undo the last change of the query, clear all filters"},
        {"w", "show the whole name"},
        {"q", "quit"},
    };
    page_print(page, 0, STYLE_TITLE, "Keys");
    for (size_t i = 0; i < COUNT(lines); i++)
        page_print(page, 0, STYLE_PLAIN, "%-9s%s", lines[i][0], lines[i][1]);
    page_print(page, 0, STYLE_DIM,
               "Self is the cost in a function's own code, and total includes its callees.\n"
               "~ marks totals that are estimates, and %s lower bounds.",
               select_symbol("≥", ">"));
}

void show_key_help()
{
    run_pager(print_key_help, nullptr);
}
