/* Reading the rows of a table run by run. Consecutive runs share one index scan, which is several
 * times as fast as a query for each. */
#pragma once

#include "statement.h"

/* The query of a scan over `columns` of `table`, whose column `key` has the run's id. */
#define RUN_SCAN_SQL(columns, table, key) \
    "SELECT " key ", " columns " FROM " table " WHERE " key " >= ? ORDER BY " key

struct run_scan {
    struct query row;
    int64_t requested_id; /* in the last call */
    int64_t row_id;       /* of the current row; INT64_MAX at the end */
    bool is_consumed;     /* the current row was returned */
};

struct run_scan run_scan_start(struct store *store, const char *sql);

/* Advances `scan->row` to the next row of run `run_id`. Returns false if there is none; the next
 * call must then be for another run. */
bool run_scan_next(struct run_scan *scan, int64_t run_id);

static inline void run_scan_end(struct run_scan *scan)
{
    query_end(&scan->row);
}
