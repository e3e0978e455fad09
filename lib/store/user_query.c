#include "user_query.h"

#include "number.h"
#include <math.h>

static int authorize(void *, int action, const char *first, const char *second, const char *,
                     const char *)
{
    if (action == SQLITE_PRAGMA) /* with an argument, only those that describe a table */
        return !second || strncmp(first, "table_", 6) == 0 ? SQLITE_OK : SQLITE_DENY;
    return action == SQLITE_ATTACH || action == SQLITE_DETACH ? SQLITE_DENY : SQLITE_OK;
}

static pk_error *read_only_error()
{
    return error_create(PK_ERROR_MISMATCH,
                        "the query would write or open a file, and 'profkit sql' is read-only");
}

static pk_error *query_error(struct store *store)
{
    int code = sqlite3_errcode(store->db);
    if (code == SQLITE_AUTH || code == SQLITE_READONLY)
        return read_only_error();
    if (code != SQLITE_ERROR) {
        store_fail(store);
        return store_take_error(store);
    }
    return error_create(PK_ERROR_MISMATCH,
                        "the query failed: %s. The main views are flat, arcs, runs, costs, "
                        "run_costs and samples; \"SELECT sql FROM sqlite_master\" shows all",
                        sqlite3_errmsg(store->db));
}

static void report_cell(sqlite3_stmt *row, int column, const struct store_listener *listener)
{
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_BLOB) {
        SCRATCH(scratch);
        const uint8_t *blob = sqlite3_column_blob(row, column);
        const char *hex = arena_hex(&scratch, blob, (size_t)sqlite3_column_bytes(row, column));
        listener->cell(listener->context,
                       (struct store_cell){arena_printf(&scratch, "x'%s'", hex)});
        return;
    }
    double real = type == SQLITE_FLOAT ? sqlite3_column_double(row, column) : 0;
    /* SQLite's own text for a real keeps 15 digits, and is valid JSON if it is finite. */
    listener->cell(
        listener->context,
        (struct store_cell){real == floor(real) && type == SQLITE_FLOAT && fabs(real) < 1e15
                                ? number_plain(real).text
                                : (const char *)sqlite3_column_text(row, column),
                            type == SQLITE_INTEGER || (type == SQLITE_FLOAT && isfinite(real))});
}

static pk_error *run_statement(struct store *store, sqlite3_stmt *statement,
                               const struct store_listener *listener)
{
    if (!sqlite3_stmt_readonly(statement))
        return read_only_error();
    SCRATCH(scratch);
    int count = sqlite3_column_count(statement);
    const char **titles = NEW(&scratch, const char *, (size_t)count);
    for (int i = 0; i < count; i++)
        titles[i] = sqlite3_column_name(statement, i);
    if (count)
        listener->begin(listener->context, titles, (uint32_t)count);
    int status;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW)
        for (int i = 0; i < count; i++)
            report_cell(statement, i, listener);
    if (status != SQLITE_DONE)
        return query_error(store);
    if (count)
        listener->end(listener->context);
    return nullptr;
}

pk_error *store_query(struct store *store, const char *sql, const struct store_listener *listener)
{
    store_run_script(store, "PRAGMA query_only = 1");
    TRY(store_take_error(store));
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_ENABLE_VIEW, 1, nullptr);
    sqlite3_set_authorizer(store->db, authorize, nullptr);
    while (*sql) {
        CLEANUP(finalize_statement) sqlite3_stmt *statement = nullptr;
        if (sqlite3_prepare_v2(store->db, sql, -1, &statement, &sql) != SQLITE_OK)
            return query_error(store);
        if (statement)
            TRY(run_statement(store, statement, listener));
    }
    return nullptr;
}
