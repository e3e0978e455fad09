#include "shared_records.h"

#include "names.h"

int64_t store_intern_metric(struct store *store, const struct profile *profile,
                            const struct metric *metric)
{
    SCRATCH(scratch);
    const char *name = profile_get_text(profile, metric->name);
    const struct sql_value unit = sql_string(profile, metric->unit);
    while (STORE_EXECUTE(store, "SELECT 1 FROM metric WHERE name IS ? AND unit IS NOT ?",
                         sql_text(name), unit) == 1)
        name = JOIN(&scratch, name, "/", profile_get_text(profile, metric->unit));
    int64_t id = STORE_EXECUTE(store, "SELECT id FROM metric WHERE name IS ?", sql_text(name));
    if (id < 0)
        id = STORE_EXECUTE(
            store, "INSERT INTO metric (name, unit, counted_by) VALUES (?, ?, ?) RETURNING id",
            sql_text(name), unit, sql_string(profile, metric->counted_by));
    if (metric->alias)
        STORE_EXECUTE(store, "UPDATE metric SET alias = ?1 WHERE id = ?2 AND alias IS NOT ?1",
                      sql_string(profile, metric->alias), sql_integer(id));
    return id;
}

/* Runs `select_sql` and, if that finds no row, `insert_sql`, with the same parameters. */
static int64_t intern_row(struct store *store, const char *select_sql, const char *insert_sql,
                          struct sql_values values)
{
    int64_t id = store_evaluate(store, select_sql, values);
    if (id >= 0)
        return id;
    store_evaluate(store, insert_sql, values);
    return sqlite3_last_insert_rowid(store->db);
}

#define MODULE_PARAMETERS "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"

int64_t store_intern_module(struct store *store, const struct profile *profile,
                            const struct module *module)
{
    return intern_row(
        store, "SELECT id FROM module WHERE (" MODULE_COLUMNS ") IS " MODULE_PARAMETERS,
        "INSERT INTO module (" MODULE_COLUMNS ") VALUES " MODULE_PARAMETERS,
        SQL_VALUES(sql_unsigned(module->low), sql_unsigned(module->high),
                   sql_integer(module->mtime), sql_unsigned(module->inode),
                   sql_string(profile, module->path), sql_string(profile, module->build_id),
                   sql_string(profile, module->base_symbol), sql_integer(module->addressing),
                   sql_integer(module->kind), sql_integer(module->word_size),
                   sql_integer(module->big_endian), sql_string(profile, module->binary_id),
                   sql_string(profile, module->name), sql_string(profile, module->file),
                   sql_string(profile, module->machine), sql_string(profile, module->rejected),
                   sql_unsigned(module->bias), sql_integer(module->flags)));
}

int64_t store_intern_source_file(struct store *store, const char *path)
{
    return !*path ? -1
                  : intern_row(store, "SELECT id FROM source_file WHERE path = ?",
                               "INSERT INTO source_file (path) VALUES (?)",
                               SQL_VALUES(sql_text(path)));
}

int64_t store_intern_function(struct store *store, const struct profile *profile,
                              const struct function *function, int64_t file_id)
{
    const struct sql_value symbol = sql_string(profile, function->name),
                           module = sql_string(profile, function->module),
                           scope = sql_string(profile, function->scope),
                           instance = sql_integer(function->instance),
                           file = sql_optional(file_id, -1), line = sql_integer(function->line);
    QUERY(existing, store,
          "SELECT id, file IS NULL, line FROM function "
          "WHERE symbol IS ? AND module IS ? AND scope IS ? AND instance = ?",
          symbol, module, scope, instance);
    if (query_next(&existing)) {
        int64_t id = query_read_integer(&existing);
        bool lacks_file = query_read_integer(&existing),
             lacks_line = !query_read_integer(&existing);
        if (file_id >= 0 && (lacks_file || (lacks_line && function->line)))
            STORE_EXECUTE(store, "UPDATE function SET file = ?, line = ? WHERE id = ?", file, line,
                          sql_integer(id));
        return id;
    }
    SCRATCH(scratch);
    const char *name = demangle_symbol(&scratch, profile_get_text(profile, function->name), true);
    STORE_EXECUTE(store,
                  "INSERT INTO function (symbol, module, scope, instance, name, file, line) "
                  "VALUES (?, ?, ?, ?, ?, ?, ?)",
                  symbol, module, scope, instance, sql_text(name), file, line);
    return sqlite3_last_insert_rowid(store->db);
}
