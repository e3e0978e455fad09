/* Running SQL statements on a store. A failure is recorded in the store: see store_take_error(). */
#pragma once

#include "store.h"

struct sql_value {
    int type; /* SQLITE_INTEGER, SQLITE_FLOAT, SQLITE_TEXT, SQLITE_BLOB or SQLITE_NULL */
    union {
        int64_t integer;
        double real;
        struct bytes bytes; /* must be valid until the statement has run */
    };
};

static inline struct sql_value sql_integer(int64_t value)
{
    return (struct sql_value){SQLITE_INTEGER, .integer = value};
}

/* Stores the bit pattern. */
static inline struct sql_value sql_unsigned(uint64_t value)
{
    return sql_integer((int64_t)value);
}

/* NULL if `value` equals `null_value`. */
static inline struct sql_value sql_optional(int64_t value, int64_t null_value)
{
    return (struct sql_value){value == null_value ? SQLITE_NULL : SQLITE_INTEGER, .integer = value};
}

/* NULL for a NaN. */
static inline struct sql_value sql_real(double value)
{
    return (struct sql_value){SQLITE_FLOAT, .real = value};
}

static inline struct sql_value sql_bytes(int type, struct bytes data)
{
    return (struct sql_value){type, .bytes = data.size ? data : bytes_of("")};
}

/* NULL for "". */
static inline struct sql_value sql_text(const char *text)
{
    return sql_bytes(*text ? SQLITE_TEXT : SQLITE_NULL, bytes_of(text));
}

struct sql_values {
    const struct sql_value *at;
    size_t count;
};

#define SQL_VALUES(...) \
    ((struct sql_values){(const struct sql_value[]){__VA_ARGS__ __VA_OPT__(, ){}}, \
                         ARRAY_SIZE(((const struct sql_value[]){__VA_ARGS__ __VA_OPT__(, ){}})) - \
                             1})

/* A running statement. Each query_read function returns the next column of the current row. */
struct query {
    struct store *store;
    sqlite3_stmt *statement; /* nullptr after a failure */
    int column;
};

/* `sql` is prepared once per store and address, so it must be a literal or be in `store->arena`. */
struct query query_start(struct store *store, const char *sql, struct sql_values parameters);
void query_end(struct query *query);
#define QUERY(name, store, sql, ...) \
    const struct sql_values name##_parameters = SQL_VALUES(__VA_ARGS__); \
    CLEANUP(query_end) struct query name = query_start(store, sql, name##_parameters)

/* Advances to the next row; returns false at the end, or if the store has failed. */
bool query_next(struct query *query);

/* Rewinds the query, and sets its first parameter. */
void query_restart(struct query *query, int64_t parameter);

static inline int64_t query_read_optional(struct query *query, int64_t null_value)
{
    sqlite3_value *value = sqlite3_column_value(query->statement, query->column++);
    return sqlite3_value_type(value) == SQLITE_NULL ? null_value : sqlite3_value_int64(value);
}

/* 0 for NULL. */
static inline int64_t query_read_integer(struct query *query)
{
    return sqlite3_column_int64(query->statement, query->column++);
}

static inline uint32_t query_read_u32(struct query *query)
{
    return (uint32_t)query_read_integer(query);
}

/* Reads an id in [first, first + count) and returns it relative to `first`. An optional one that is
 * NULL is NONE. Anything else is NONE too, and is recorded as a corruption of `table`. */
uint32_t query_read_index(struct query *query, const char *table, int64_t first, uint32_t count,
                          bool is_optional);

/* A NaN for NULL. */
double query_read_real(struct query *query);

/* Text or a blob; valid until the next row. */
struct bytes query_read_bytes(struct query *query);

/* "" for NULL; valid until the next row. */
const char *query_read_text(struct query *query);

/* Runs a statement, and returns the first value of its result, or -1 if there is none or NULL. */
int64_t store_evaluate(struct store *store, const char *sql, struct sql_values parameters);
#define STORE_EXECUTE(store, sql, ...) store_evaluate(store, sql, SQL_VALUES(__VA_ARGS__))

enum { INSERTER_VALUE_COUNT = 250 };

/* Inserts many rows with each statement, which is nearly three times as fast as one by one. Set the
 * first two fields, and zero-initialize the others. */
struct inserter {
    struct store *store;
    const char *table;
    size_t column_count, value_count;
    const char *batch_sql, *row_sql; /* each nullptr until it is needed */
    struct sql_value values[INSERTER_VALUE_COUNT];
};

/* Text and blobs must be valid until inserter_flush(). */
void inserter_add_row(struct inserter *inserter, struct sql_values row);
#define INSERT_ROW(inserter, ...) inserter_add_row(inserter, SQL_VALUES(__VA_ARGS__))

void inserter_flush(struct inserter *inserter);
