/* Running the user's SQL. */
#pragma once

#include "store.h"

/* A cell of a query's result. */
struct store_cell {
    const char *text; /* nullptr for NULL */
    bool is_number;
};

struct store_listener {
    /* Called before the rows of each statement that has columns. */
    void (*begin)(void *context, const char *const *titles, uint32_t count);
    void (*cell)(void *context, struct store_cell cell);
    void (*end)(void *context);
    void *context;
};

/* Runs the statements of `sql`, and rejects any that would write or open another file. */
PK_MUST_USE pk_error *store_query(struct store *store, const char *sql,
                                  const struct store_listener *listener);
