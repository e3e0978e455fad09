#include "run_list.h"

#include "out.h"
#include "records.h"
#include "statement.h"

typedef VEC(struct sql_value) sql_value_vec;

static bool is_same_clause(const struct label_condition *a, const struct label_condition *b)
{
    return a->is_negated == b->is_negated && strcmp(a->key, b->key) == 0;
}

/* Writes one clause for all conditions that have the key and the operator of `first`. */
static void write_label_clause(struct out *sql, sql_value_vec *parameters, struct arena *arena,
                               const struct run_selector *selector,
                               const struct label_condition *first)
{
    out_printf(sql, " AND id %sIN (SELECT run FROM label WHERE key = ? AND (value IN (",
               first->is_negated ? "NOT " : "");
    VEC_PUSH(arena, *parameters, sql_text(first->key));
    bool accepts_empty = false;
    VEC_EACH (condition, selector->conditions) {
        if (!is_same_clause(condition, first))
            continue;
        out_text(sql, condition == first ? "?" : ", ?");
        VEC_PUSH(arena, *parameters, sql_bytes(SQLITE_TEXT, bytes_of(condition->value)));
        accepts_empty |= !*condition->value;
    }
    /* Version 1 stores an empty value as NULL. */
    out_text(sql, accepts_empty ? ") OR value IS NULL))" : ")))");
}

run_id_vec store_select_runs(struct store *store, const struct run_selector *selector,
                             struct arena *arena)
{
    OUT_TO_MEMORY(sql);
    sql_value_vec parameters = {};
    out_text(&sql, "SELECT id FROM run WHERE 1");
    VEC_EACH (condition, selector->conditions) {
        const struct label_condition *first = selector->conditions.at;
        while (!is_same_clause(first, condition))
            first++;
        if (first == condition)
            write_label_clause(&sql, &parameters, arena, selector, first);
    }
    VEC_EACH (id, selector->run_ids)
        out_printf(&sql, "%s%" PRId64 "%s", id == selector->run_ids.at ? " AND id IN (" : ", ", *id,
                   id + 1 == id_end_ ? ")" : "");
    out_text(&sql, " ORDER BY id");
    CLEANUP(query_end)
    struct query rows = query_start(store, arena_copy(&store->arena, sql.buffer, sql.size),
                                    (struct sql_values){parameters.at, parameters.count});
    run_id_vec ids = {};
    while (query_next(&rows))
        VEC_PUSH(arena, ids, query_read_integer(&rows));
    return ids;
}

#define SELECT_IDENTITY \
    "SELECT id, real_path, content_hash, device, inode, mtime_ns, from_ns, to_ns, symbol_score, " \
    "flags FROM run WHERE "

static void read_identities(struct store *store, const char *sql, int64_t parameter,
                            struct arena *arena, run_identity_vec *identities)
{
    QUERY(rows, store, sql, sql_integer(parameter));
    while (query_next(&rows)) {
        struct run_identity identity = {.id = query_read_integer(&rows)};
        identity.real_path = arena_strdup(arena, query_read_text(&rows));
        identity.content_hash = (uint64_t)query_read_integer(&rows);
        identity.device = (uint64_t)query_read_integer(&rows);
        identity.inode = (uint64_t)query_read_integer(&rows);
        identity.mtime_ns = query_read_integer(&rows);
        identity.from_ns = query_read_optional(&rows, INT64_MIN);
        identity.to_ns = query_read_optional(&rows, INT64_MAX);
        identity.symbol_score = query_read_optional(&rows, SYMBOL_SCORE_UNKNOWN);
        identity.has_stack_copies = query_read_integer(&rows) & RUN_HAS_STACK_COPIES;
        VEC_PUSH(arena, *identities, identity);
    }
}

void store_get_run_identity(struct store *store, int64_t id, struct arena *arena,
                            run_identity_vec *identities)
{
    read_identities(store,
                    store->version == 1 ? "SELECT id, real_path, hash, 0, 0, mtime_ns, NULL, NULL, "
                                          "NULL, 0 FROM run WHERE id = ?"
                                        : SELECT_IDENTITY "id = ?",
                    id, arena, identities);
}

void store_find_runs_by_mtime(struct store *store, int64_t mtime_ns, struct arena *arena,
                              run_identity_vec *identities)
{
    read_identities(store, SELECT_IDENTITY "mtime_ns = ?", mtime_ns, arena, identities);
}
