#include "html_summary.h"

#include "html_page.h"
#include "labels.h"
#include "path.h"
#include "units.h"

enum { SUMMARY_ROWS = 50 };

static void write_element(struct out *out, const char *start, const char *text, const char *end)
{
    out_text(out, start);
    escape_html(out, bytes_of(text));
    out_text(out, end);
}

static void write_top_rows(struct out *out, struct html_profile *p, const struct flat *flat)
{
    const struct view *view = &p->view;
    uint32_t rows[SUMMARY_ROWS] = {}, count = MIN(flat->rows.count, SUMMARY_ROWS);
    for (uint32_t i = 0; i < count; i++)
        rows[i] = flat->rows.at[i].row;
    struct labels labels;
    labels_init(&labels, p->page, view, rows, count);
    out_text(out, "<section><h2>Top functions</h2>\n<table class=\"plain top\"><thead><tr>"
                  "<th class=\"number\">Self</th><th class=\"number\">Total</th><th>Function</th>"
                  "<th>File</th><th>Module</th></tr></thead><tbody>\n");
    for (uint32_t i = 0; i < count; i++) {
        const struct flat_row *row = &flat->rows.at[i];
        struct row_parts parts = row_parts(view, row->row);
        out_text(out, "<tr><td class=\"number\">");
        write_element(out, view->estimated_classes && row->self != 0 ? "&asymp;" : "",
                      row->self != 0 ? percentage(row->self, view->percent_base).text : "",
                      "</td><td class=\"number\">");
        out_text(out, view_has_lower_bounds(view) ? "&ge;" : "");
        write_element(out, view_has_estimates(view) || view->estimated_classes ? "&asymp;" : "",
                      percentage(row->total, view->percent_base).text, "</td>");
        write_element(out, "<td><code>", labels_row(&labels, row->row), "</code></td>");
        write_element(out, "<td>", path_base(parts.file), "</td>");
        write_element(out, "<td>", html_path(p, parts.module), "</td></tr>\n");
    }
    out_text(out, "</tbody></table></section>\n");
}

void html_summary(struct out *out, const struct html_facts *facts, struct html_profile *p,
                  const struct flat *flat, struct bytes notes)
{
    VEC_EACH (warning, facts->warnings)
        write_element(out, "<p class=\"banner\">", *warning, "</p>\n");
    const struct verdict_text *text = &facts->verdict;
    const char *sentences[] = {text->verdict, text->gate, text->basis, text->advice};
    for (size_t i = 0; i < ARRAY_SIZE(sentences); i++)
        if (sentences[i])
            write_element(out, "<p class=\"findings\">", sentences[i], "</p>\n");
    out_text(out, "<div id=\"notes\" class=\"prose\">");
    html_markdown(out, notes);
    out_text(out, "</div>\n");
    if (facts->empty)
        write_element(out, "<p class=\"banner\">", facts->empty, "</p>\n");
    VEC_EACH (remark, facts->remarks)
        write_element(out, "<p class=\"remark\">", *remark, "</p>\n");
    if (flat->rows.count)
        write_top_rows(out, p, flat);
    out_text(out, "<noscript><p class=\"remark\">Open this file in a browser for the flame graph, "
                  "callers and source.</p></noscript>\n");
}
