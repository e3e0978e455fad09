#include "header.h"

#include "cells.h"
#include <string.h>

static int draw_filter(int y, int x, const char *label, const char *expressions)
{
    for (const char *line = expressions; line;) {
        const char *end = strchrnul(line, '\n');
        x = draw_formatted(y, x, STYLE_DIM, "  %s ", label);
        /* An expression for one name is shown as that name. */
        const bool is_anchored = end - line > 2 && *line == '^' && end[-1] == '$';
        char text[256];
        size_t size = 0;
        for (const char *at = line + is_anchored; at < end - is_anchored && size < sizeof text - 1;
             at++)
            text[size++] = is_anchored && *at == '\\' ? *++at : *at;
        text[size] = '\0';
        x = draw_text(y, x, COLS / 3, STYLE_PLAIN, text);
        line = *end ? end + 1 : nullptr;
    }
    return x;
}

static bool draw_filters(const struct browser *browser, int y)
{
    const pk_query *query = &browser->query;
    const pk_summary *summary = browser_get_summary(browser);
    const struct {
        const char *label, *expressions;
    } filters[] = {{"focus", query->focus},   {"exclude", query->exclude}, {"hide", query->hide},
                   {"module", query->module}, {"thread", query->thread},   {"cpu", query->cpu},
                   {"tag", query->tag}};
    int x = 0;
    for (size_t i = 0; i < COUNT(filters); i++) {
        if (filters[i].expressions && !x)
            x = draw_formatted(
                y, 0, STYLE_TITLE, "%s%.1f%% kept%s", summary->has_estimated_filters ? "~" : "",
                summary->grand_total > 0 ? 100 * summary->filtered_total / summary->grand_total : 0,
                query->relative ? ", as 100%" : "");
        x = draw_filter(y, x, filters[i].label, filters[i].expressions);
    }
    if (query->inlines)
        x = draw_formatted(y, x, STYLE_DIM, "%swith inlined functions", x ? "  " : "");
    return x;
}

int draw_header(const struct browser *browser, const struct view *const views[VIEW_COUNT])
{
    int x = 0, y = 0;
    for (unsigned id = 0; id < VIEW_COUNT; id++)
        x = id == browser->view
                ? draw_formatted(y, x, STYLE_CURSOR, "[%u %s]", id + 1, views[id]->title)
                : draw_formatted(y, x, STYLE_PLAIN, " %u %s ", id + 1, views[id]->title);
    const pk_summary *summary = browser_get_summary(browser);
    const char *subject = summary->subject;
    if (measure_text(subject) + 2 + measure_text(summary->description) > COLS &&
        strrchr(subject, '/') && strrchr(subject, '/')[1])
        subject = strrchr(subject, '/') + 1;
    draw_formatted(++y, 0, STYLE_PLAIN, "%s: %s", subject, summary->description);

    const char *first_warning = nullptr;
    size_t warning_count = 0;
    for (size_t i = 0; i < summary->diagnostic_count; i++) {
        const pk_diagnostic *diagnostic = pk_summary_get_diagnostic(summary, i);
        if (diagnostic->severity >= PK_SEVERITY_WARNING && !warning_count++)
            first_warning = diagnostic->message;
    }
    if (warning_count && browser->view != VIEW_CAPTURE)
        draw_formatted(++y, 0, STYLE_WARNING, "%zu warning%s (6): %s", warning_count,
                       warning_count == 1 ? "" : "s", first_warning);
    y++;
    return y + draw_filters(browser, y);
}
