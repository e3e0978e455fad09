#include "editing.h"

#include "embedded_tables.h"
#include "records.h"
#include "statement.h"

static constexpr uint32_t COMPLETE_MODULE_FLAGS = MODULE_HAS_SYMBOLS | MODULE_HAS_LINES;

void store_set_label(struct store *store, int64_t run_id, const char *key, const char *value)
{
    const struct sql_value run = sql_integer(run_id);
    if (!value) {
        STORE_EXECUTE(store, "DELETE FROM label WHERE run = ? AND +key = ?", run, sql_text(key));
        return;
    }
    const struct sql_value text = sql_bytes(SQLITE_TEXT, bytes_of(value));
    STORE_EXECUTE(store, "UPDATE label SET value = ? WHERE run = ? AND +key = ?", text, run,
                  sql_text(key));
    if (!sqlite3_changes(store->db))
        STORE_EXECUTE(store, "INSERT INTO label VALUES (NULL, ?, ?, ?)", run, sql_text(key), text);
}

void store_set_capture_location(struct store *store, int64_t run_id,
                                const struct run_identity *identity)
{
    STORE_EXECUTE(store,
                  "UPDATE run SET (real_path, device, inode) = (?1, ?2, ?3) "
                  "WHERE id = ?4 AND (real_path, device, inode) IS NOT (?1, ?2, ?3)",
                  sql_text(identity->real_path), sql_unsigned(identity->device),
                  sql_unsigned(identity->inode), sql_integer(run_id));
}

/* Applies `X` to each table that has a `run` column, except `label`. */
// clang-format off
#define FOR_EACH_RUN_TABLE(X) \
    X("fact") X("diagnostic") X("run_module") X("run_metric") X("run_sample") X("run_arc") \
    X("function_cost") X("call_cost") X("counter") X("marker")
// clang-format on

void store_delete_run(struct store *store, int64_t run_id)
{
#define DELETE_ROWS(table) "DELETE FROM " table " WHERE run = ?",
    static const char *const statements[] = {
        "DELETE FROM counter_point WHERE counter IN (SELECT id FROM counter WHERE run = ?)",
        "DELETE FROM run WHERE id = ?", FOR_EACH_RUN_TABLE(DELETE_ROWS)};
    for (size_t i = 0; i < ARRAY_SIZE(statements); i++)
        STORE_EXECUTE(store, statements[i], sql_integer(run_id));
}

static void delete_unused_dictionaries(struct store *store)
{
#define DELETE_RANGE(table, column, kind) \
    "DELETE FROM " table " WHERE " column " BETWEEN (SELECT first_" kind \
    " FROM dictionary WHERE id = ?1) AND (SELECT first_" kind " + " kind \
    "_count - 1 FROM dictionary WHERE id = ?1)"
    static const char *const statements[] = {DELETE_RANGE("frame", "id", "frame"),
                                             DELETE_RANGE("location", "id", "location"),
                                             DELETE_RANGE("stack", "id", "stack"),
                                             DELETE_RANGE("split", "bin_stack", "stack"),
                                             DELETE_RANGE("context", "id", "context"),
                                             "DELETE FROM dictionary_function WHERE dictionary = ?",
                                             "DELETE FROM module_diagnostic WHERE dictionary = ?",
                                             "DELETE FROM dictionary WHERE id = ?"};
    SCRATCH(scratch);
    VEC(int64_t) ids = {};
    QUERY(row, store, "SELECT id FROM dictionary WHERE id NOT IN (SELECT dictionary FROM run)");
    while (query_next(&row))
        VEC_PUSH(&scratch, ids, query_read_integer(&row));
    VEC_EACH (id, ids)
        for (size_t i = 0; i < ARRAY_SIZE(statements); i++)
            STORE_EXECUTE(store, statements[i], sql_integer(*id));
}

