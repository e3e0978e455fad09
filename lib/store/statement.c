#include "statement.h"

#include "out.h"
#include <math.h>

static sqlite3_stmt *get_statement(struct store *store, const char *sql)
{
    uint32_t *index = map_slot(&store->arena, &store->statement_indexes, (uintptr_t)sql);
    if (*index != NONE)
        return store->statements.at[*index];
    sqlite3_stmt *statement = nullptr; /* the connection owns it */
    if (sqlite3_prepare_v2(store->db, sql, -1, &statement, nullptr) != SQLITE_OK) {
        store_fail(store);
        return nullptr;
    }
    VEC_PUSH(&store->arena, store->statements, statement);
    *index = store->statements.count - 1;
    return statement;
}

static int bind_value(sqlite3_stmt *statement, int index, const struct sql_value *value)
{
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, index, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, index, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text64(statement, index, (const char *)value->bytes.start,
                                   value->bytes.size, SQLITE_STATIC, SQLITE_UTF8);
    case SQLITE_BLOB:
        return sqlite3_bind_blob64(statement, index, value->bytes.start, value->bytes.size,
                                   SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

struct query query_start(struct store *store, const char *sql, struct sql_values parameters)
{
    struct query query = {store, store->error ? nullptr : get_statement(store, sql)};
    for (size_t i = 0; query.statement && i < parameters.count; i++)
        if (bind_value(query.statement, (int)i + 1, &parameters.at[i]) != SQLITE_OK)
            store_fail(store);
    return query;
}

void query_end(struct query *query)
{
    sqlite3_reset(query->statement);
}

bool query_next(struct query *query)
{
    query->column = 0;
    if (!query->statement || query->store->error)
        return false;
    int status = sqlite3_step(query->statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        store_fail(query->store);
    return status == SQLITE_ROW;
}

void query_restart(struct query *query, int64_t parameter)
{
    sqlite3_reset(query->statement);
    if (query->statement)
        sqlite3_bind_int64(query->statement, 1, parameter);
}

uint32_t query_read_index(struct query *query, const char *table, int64_t first, uint32_t count,
                          bool is_optional)
{
    int64_t id = query_read_optional(query, INT64_MIN);
    uint64_t index = (uint64_t)id - (uint64_t)first;
    if (index < count)
        return (uint32_t)index;
    if (!is_optional || id != INT64_MIN)
        store_fail_corrupt(query->store, table);
    return NONE;
}

double query_read_real(struct query *query)
{
    sqlite3_value *value = sqlite3_column_value(query->statement, query->column++);
    return sqlite3_value_type(value) == SQLITE_NULL ? NAN : sqlite3_value_double(value);
}

static void check_column_memory(const struct query *query, const void *data)
{
    if (!data && sqlite3_errcode(query->store->db) == SQLITE_NOMEM)
        memory_exhausted();
}

struct bytes query_read_bytes(struct query *query)
{
    const int column = query->column++;
    const uint8_t *data = sqlite3_column_blob(query->statement, column);
    check_column_memory(query, data);
    return data ? (struct bytes){data, (size_t)sqlite3_column_bytes(query->statement, column)}
                : bytes_of("");
}

const char *query_read_text(struct query *query)
{
    const unsigned char *text = sqlite3_column_text(query->statement, query->column++);
    check_column_memory(query, text);
    return text ? (const char *)text : "";
}

int64_t store_evaluate(struct store *store, const char *sql, struct sql_values parameters)
{
    CLEANUP(query_end) struct query query = query_start(store, sql, parameters);
    return query_next(&query) ? query_read_optional(&query, -1) : -1;
}

static const char *create_insert_sql(const struct inserter *inserter, size_t value_count)
{
    OUT_TO_MEMORY(sql);
    /* OR FAIL needs no statement journal; the transaction is rolled back after any failure. */
    out_printf(&sql, "INSERT OR FAIL INTO %s VALUES ", inserter->table);
    for (size_t i = 0; i < value_count; i++)
        out_text(&sql, !i ? "(?" : i % inserter->column_count ? ",?" : "),(?");
    out_char(&sql, ')');
    return arena_copy(&inserter->store->arena, sql.buffer, sql.size);
}

void inserter_add_row(struct inserter *inserter, struct sql_values row)
{
    inserter->column_count = row.count;
    memcpy(inserter->values + inserter->value_count, row.at, row.count * sizeof *row.at);
    inserter->value_count += row.count;
    if (inserter->value_count + row.count <= INSERTER_VALUE_COUNT)
        return;
    if (!inserter->batch_sql)
        inserter->batch_sql = create_insert_sql(inserter, inserter->value_count);
    store_evaluate(inserter->store, inserter->batch_sql,
                   (struct sql_values){inserter->values, inserter->value_count});
    inserter->value_count = 0;
}

void inserter_flush(struct inserter *inserter)
{
    if (inserter->value_count && !inserter->row_sql)
        inserter->row_sql = create_insert_sql(inserter, inserter->column_count);
    for (size_t i = 0; i < inserter->value_count; i += inserter->column_count)
        store_evaluate(inserter->store, inserter->row_sql,
                       (struct sql_values){inserter->values + i, inserter->column_count});
    inserter->value_count = 0;
}
