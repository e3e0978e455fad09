#include "flame_svg.h"

#include "embedded.h"
#include "heading.h"
#include "labels.h"
#include "name_forms.h"
#include "scan.h"
#include "units.h"
#include <math.h>

/* In pixels. data/flame_graph/viewer.js reads what it needs from the document. */
enum {
    IMAGE_WIDTH = 1200,
    MARGIN = 10,
    GRAPH_WIDTH = IMAGE_WIDTH - 2 * MARGIN,
    ROW_HEIGHT = 17,
    BASELINE = 12,
    TEXT_PADDING = 3,
    LEGEND_NAME_COLUMNS = 24,
    LABEL_COLUMNS_MIN = 3,
};
static constexpr double CHARACTER_WIDTH = 7.25; /* of a 12 px monospace font */

struct flame_frame {
    double x, width;
    uint32_t level;
};

struct svg_writer {
    struct out *out;
    struct arena arena;
    const struct flame_graph *graph;
    struct flame_frame *frames; /* by node */
    uint32_t level_count;
    index_vec rows;
    const char **labels;    /* by row */
    uint32_t *name_indexes; /* by row: its index in `rows` */
};

static void lay_out_frames(struct svg_writer *writer)
{
    const sorted_node_vec *nodes = &writer->graph->nodes;
    struct flame_frame *frames = writer->frames =
        NEW(&writer->arena, struct flame_frame, nodes->count);
    frames[0] = (struct flame_frame){MARGIN, GRAPH_WIDTH};
    for (uint32_t id = 0; id < nodes->count; id++) {
        const struct sorted_node *node = &nodes->at[id];
        const uint32_t end = node->first_child + node->child_count;
        /* With negative costs, the children can outweigh their parent. */
        double magnitude = fabs(node->self) + fabs(node->omitted), x = frames[id].x;
        for (uint32_t child = node->first_child; child < end; child++)
            magnitude += fabs(nodes->at[child].total);
        for (uint32_t child = node->first_child; child < end; x += frames[child++].width)
            frames[child] = (struct flame_frame){
                x, magnitude > 0 ? frames[id].width * fabs(nodes->at[child].total) / magnitude : 0,
                frames[id].level + 1};
    }
    writer->level_count = frames[nodes->count - 1].level + 1;
}

static void prepare_names(struct svg_writer *writer, unsigned jobs)
{
    const struct view *view = writer->graph->view;
    writer->rows = list_tree_rows(&writer->graph->nodes, view, &writer->arena);
    struct labels labels;
    labels_init_in_arena(&labels, &writer->arena, jobs, view, writer->rows.at, writer->rows.count);
    writer->labels = labels_list_unique(&labels, writer->rows.at, writer->rows.count);
    writer->name_indexes = NEW(&writer->arena, uint32_t, view->rows.count);
    for (uint32_t i = 0; i < writer->rows.count; i++)
        writer->name_indexes[writer->rows.at[i]] = i;
}

/* Writes `text` at `*y`, wrapped to the graph's width, and advances `*y`. */
static void write_paragraph(struct out *out, const char *class_name, const char *text,
                            size_t column_count, int *y)
{
    OUT_TO_MEMORY(wrapped);
    write_wrapped(&wrapped, bytes_of(text), column_count, 0);
    for (struct bytes rest = out_contents(&wrapped), line; scan_line(&rest, &line);
         *y += ROW_HEIGHT) {
        out_printf(out, "<text class=\"%s\" x=\"%d\" y=\"%d\">", class_name, MARGIN, *y + BASELINE);
        escape_html(out, line);
        out_text(out, "</text>\n");
    }
}

static void write_legend(struct svg_writer *writer, struct out *out, int *y)
{
    enum { SWATCH_SIZE = 11, ENTRY_GAP = 32 };
    int x = MARGIN;
    VEC_EACH (entry, writer->graph->colors.legend) {
        const struct bytes text = bytes_of(
            name_shorten(&writer->arena, entry->text, NAME_SYNTAX_PATH, LEGEND_NAME_COLUMNS));
        const int width = (int)((double)terminal_width(text) * CHARACTER_WIDTH) + ENTRY_GAP;
        if (x + width > IMAGE_WIDTH) {
            x = MARGIN;
            *y += ROW_HEIGHT;
        }
        out_printf(out,
                   "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#%06" PRIx32 "\"/>"
                   "<text x=\"%d\" y=\"%d\">",
                   x, *y + 2, SWATCH_SIZE, SWATCH_SIZE, entry->color, x + SWATCH_SIZE + 4,
                   *y + BASELINE);
        escape_html(out, text);
        out_text(out, "</text>\n");
        x += width;
    }
    *y += ROW_HEIGHT;
}

/* Returns the y coordinate below the header. */
static int write_header(struct svg_writer *writer, struct out *out)
{
    const size_t column_count = (size_t)(GRAPH_WIDTH / CHARACTER_WIDTH);
    int y = MARGIN;
    write_paragraph(out, "heading", writer->graph->title, column_count * 12 / 14, &y);
    y += 4;
    VEC_EACH (note, writer->graph->notes)
        write_paragraph(out, "note", *note, column_count, &y);
    write_legend(writer, out, &y);
    return y + 4;
}

