/* Counter logs: Intel Power Gadget's CSV, and any other that has a column of times. */
#pragma once

#include "format.h"

extern const struct format format_csv;

/* Cells, as people and spreadsheets write them (csv_cell.c). */

/* Takes a number off the front of `text`. `mark` is the decimal one, '.' or ','; the other, a blank
 * or an apostrophe may group thousands. */
bool cell_number(struct bytes *text, char mark, double *value);

/* Nothing, or one of the usual ways to say so. */
bool cell_is_missing(struct bytes text);

/* A time of day, with or without a date. */
struct moment {
    int64_t clock_ns; /* since midnight; in UTC if there is a zone */
    int64_t days[2];  /* since 1970, if the day comes first and if the month does; else NO_TIME */
    bool has_date, has_zone;
};

bool cell_moment(struct bytes text, struct moment *moment);

/* A column's name without its unit, and that: "Power (W)", "Power [W]", "power_mW", "t/s". */
struct bytes name_split_unit(struct bytes name, struct bytes *unit);

/* 0 if it is not a unit of time. */
int64_t unit_nanoseconds(struct bytes unit);

/* Rows (csv_rows.c). */

enum { CSV_COLUMNS_MAX = 16384 };

struct csv_row {
    const struct bytes *cells; /* trimmed, and without the empty ones at the end */
    uint32_t count;
    size_t line;
    bool is_unterminated;
};

/* Calls `visit` for each row that is not blank, until one fails. A row lasts only for the call,
 * which may be on another thread. */
PK_MUST_USE pk_error *csv_each_row(struct bytes text, char separator, unsigned jobs,
                                   pk_error *(*visit)(void *context, const struct csv_row *row),
                                   void *context);

/* The shape of a file, as its first rows show it (csv_layout.c). */

struct csv_column {
    const char *name, *unit;
    bool is_counter; /* and not text */
};

struct csv_layout {
    char separator, decimal_mark;
    const char *doubtful_number; /* one that either decimal mark reads, if none tells them apart */
    size_t doubtful_line;
    size_t header_line; /* the last, if units have a row of their own */
    VEC(struct csv_column) columns;
    bool is_power_gadget;
};

/* False if the text is no table of numbers under a header. */
bool csv_layout_find(struct arena *arena, struct bytes text, struct csv_layout *layout);

struct time_column {
    uint32_t index;
    int64_t unit_ns; /* of a plain number in it; 0 if nothing says */
    bool is_guess;   /* it may as well hold durations, such as a frame time */
};

/* `wanted` is the user's choice, or nullptr. */
PK_MUST_USE pk_error *csv_time_column(const struct csv_layout *layout, const char *wanted,
                                      struct time_column *time);
