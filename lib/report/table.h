/* A table in any of the five formats. Declare the columns, give the cells row by row, and end it.
 * Tables for programs are written as they go; those for people are first measured. */
#pragma once

#include "page.h"

enum column_kind {
    COLUMN_FIGURE, /* right-aligned */
    COLUMN_TEXT,
    COLUMN_NAME, /* of a function: shortened to fit a terminal, and a code span in Markdown */
    COLUMN_PATH, /* the same for a module, a file or other text */
    COLUMN_CODE, /* a line of code: the same, but cut at its end */
};

struct table_column {
    const char *title;
    enum column_kind kind;
    size_t width;
    unsigned omission_rank; /* see table_allow_omission() */
    bool is_omitted;
};

struct table_cell {
    const char *text;
    uint8_t color; /* enum color */
    bool is_number;
    bool is_plain;  /* it needs no escaping, and its size is its width */
    uint32_t width; /* on a terminal */
};

/* Zero-initialize all but `page`. */
struct table {
    struct page *page;
    VEC(struct table_column) columns;
    VEC(struct table_cell) cells;
    uint64_t cell_count;
    uint32_t next_column;
    enum color next_color;
};

void table_column(struct table *table, const char *title, enum column_kind kind);

/* Lets a narrow terminal omit the last declared column in favor of the names. The column with the
 * lowest `rank`, which is at least 1, is omitted first. */
static inline void table_allow_omission(struct table *table, unsigned rank)
{
    table->columns.at[table->columns.count - 1].omission_rank = rank;
}

/* Columns for programs, from a list of titles with blanks between. */
void table_columns(struct table *table, const char *titles);

/* nullptr, "", NaN and a negative count are empty cells. */
void table_text(struct table *table, const char *text);
PRINTF_LIKE(2) void table_printf(struct table *table, const char *format, ...);
void table_number(struct table *table, double value);
void table_count(struct table *table, int64_t count);

/* A number that is already text. */
void table_numeral(struct table *table, const char *text);

/* Of the next cell. */
static inline void table_color(struct table *table, enum color color)
{
    table->next_color = color;
}

void table_end(struct table *table);
