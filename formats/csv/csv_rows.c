#include "csv_log.h"

#include "scan.h"
#include "workers.h"
#include <csv.h>

/* Rows that were split and wait for their visit, and then the start of one more. */
struct batch {
    byte_vec text;           /* of the cells, end to end */
    VEC(struct bytes) cells; /* which have only their sizes until the visit */
    VEC(struct csv_row) rows;
    uint32_t whole_text, whole_cells; /* those of `rows` */
};

struct splitter {
    struct arena arena;
    struct csv_parser parser;
    pk_error *(*visit)(void *context, const struct csv_row *row);
    void *context;
    struct bytes part; /* to split next; nothing at the end */
    struct batch filling;
    size_t line;
    bool after_return, is_quote_open;
    alignas(128) struct batch full; /* apart, since another thread reads it */
};

static void splitter_deinit(struct splitter *s)
{
    csv_free(&s->parser);
    arena_deinit(&s->arena);
}

static void end_cell(void *data, size_t size, void *context)
{
    struct splitter *s = context;
    struct batch *batch = &s->filling;
    struct bytes cell = {data, size};
    if (size && (is_blank(cell.start[0]) || is_blank(cell.start[size - 1])))
        cell = scan_trim(cell);
    if (batch->cells.count - batch->whole_cells > CSV_COLUMNS_MAX)
        return;
    VEC_APPEND(&s->arena, batch->text, cell.start, cell.size);
    VEC_PUSH(&s->arena, batch->cells, {nullptr, cell.size});
}

static void end_row(int terminator, void *context)
{
    struct splitter *s = context;
    struct batch *batch = &s->filling;
    while (batch->cells.count > batch->whole_cells && !batch->cells.at[batch->cells.count - 1].size)
        batch->cells.count--;
    if (batch->cells.count > batch->whole_cells)
        VEC_PUSH(&s->arena, batch->rows,
                 {nullptr, batch->cells.count - batch->whole_cells, s->line, terminator < 0});
    struct bytes text = {batch->text.at + batch->whole_text, batch->text.count - batch->whole_text};
    s->line += !(terminator == '\n' && s->after_return && !text.size);
    s->after_return = terminator == '\r';
    if (memchr(text.start, '\n', text.size)) /* in a quoted cell */
        for (size_t i = 0; i < text.size; i++)
            s->line += text.start[i] == '\n';
    batch->whole_text = batch->text.count;
    batch->whole_cells = batch->cells.count;
}

static pk_error *split_part(struct splitter *s)
{
    if (s->part.size) {
        if (csv_parse(&s->parser, s->part.start, s->part.size, end_cell, end_row, s) !=
            s->part.size)
            memory_exhausted();
        return nullptr;
    }
    csv_set_opts(&s->parser, CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI);
    s->is_quote_open |= csv_fini(&s->parser, end_cell, end_row, s) != 0;
    return nullptr;
}

static pk_error *visit_rows(struct splitter *s)
{
    struct bytes *cell = s->full.cells.at;
    const uint8_t *text = s->full.text.at;
    VEC_EACH (row, s->full.rows) {
        if (row->count > CSV_COLUMNS_MAX)
            return error_create(PK_ERROR_LIMIT, "line %zu: there are more than %d columns",
                                row->line, CSV_COLUMNS_MAX);
        for (row->cells = cell; cell < row->cells + row->count; text += cell++->size)
            cell->start = text;
        TRY(s->visit(s->context, row));
    }
    s->full.rows.count = 0;
    return nullptr;
}

/* Splitting takes as long as all the rest, so the two run side by side. */
static pk_error *visit_or_split(void *context, uint32_t item, unsigned)
{
    return item ? split_part(context) : visit_rows(context);
}

static void swap_batches(struct splitter *s)
{
    if (!s->filling.rows.count)
        return;
    struct batch empty = s->full, *full = &s->full;
    *full = s->filling;
    empty.text.count = empty.cells.count = empty.whole_text = empty.whole_cells = 0;
    VEC_APPEND(&s->arena, empty.text, full->text.at + full->whole_text,
               full->text.count - full->whole_text);
    VEC_APPEND(&s->arena, empty.cells, full->cells.at + full->whole_cells,
               full->cells.count - full->whole_cells);
    s->filling = empty;
}

pk_error *csv_each_row(struct bytes text, char separator, unsigned jobs,
                       pk_error *(*visit)(void *context, const struct csv_row *row), void *context)
{
    /* libcsv grows its buffer by a fixed step, which an unclosed quote must not make quadratic. */
    enum { STEP = 1 << 16, ROW_SIZE_MAX = 16 << 20 };
    const size_t part_size = jobs > 1 ? 8 * STEP : STEP; /* enough to pay for a thread */
    CLEANUP(splitter_deinit) struct splitter s = {.visit = visit, .context = context, .line = 1};
    csv_init(&s.parser, CSV_REPALL_NL);
    csv_set_delim(&s.parser, (unsigned char)separator);
    csv_set_blk_size(&s.parser, STEP);
    VEC_RESERVE(&s.arena, s.filling.text, STEP);
    VEC_RESERVE(&s.arena, s.full.text, STEP);
    do {
        s.part = bytes_slice(text, 0, part_size);
        text = bytes_from(text, part_size);
        TRY(workers_run(s.part.size && s.full.rows.count ? jobs : 1, 2, visit_or_split, &s));
        swap_batches(&s);
        if (csv_get_buffer_size(&s.parser) + s.filling.text.count > ROW_SIZE_MAX)
            return error_create(PK_ERROR_LIMIT,
                                "line %zu: the row is longer than 16 MB. Is a quote not closed?",
                                s.line);
    } while (s.part.size);
    TRY(visit_rows(&s));
    return s.is_quote_open
               ? error_create(PK_ERROR_TRUNCATED, "line %zu: a quote is not closed", s.line)
               : nullptr;
}
