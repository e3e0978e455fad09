/* Reads a report's TSV row by row, and asserts the values of its cells. */
#pragma once

#include "api_testing.h"

enum { TSV_COLUMN_COUNT_MAX = 20 };

/* Zero-initialize it, pass tsv_begin() to a report, and end with tsv_assert_end(). */
struct tsv_reader {
    pk_output output;
    char *text, *remaining;
    size_t size;
    const char *titles[TSV_COLUMN_COUNT_MAX], *cells[TSV_COLUMN_COUNT_MAX];
};

static inline const pk_output *tsv_begin(struct tsv_reader *tsv)
{
    tsv->output = (pk_output){.stream = open_memstream(&tsv->text, &tsv->size), PK_FORMAT_TSV};
    return &tsv->output;
}

static inline void tsv_split_line(struct tsv_reader *tsv, const char **cells)
{
    assert_true(tsv->remaining && *tsv->remaining);
    char *line = strsep(&tsv->remaining, "\n");
    for (size_t i = 0; i < TSV_COLUMN_COUNT_MAX; i++)
        cells[i] = strsep(&line, "\t");
}

static inline void tsv_read_row(struct tsv_reader *tsv)
{
    if (!tsv->titles[0]) {
        fclose(tsv->output.stream);
        tsv->remaining = tsv->text;
        tsv_split_line(tsv, tsv->titles);
    }
    tsv_split_line(tsv, tsv->cells);
}

/* Asserts that there was at least one row, and that all were read. */
static inline void tsv_assert_end(struct tsv_reader *tsv)
{
    assert_non_null(tsv->cells[0]);
    assert_string_equal(tsv->remaining, "");
    free(tsv->text);
}

static inline const char *tsv_get_cell(const struct tsv_reader *tsv, const char *title)
{
    for (size_t i = 0; i < TSV_COLUMN_COUNT_MAX && tsv->titles[i]; i++)
        if (strcmp(tsv->titles[i], title) == 0)
            return tsv->cells[i];
    fail_msg("there is no column '%s'", title);
    return "";
}

static inline void tsv_assert_text(const struct tsv_reader *tsv, const char *title,
                                   const char *text)
{
    assert_string_equal(tsv_get_cell(tsv, title), text);
}

/* A value that is not finite has an empty cell. */
static inline void tsv_assert_number(const struct tsv_reader *tsv, const char *title, double value)
{
    const char *cell = tsv_get_cell(tsv, title);
    if (*cell ? !(fabs(strtod(cell, nullptr) - value) <= 1e-3 + 1e-9 * fabs(value))
              : isfinite(value))
        fail_msg("%s of %s: the report has '%s', the result %f", title, tsv->cells[0], cell, value);
}

static inline void tsv_assert_count(const struct tsv_reader *tsv, const char *title, int64_t count)
{
    tsv_assert_number(tsv, title, count == -1 ? NAN : (double)count);
}
