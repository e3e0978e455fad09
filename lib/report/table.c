#include "table.h"

#include "distinct_names.h"
#include "number.h"
#include "scan.h"
#include <math.h>

enum { GAP = 2, NAME_WIDTH_MIN = 12, NAME_WIDTH_PREFERRED = 36 };

void table_column(struct table *table, const char *title, enum column_kind kind)
{
    struct arena *arena = &table->page->arena;
    VEC_PUSH(arena, table->columns,
             {arena_strdup(arena, title), kind, terminal_width(bytes_of(title))});
}

void table_columns(struct table *table, const char *titles)
{
    for (struct bytes rest = bytes_of(titles), title; (title = scan_word(&rest)).size;)
        table_column(table, arena_copy(&table->page->arena, title.start, title.size), COLUMN_TEXT);
}

static char separator_of(const struct table *table)
{
    return table->page->style.format == PK_FORMAT_CSV ? ',' : '\t';
}

static void write_separated_titles(struct table *table)
{
    struct out *out = &table->page->out;
    VEC_EACH (column, table->columns) {
        escape_field(out, bytes_of(column->title), separator_of(table));
        out_char(out, column + 1 == column_end_ ? '\n' : separator_of(table));
    }
}

static void write_json_cell(struct table *table, struct table_cell cell, uint32_t column)
{
    struct out *out = &table->page->out;
    out_text(out, column ? ", " : table->cell_count ? ",\n  {" : "[\n  {");
    escape_json(out, bytes_of(table->columns.at[column].title));
    out_text(out, ": ");
    if (cell.is_number || !*cell.text)
        out_text(out, *cell.text ? cell.text : "null");
    else
        escape_json(out, bytes_of(cell.text));
    if (column + 1 == table->columns.count)
        out_char(out, '}');
}

static void add_cell(struct table *table, const char *text, bool is_number)
{
    struct page *page = table->page;
    struct table_cell cell = {text ? text : "", (uint8_t)table->next_color, is_number};
    uint32_t column = table->next_column;
    table->next_column = column + 1 == table->columns.count ? 0 : column + 1;
    if (page_is_for_people(page)) {
        struct bytes contents = bytes_of(cell.text);
        cell.is_plain = is_plain_text(contents);
        size_t width = cell.is_plain ? contents.size : terminal_width(contents);
        cell.width = (uint32_t)MIN(width, UINT32_MAX);
        table->columns.at[column].width = MAX(table->columns.at[column].width, width);
        cell.text = contents.size ? arena_copy(&page->arena, contents.start, contents.size) : "";
        VEC_PUSH(&page->arena, table->cells, cell);
    } else if (page->style.format == PK_FORMAT_JSON) {
        write_json_cell(table, cell, column);
    } else {
        if (!table->cell_count)
            write_separated_titles(table);
        if (is_number)
            out_text(&page->out, cell.text);
        else
            escape_field(&page->out, bytes_of(cell.text), separator_of(table));
        out_char(&page->out, column + 1 == table->columns.count ? '\n' : separator_of(table));
    }
    table->cell_count++;
    table->next_color = COLOR_NONE;
}

void table_text(struct table *table, const char *text)
{
    add_cell(table, text, false);
}

void table_printf(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_cell(table, arena_vprintf(&table->page->arena, format, arguments), false);
    va_end(arguments);
}

void table_numeral(struct table *table, const char *text)
{
    add_cell(table, text, true);
}

void table_number(struct table *table, double value)
{
    table_numeral(table, isfinite(value) ? number_plain(value).text : "");
}

void table_count(struct table *table, int64_t count)
{
    table_numeral(table, count >= 0 ? number_integer(count).text : "");
}

/* Narrows the widest of the columns of `kind` until `*excess` is 0 or all are at `minimum_width`.
 */
static void narrow_columns(struct table *table, enum column_kind kind, size_t minimum_width,
                           ptrdiff_t *excess)
{
    for (; *excess > 0; --*excess) {
        struct table_column *widest = nullptr;
        VEC_EACH (column, table->columns)
            if (column->kind == kind && !column->is_omitted &&
                column->width > (widest ? widest->width : minimum_width))
                widest = column;
        if (!widest)
            break;
        widest->width--;
    }
}

/* Returns by how many terminal columns the table exceeds its limit after omitting optional columns
 * so that each function name has NAME_WIDTH_PREFERRED. */
static ptrdiff_t omit_columns(struct table *table)
{
    ptrdiff_t excess = -(ptrdiff_t)table->page->style.width - GAP, reducible_width = 0;
    VEC_EACH (column, table->columns) {
        const size_t preferred_width =
            column->kind == COLUMN_PATH ? NAME_WIDTH_MIN : NAME_WIDTH_PREFERRED;
        excess += (ptrdiff_t)column->width + GAP;
        if (column->kind >= COLUMN_NAME && column->width > preferred_width)
            reducible_width += (ptrdiff_t)(column->width - preferred_width);
    }
    while (excess > reducible_width) {
        struct table_column *least = nullptr;
        VEC_EACH (column, table->columns)
            if (column->omission_rank && !column->is_omitted &&
                (!least || column->omission_rank < least->omission_rank))
                least = column;
        if (!least)
            break;
        least->is_omitted = true;
        excess -= (ptrdiff_t)least->width + GAP;
    }
    return excess;
}

