/* A scrolling table: columns of values, then a name. Only its visible rows are formatted. */
#pragma once

#include "cells.h"
#include "screen.h"

enum { TABLE_COLUMN_MAX = 6 };

struct cursor {
    size_t index, first_visible;
    int page_size;
};

struct table_column {
    struct cell title; /* "" omits the column */
    int width;
    int drop_order; /* if the names are too wide, the highest is omitted first; 0 never is */
};

struct table_row {
    struct cell cells[TABLE_COLUMN_MAX];
    int indent;
    struct cell prefix; /* before the name */
    const char *name;
    enum { NAME_TEXT, NAME_FUNCTION, NAME_CODE } name_kind;
    const char *module; /* may be nullptr */
    enum style style;
};

struct table {
    struct table_column columns[TABLE_COLUMN_MAX];
    const char *name_title;
    bool has_modules;
    int code_scroll; /* the columns of NAME_CODE text that are scrolled out */
    size_t row_count;
    void (*format_row)(const void *context, size_t index, struct table_row *row);
    const void *context;
};

/* Scrolls so that the cursor is visible. */
void table_draw(const struct table *table, struct cursor *cursor, struct area area);

/* Handles the keys that move by a row, by a page or to an end. Returns false for any other. */
bool cursor_handle_key(struct cursor *cursor, size_t row_count, int key);
