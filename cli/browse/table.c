#include "table.h"

#include "names.h"
#include <stdlib.h>

enum { COLUMN_GAP = 2, NAME_WIDTH_MIN = 48, MODULE_WIDTH = 20, SCROLL_MARGIN = 3 };

struct layout {
    int widths[TABLE_COLUMN_MAX]; /* 0 if the column is omitted */
    int name_x, name_width;
    bool has_modules;
};

static struct layout create_layout(const struct table *table)
{
    struct layout layout = {};
    for (int i = 0; i < TABLE_COLUMN_MAX; i++) {
        const struct table_column *column = &table->columns[i];
        if (!*column->title.text)
            continue;
        layout.widths[i] = MAX(column->width, measure_text(column->title.text));
        layout.name_x += layout.widths[i] + COLUMN_GAP;
    }
    for (int order = TABLE_COLUMN_MAX; order > 0; order--)
        for (int i = 0; i < TABLE_COLUMN_MAX; i++)
            if (table->columns[i].drop_order == order && layout.widths[i] &&
                COLS - layout.name_x < NAME_WIDTH_MIN) {
                layout.name_x -= layout.widths[i] + COLUMN_GAP;
                layout.widths[i] = 0;
            }
    layout.name_width = COLS - layout.name_x;
    layout.has_modules =
        table->has_modules && layout.name_width >= NAME_WIDTH_MIN + COLUMN_GAP + MODULE_WIDTH;
    if (layout.has_modules)
        layout.name_width -= COLUMN_GAP + MODULE_WIDTH;
    return layout;
}

static int get_name_offset(const struct table_row *row)
{
    return row->indent + measure_text(row->prefix.text);
}

static void draw_row(const struct table *table, const struct layout *layout, int y,
                     const struct table_row *row)
{
    draw_blank(y, 0, COLS, row->style == STYLE_CURSOR ? STYLE_CURSOR : STYLE_PLAIN);
    for (int i = 0, x = 0; i < TABLE_COLUMN_MAX; i++) {
        if (!layout->widths[i])
            continue;
        const int width = MIN(measure_text(row->cells[i].text), layout->widths[i]);
        draw_text(y, x + layout->widths[i] - width, width, row->style, row->cells[i].text);
        x += layout->widths[i] + COLUMN_GAP;
    }
    const int offset = get_name_offset(row), width = layout->name_width - offset;
    draw_text(y, layout->name_x + row->indent, COLS, row->style, row->prefix.text);
    if (row->name_kind == NAME_CODE)
        draw_code(y, layout->name_x + offset, width, row->style, row->name, table->code_scroll);
    else
        draw_text(y, layout->name_x + offset, width, row->style, row->name);
    if (layout->has_modules && row->module)
        draw_text(y, COLS - MODULE_WIDTH, MODULE_WIDTH,
                  row->style == STYLE_PLAIN ? STYLE_DIM : row->style, row->module);
}

static void scroll_to_cursor(struct cursor *cursor, size_t row_count)
{
    const size_t page_size = (size_t)cursor->page_size;
    const size_t margin = MIN(SCROLL_MARGIN, (page_size - 1) / 2);
    cursor->index = row_count ? MIN(cursor->index, row_count - 1) : 0;
    size_t first = MIN(cursor->first_visible, cursor->index - MIN(cursor->index, margin));
    if (cursor->index + margin >= first + page_size)
        first = cursor->index + margin + 1 - page_size;
    cursor->first_visible = MIN(first, row_count - MIN(row_count, page_size));
}

void table_draw(const struct table *table, struct cursor *cursor, struct area area)
{
    const struct layout layout = create_layout(table);
    struct table_row header = {.name = table->name_title, .module = "module", .style = STYLE_TITLE};
    for (int i = 0; i < TABLE_COLUMN_MAX; i++)
        header.cells[i] = table->columns[i].title;
    draw_row(table, &layout, area.top, &header);

    cursor->page_size = MAX(area.height - 1, 1);
    scroll_to_cursor(cursor, table->row_count);
    const size_t count = MIN((size_t)cursor->page_size, table->row_count - cursor->first_visible);
    struct table_row *rows = require_memory(calloc(count + 1, sizeof *rows));
    struct fitted_name *names = require_memory(calloc(count + 1, sizeof *names));
    for (size_t i = 0; i < count; i++) {
        table->format_row(table->context, cursor->first_visible + i, &rows[i]);
        if (rows[i].name_kind == NAME_FUNCTION)
            names[i] =
                (struct fitted_name){rows[i].name, layout.name_width - get_name_offset(&rows[i])};
    }
    fit_names(names, count);
    for (size_t i = 0; i < count; i++) {
        if (names[i].text)
            rows[i].name = names[i].text;
        if (cursor->first_visible + i == cursor->index)
            rows[i].style = STYLE_CURSOR;
        draw_row(table, &layout, area.top + 1 + (int)i, &rows[i]);
        free(names[i].text);
    }
    free(names);
    free(rows);
}

bool cursor_handle_key(struct cursor *cursor, size_t row_count, int key)
{
    const size_t page_size = (size_t)MAX(cursor->page_size, 1);
    if (key == FUNCTION_KEY(KEY_UP))
        cursor->index -= MIN(cursor->index, 1);
    else if (key == FUNCTION_KEY(KEY_DOWN))
        cursor->index++;
    else if (key == FUNCTION_KEY(KEY_PPAGE))
        cursor->index -= MIN(cursor->index, page_size);
    else if (key == FUNCTION_KEY(KEY_NPAGE))
        cursor->index += page_size;
    else if (key == FUNCTION_KEY(KEY_HOME))
        cursor->index = 0;
    else if (key == FUNCTION_KEY(KEY_END))
        cursor->index = row_count;
    else
        return false;
    cursor->index = row_count ? MIN(cursor->index, row_count - 1) : 0;
    return true;
}