void store_delete_unused_rows(struct store *store)
{
#define DELETE_ORPHANS(table) \
    "DELETE FROM " table \
    " WHERE run NOT IN (SELECT id FROM run UNION ALL SELECT -dictionary FROM run);"
    store_run_script(store, DELETE_ORPHANS("label") FOR_EACH_RUN_TABLE(DELETE_ORPHANS));
    delete_unused_dictionaries(store);
    store_delete_unused_embedded_items(store);
    store_run_script(
        store,
        "DELETE FROM counter_point WHERE counter NOT IN (SELECT id FROM counter);"
        "DELETE FROM metric WHERE id NOT IN (SELECT metric FROM run_metric);"
        "DELETE FROM module WHERE id NOT IN (SELECT module FROM run_module UNION "
        "    SELECT module FROM location);"
        "DELETE FROM function WHERE id NOT IN (SELECT function FROM dictionary_function);"
        /* SQLite takes `file` and `line` from the row that has the minimum. */
        "UPDATE function SET file = best.file, line = best.line FROM ("
        "    SELECT function, file, line, min(2 * (file IS NULL) + (line = 0)) "
        "    FROM dictionary_function GROUP BY function) best "
        "WHERE best.function = function.id AND (best.file, best.line) IS NOT (function.file, "
        "function.line);"
        "DELETE FROM source_file WHERE id NOT IN (SELECT file FROM frame WHERE file IS NOT NULL "
        "    UNION SELECT file FROM dictionary_function WHERE file IS NOT NULL)");
}

/* `rows` selects a dictionary and a run, ordered by both. */
static void read_groups(struct query *rows, struct arena *arena, run_groups *groups)
{
    for (int64_t previous = -1; query_next(rows);) {
        int64_t dictionary = query_read_integer(rows);
        if (dictionary != previous || !groups->count)
            VEC_PUSH(arena, *groups, {});
        VEC_PUSH(arena, groups->at[groups->count - 1], query_read_integer(rows));
        previous = dictionary;
    }
}

run_groups store_find_stale_dictionaries(struct store *store, struct arena *arena)
{
    run_groups groups = {};
    QUERY(rows, store,
          "SELECT dictionary, id FROM run WHERE dictionary IN (SELECT id FROM dictionary d "
          "WHERE run_count != (SELECT count(*) FROM run WHERE dictionary = d.id)) ORDER BY 1, 2");
    read_groups(&rows, arena, &groups);
    return groups;
}

#define SELECT_RUNS_OF_MODULES(condition) \
    "SELECT dictionary, id FROM run WHERE id IN (SELECT run FROM run_module " \
    "WHERE address IS NOT NULL AND module IN (SELECT id FROM module WHERE " condition \
    ")) ORDER BY 1, 2"

run_groups store_find_unresolved_runs(struct store *store, struct arena *arena)
{
    run_groups groups = {};
    QUERY(rows, store, SELECT_RUNS_OF_MODULES("addressing != ? AND ~flags & ?"),
          sql_integer(ADDRESS_NONE), sql_integer(COMPLETE_MODULE_FLAGS));
    read_groups(&rows, arena, &groups);
    return groups;
}

void store_find_runs_of_build(struct store *store, const char *build_id, const char *binary_id,
                              uint32_t flags, struct arena *arena, run_groups *groups)
{
#define IS_SAME_BUILD \
    "build_id IS ?1 AND ((binary_id IS NULL AND ?1 IS NOT NULL) OR (binary_id = ?2 AND ~flags & " \
    "?3))"
    const struct sql_values parameters = SQL_VALUES(sql_text(build_id), sql_text(binary_id),
                                                    sql_integer(flags & COMPLETE_MODULE_FLAGS));
    /* This lookup has an index, and usually makes the scan below unnecessary. */
    if (store_evaluate(store, "SELECT 1 FROM module WHERE " IS_SAME_BUILD, parameters) != 1)
        return;
    CLEANUP(query_end)
    struct query rows = query_start(store, SELECT_RUNS_OF_MODULES(IS_SAME_BUILD), parameters);
    read_groups(&rows, arena, groups);
}
