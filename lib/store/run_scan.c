#include "run_scan.h"

struct run_scan run_scan_start(struct store *store, const char *sql)
{
    return (struct run_scan){query_start(store, sql, SQL_VALUES()), .requested_id = INT64_MAX};
}

static void step_scan(struct run_scan *scan)
{
    scan->row_id = query_next(&scan->row) ? query_read_integer(&scan->row) : INT64_MAX;
}

bool run_scan_next(struct run_scan *scan, int64_t run_id)
{
    if (scan->is_consumed)
        step_scan(scan);
    if (run_id < scan->requested_id || run_id > scan->row_id) {
        query_restart(&scan->row, run_id);
        step_scan(scan);
    }
    scan->requested_id = run_id;
    return scan->is_consumed = scan->row_id == run_id && run_id != INT64_MAX;
}