static void write_tooltip(struct svg_writer *writer, const struct sorted_node *node)
{
    const struct flame_graph *graph = writer->graph;
    const struct view *view = graph->view;
    struct out *out = writer->out;
    out_text(out, "<title>");
    if (node->row == NONE) {
        out_text(out, "all");
    } else {
        const char *module = profile_get_text(view->profile, view->rows.at[node->row].module);
        escape_html(out, bytes_of(writer->labels[node->row]));
        out_text(out, *module ? "\n" : "");
        escape_html(out, bytes_of(module));
    }
    out_char(out, '\n');
    escape_html(out, bytes_of(graph->total_mark));
    escape_html(out, bytes_of(quantity(view_unit(view), node->total).text));
    if (view->percent_base > 0) {
        out_text(out, ", ");
        escape_html(out, bytes_of(percentage(node->total, view->percent_base).text));
    }
    if (node->row != NONE && graph->colors.descriptions[node->row]) {
        out_char(out, '\n');
        escape_html(out, bytes_of(graph->colors.descriptions[node->row]));
    }
    out_text(out, "</title>");
}

static void write_attribute(struct out *out, const char *prefix, double value)
{
    out_text(out, prefix);
    out_text(out, number_trimmed(value, 4).text);
    out_char(out, '"');
}

static void write_frame(struct svg_writer *writer, uint32_t id, int top)
{
    const struct flame_graph *graph = writer->graph;
    const struct sorted_node *node = &graph->nodes.at[id];
    const struct flame_frame *frame = &writer->frames[id];
    struct out *out = writer->out;
    const double y =
        top + (double)ROW_HEIGHT *
                  (graph->inverted ? frame->level : writer->level_count - 1 - frame->level);
    out_text(out, "<g");
    if (id)
        write_attribute(out, " data-name=\"", writer->name_indexes[node->row]);
    out_char(out, '>');
    write_tooltip(writer, node);
    write_attribute(out, "<rect x=\"", frame->x);
    write_attribute(out, " y=\"", y);
    write_attribute(out, " width=\"", frame->width);
    write_attribute(out, " height=\"", ROW_HEIGHT - 1);
    /* The added digit, which is skipped, retains leading zeros. */
    const uint32_t color = id ? graph->colors.of_row[node->row] : 0xe4e4e4;
    out_text(out, " fill=\"#");
    out_text(out, number_hex(0x1000000 | color).text + 1);
    out_text(out, "\"/>");
    const double column_count = (frame->width - 2 * TEXT_PADDING) / CHARACTER_WIDTH;
    if (column_count >= LABEL_COLUMNS_MIN) {
        write_attribute(out, "<text x=\"", frame->x + TEXT_PADDING);
        write_attribute(out, " y=\"", y + BASELINE);
        out_char(out, '>');
        escape_html(out, bytes_of(id ? name_shorten(&writer->arena, writer->labels[node->row],
                                                    NAME_SYNTAX_FUNCTION, (size_t)column_count)
                                     : "all"));
        out_text(out, "</text>");
    }
    out_text(out, "</g>\n");
}

/* For zooming: a line per name, which has the name and its short forms between tabs. */
static void write_name_table(struct svg_writer *writer)
{
    out_text(writer->out, "<metadata id=\"names\">");
    VEC_EACH (row, writer->rows) {
        escape_html(writer->out, bytes_of(writer->labels[*row]));
        const string_vec forms =
            name_list_short_forms(&writer->arena, writer->labels[*row], NAME_SYNTAX_FUNCTION);
        VEC_EACH (form, forms) {
            out_char(writer->out, '\t');
            escape_html(writer->out, bytes_of(*form));
        }
        out_char(writer->out, '\n');
    }
    out_text(writer->out, "</metadata>\n");
}

static void write_embedded(struct out *out, const char *element, const char *file_name)
{
    const struct bytes contents = embedded_file(file_name);
    out_printf(out, "<%s><![CDATA[\n%.*s]]></%s>\n", element, BYTES_PRINTF(contents), element);
}

void write_flame_svg(struct page *page, const struct flame_graph *graph)
{
    struct out *out = &page->out;
    struct svg_writer writer = {out, .graph = graph};
    ARENA_GUARD(&writer.arena);
    lay_out_frames(&writer);
    prepare_names(&writer, page->jobs);
    OUT_TO_MEMORY(header);
    const int top = write_header(&writer, &header);
    const int64_t bottom = top + (int64_t)writer.level_count * ROW_HEIGHT,
                  height = bottom + ROW_HEIGHT + MARGIN;
    out_printf(out,
               "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
               "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRId64 "\" "
               "viewBox=\"0 0 %d %" PRId64
               "\" font-family=\"'DejaVu Sans Mono', Menlo, monospace\" "
               "font-size=\"12\">\n<title>",
               IMAGE_WIDTH, height, IMAGE_WIDTH, height);
    escape_html(out, bytes_of(graph->title));
    out_text(out, "</title>\n");
    write_embedded(out, "style", "flame_graph/style.css");
    out_text(out, "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
    out_write(out, header.buffer, header.size);
    out_printf(out,
               "<g id=\"frames\" data-character-width=\"%s\" data-padding=\"%d\" "
               "data-baseline=\"%d\"%s>\n",
               number_plain(CHARACTER_WIDTH).text, TEXT_PADDING, BASELINE,
               graph->is_estimated ? " class=\"estimated\" font-style=\"italic\"" : "");
    struct tree_cursor cursor = {};
    do
        write_frame(&writer, cursor.node, top);
    while (tree_cursor_advance(&cursor, &graph->nodes));
    out_printf(out, "</g>\n<text id=\"status\" class=\"note\" x=\"%d\" y=\"%" PRId64 "\"/>\n",
               MARGIN, bottom + ROW_HEIGHT);
    write_name_table(&writer);
    write_embedded(out, "script", "flame_graph/viewer.js");
    out_text(out, "</svg>\n");
}
