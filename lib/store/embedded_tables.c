#include "embedded_tables.h"

#include "compress.h"
#include "statement.h"

enum { COMPRESSION_LEVEL = 6 };

#define ITEM_COLUMNS \
    "kind, build, name, found_path, file_hash, state, line_count, first_line, content"

static uint64_t hash_build_and_name(const struct embedded_item *item)
{
    return hash_mix(hash_mix(0, hash_bytes(bytes_of(item->build))),
                    hash_bytes(bytes_of(item->name)));
}

static uint64_t hash_item(const struct embedded_item *item)
{
    const uint64_t fields[] = {item->kind,        hash_bytes(bytes_of(item->found_path)),
                               item->file_hash,   item->state,
                               item->line_count,  item->first_line,
                               item->content.hash};
    uint64_t hash = hash_build_and_name(item);
    for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
        hash = hash_mix(hash, fields[i]);
    return hash;
}

/* Reads `hash` and ITEM_COLUMNS. The strings are valid until the next row. */
static struct embedded_item query_read_item(struct query *row)
{
    const uint64_t hash = (uint64_t)query_read_integer(row);
    const uint32_t kind = query_read_u32(row);
    struct embedded_item item = {kind == EMBEDDED_SOURCE ? EMBEDDED_SOURCE : EMBEDDED_CODE};
    item.build = query_read_text(row);
    item.name = query_read_text(row);
    item.found_path = query_read_text(row);
    item.file_hash = (uint64_t)query_read_integer(row);
    item.state = query_read_u32(row);
    item.line_count = query_read_u32(row);
    item.first_line = query_read_u32(row);
    item.content.hash = (uint64_t)query_read_integer(row);
    return hash_item(&item) == hash ? item : (struct embedded_item){EMBEDDED_INVALID};
}

static void query_read_content(struct query *row, struct embedded_content *content)
{
    content->size = (uint64_t)query_read_integer(row);
    content->data = query_read_bytes(row);
}

static struct embedded_item load_item(struct store *store, int64_t id, struct arena *arena)
{
    QUERY(row, store,
          "SELECT i.hash, " ITEM_COLUMNS ", size, data FROM embedded_item i "
          "LEFT JOIN embedded_content c ON c.hash = i.content WHERE id = ?",
          sql_integer(id));
    if (!query_next(&row))
        return (struct embedded_item){EMBEDDED_INVALID};
    struct embedded_item item = query_read_item(&row);
    query_read_content(&row, &item.content);
    return embedded_item_copy(&item, arena);
}

void store_load_embedded_items(struct store *store, const run_id_vec *run_ids,
                               struct profile_builder *builder)
{
    if (!builder_retains(builder, DIMENSION_ADDRESSES) ||
        STORE_EXECUTE(store, "SELECT 1 FROM run_embedded_item LIMIT 1") != 1)
        return;
    SCRATCH(scratch);
    struct profile *profile = &builder->profile;
    const uint32_t first_run = profile->runs.count - run_ids->count;
    number_map item_indexes = {};
    for (uint32_t i = 0; i < run_ids->count; i++) {
        QUERY(row, store, "SELECT item FROM run_embedded_item WHERE run = ?",
              sql_integer(run_ids->at[i]));
        while (query_next(&row)) {
            const int64_t id = query_read_integer(&row);
            uint32_t *index = map_slot(&scratch, &item_indexes, (uint64_t)id);
            if (*index == NONE) {
                *index = profile->embedded_items.count;
                VEC_PUSH(&profile->arena, profile->embedded_items,
                         load_item(store, id, &profile->arena));
            }
            VEC_PUSH(&profile->arena, profile->embedded_uses, {first_run + i, *index});
        }
    }
}

static bool has_valid_content(struct store *store, uint64_t hash)
{
    SCRATCH(scratch);
    QUERY(row, store, "SELECT size, data FROM embedded_content WHERE hash = ?", sql_unsigned(hash));
    if (!query_next(&row))
        return false;
    struct embedded_content content = {hash};
    query_read_content(&row, &content);
    return embedded_content_inflate(&content, &scratch, &(struct bytes){});
}

int64_t store_intern_embedded_item(struct store *store, struct embedded_item item,
                                   struct bytes data)
{
    SCRATCH(scratch);
    item.content.hash = hash_bytes(data);
    if (!has_valid_content(store, item.content.hash))
        STORE_EXECUTE(store, "INSERT OR REPLACE INTO embedded_content VALUES (?, ?, ?)",
                      sql_unsigned(item.content.hash), sql_unsigned(data.size),
                      sql_bytes(SQLITE_BLOB,
                                deflate_bytes(&scratch, data, WRAPPING_ZLIB, COMPRESSION_LEVEL)));
    const struct sql_value hash = sql_unsigned(hash_item(&item));
    int64_t id = -1;
    {
        QUERY(row, store, "SELECT id, hash, " ITEM_COLUMNS " FROM embedded_item WHERE hash = ?",
              hash);
        if (query_next(&row)) {
            id = query_read_integer(&row);
            if (query_read_item(&row).kind != EMBEDDED_INVALID)
                return id;
        }
    }
    STORE_EXECUTE(store,
                  "INSERT OR REPLACE INTO embedded_item VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                  sql_optional(id, -1), hash, sql_integer(item.kind), sql_text(item.build),
                  sql_text(item.name), sql_text(item.found_path), sql_unsigned(item.file_hash),
                  sql_integer(item.state), sql_integer(item.line_count),
                  sql_integer(item.first_line), sql_unsigned(item.content.hash));
    return sqlite3_last_insert_rowid(store->db);
}

void store_link_embedded_item(struct store *store, int64_t run_id, int64_t item_id)
{
    STORE_EXECUTE(store, "INSERT OR IGNORE INTO run_embedded_item VALUES (?, ?)",
                  sql_integer(run_id), sql_integer(item_id));
}

void store_unlink_deleted_items(struct store *store, int64_t run_id)
{
    STORE_EXECUTE(store,
                  "DELETE FROM run_embedded_item WHERE run = ? "
                  "AND NOT EXISTS (SELECT 1 FROM embedded_item WHERE id = item)",
                  sql_integer(run_id));
}

embedded_version_table store_find_embedded_versions(struct store *store, int64_t run_id,
                                                    struct arena *arena)
{
    embedded_version_table versions = {};
    QUERY(row, store,
          "SELECT hash, " ITEM_COLUMNS
          " FROM run_embedded_item CROSS JOIN embedded_item ON id = item WHERE run = ?",
          sql_integer(run_id));
    while (query_next(&row)) {
        const struct embedded_item item = query_read_item(&row);
        if (item.kind != EMBEDDED_SOURCE)
            continue;
        const struct embedded_version version = {hash_build_and_name(&item), item.file_hash};
        TABLE_INTERN(arena, versions, &version, sizeof version.key);
    }
    return versions;
}

bool embedded_versions_conflict(const embedded_version_table *versions,
                                const struct embedded_item *item)
{
    if (!versions->count)
        return false;
    const uint64_t key = hash_build_and_name(item);
    const uint32_t index = TABLE_FIND(*versions, &key, sizeof key);
    return index != NONE && versions->at[index].file_hash != item->file_hash;
}

void store_delete_unused_embedded_items(struct store *store)
{
    store_run_script(
        store, "DELETE FROM run_embedded_item WHERE run NOT IN (SELECT id FROM run);"
               "DELETE FROM embedded_item WHERE id NOT IN (SELECT item FROM run_embedded_item);"
               "DELETE FROM embedded_content WHERE hash NOT IN "
               "    (SELECT content FROM embedded_item WHERE content IS NOT NULL)");
}