/* Without a terminal only the padding is limited. */
static void fit_columns(struct table *table)
{
    enum { PADDED_WIDTH_MAX = 60 };
    const size_t limit = table->page->style.width;
    VEC_EACH (column, table->columns)
        column->width = MIN(column->width, limit ? limit : PADDED_WIDTH_MAX);
    if (!limit)
        return;
    ptrdiff_t excess = omit_columns(table);
    static const struct {
        enum column_kind kind;
        size_t minimum_width;
    } steps[] = {{COLUMN_PATH, NAME_WIDTH_PREFERRED}, {COLUMN_CODE, NAME_WIDTH_PREFERRED},
                 {COLUMN_NAME, NAME_WIDTH_PREFERRED}, {COLUMN_PATH, NAME_WIDTH_MIN},
                 {COLUMN_CODE, NAME_WIDTH_MIN},       {COLUMN_NAME, NAME_WIDTH_MIN}};
    for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
        narrow_columns(table, steps[i].kind, steps[i].minimum_width, &excess);
}

static void shorten_names(struct table *table, uint32_t column_index)
{
    SCRATCH(scratch);
    const struct table_column *column = &table->columns.at[column_index];
    const uint32_t stride = table->columns.count, row_count = table->cells.count / stride;
    struct name_request *requests = NEW(&scratch, struct name_request, row_count);
    for (uint32_t row = 0; row < row_count; row++)
        requests[row] =
            (struct name_request){table->cells.at[row * stride + column_index].text, column->width};
    names_shorten_distinctly(&table->page->arena, requests, row_count,
                             column->kind == COLUMN_NAME ? NAME_SYNTAX_FUNCTION : NAME_SYNTAX_PATH);
    for (uint32_t row = 0; row < row_count; row++) {
        struct table_cell *cell = &table->cells.at[row * stride + column_index];
        if (requests[row].short_name != cell->text)
            *cell = (struct table_cell){
                requests[row].short_name, cell->color,
                .width = (uint32_t)terminal_width(bytes_of(requests[row].short_name))};
    }
}

/* Returns the columns used. */
static size_t write_text_cell(struct page *page, const struct table_column *column,
                              struct table_cell cell)
{
    bool is_cut = column->kind >= COLUMN_NAME && page->style.width && cell.width > column->width;
    if (cell.is_plain && !is_cut) {
        out_write(&page->out, cell.text, cell.width);
        return cell.width;
    }
    struct bytes text = bytes_of(cell.text);
    if (is_cut)
        text.size = terminal_fit(text, column->width);
    escape_terminal(&page->out, text);
    return terminal_width(text);
}

static void write_text_row(struct table *table, const struct table_cell *cells)
{
    struct page *page = table->page;
    ptrdiff_t blanks = 0; /* held back, so that no line ends in them */
    VEC_EACH (column, table->columns) {
        struct table_cell cell =
            cells ? *cells++
                  : (struct table_cell){column->title, COLOR_DIM,
                                        .width = (uint32_t)terminal_width(bytes_of(column->title))};
        if (column->is_omitted)
            continue;
        ptrdiff_t padding = (ptrdiff_t)column->width;
        if (*cell.text) {
            if (column->kind == COLUMN_FIGURE)
                blanks += MAX(padding - (ptrdiff_t)cell.width, 0);
            out_repeat(&page->out, ' ', blanks);
            if (cell.color)
                page_color(page, cell.color);
            padding -= (ptrdiff_t)write_text_cell(page, column, cell);
            if (cell.color)
                page_color(page, COLOR_NONE);
            blanks = 0;
            padding = column->kind == COLUMN_FIGURE ? 0 : MAX(padding, 0);
        }
        blanks += padding + GAP;
    }
    out_char(&page->out, '\n');
}

static void write_markdown_row(struct table *table, const struct table_cell *cells)
{
    struct out *out = &table->page->out;
    VEC_EACH (column, table->columns) {
        out_text(out, "| ");
        if (cells && column->kind >= COLUMN_NAME)
            escape_markdown_code(out, bytes_of(cells++->text), true);
        else
            escape_markdown(out, bytes_of(cells ? cells++->text : column->title));
        out_char(out, ' ');
    }
    out_text(out, "|\n");
}

static void write_markdown(struct table *table)
{
    write_markdown_row(table, nullptr);
    VEC_EACH (column, table->columns)
        out_text(&table->page->out, column->kind == COLUMN_FIGURE ? "|---:" : "|---");
    out_text(&table->page->out, "|\n");
    for (uint32_t i = 0; i < table->cells.count; i += table->columns.count)
        write_markdown_row(table, table->cells.at + i);
}

void table_end(struct table *table)
{
    pk_format format = table->page->style.format;
    if (format == PK_FORMAT_TEXT) {
        fit_columns(table);
        for (uint32_t i = 0; table->page->style.width && i < table->columns.count; i++)
            if (table->columns.at[i].kind == COLUMN_NAME ||
                table->columns.at[i].kind == COLUMN_PATH)
                shorten_names(table, i);
        write_text_row(table, nullptr);
        for (uint32_t i = 0; i < table->cells.count; i += table->columns.count)
            write_text_row(table, table->cells.at + i);
    } else if (format == PK_FORMAT_MARKDOWN) {
        write_markdown(table);
    } else if (format == PK_FORMAT_JSON) {
        out_text(&table->page->out, table->cell_count ? "\n]\n" : "[]\n");
    } else if (!table->cell_count) {
        write_separated_titles(table);
    }
}
