#include "sql_report.h"

#include "append.h"
#include "heading.h"
#include "report_runner.h"
#include "stored_runs.h"
#include "table.h"
#include "user_query.h"

static void begin_result(void *context, const char *const *titles, uint32_t count)
{
    struct table *table = context;
    if (table->columns.count)
        page_gap(table->page);
    *table = (struct table){.page = table->page};
    for (uint32_t i = 0; i < count; i++)
        table_column(table, titles[i], COLUMN_FIGURE);
}

static void add_result_cell(void *context, struct store_cell cell)
{
    struct table *table = context;
    if (cell.text && !cell.is_number)
        table->columns.at[table->next_column].kind = COLUMN_TEXT;
    (cell.is_number ? table_numeral : table_text)(table, cell.text);
}

static void end_result(void *table)
{
    table_end(table);
}

static bool has_items(const char *const *list)
{
    return list && *list;
}

/* A single store that no option modifies is queried in place. */
static bool is_single_store(const char *const *inputs, const pk_open_options *options)
{
    uint8_t head[16];
    struct stat status;
    return has_items(inputs) && !inputs[1] &&
           !(options &&
             (has_items(options->symbols) || has_items(options->where) ||
              has_items(options->runs) || options->has_time_range || options->rate_hz > 0)) &&
           store_detect(file_head(inputs[0], head, sizeof head, &status));
}

/* Runs retain their ids if all have one and those ascend, as with one store. */
static int64_t *create_store_ids(const struct profile *profile, struct arena *arena)
{
    bool retains_ids = true;
    for (uint32_t run = 0; run < profile->runs.count; run++)
        retains_ids &=
            profile->runs.at[run].store_id > (run ? profile->runs.at[run - 1].store_id : -1);
    int64_t *store_ids = NEW(arena, int64_t, profile->runs.count);
    for (uint32_t run = 0; run < profile->runs.count; run++)
        store_ids[run] = retains_ids ? profile->runs.at[run].store_id : RUN_ID_NEXT;
    return store_ids;
}

static pk_error *create_memory_store(struct store *store, struct page *page,
                                     const char *const *inputs, const pk_open_options *options)
{
    PROFILE_HANDLE(handle);
    struct snapshot *snapshot;
    TRY(profile_handle_open(
        &(struct open_request){inputs, options, DIMENSIONS_ALL | DIMENSION_SAMPLE_LOGS}, &handle));
    TRY(profile_handle_get_snapshot(handle, SNAPSHOT_LINES, &snapshot));
    warn_of_diagnostics(&snapshot->names, &handle->listener);
    TRY(store_open(store, "the captures", STORE_MEMORY, (struct lock_policy){}));
    append_labelled_runs(store, snapshot,
                         create_store_ids(snapshot_get_profile(snapshot), &page->arena),
                         handle->jobs);
    TRY(store_commit(store));
    return check_report_inputs(page, handle);
}

pk_error *write_sql_report(struct page *page, const char *sql, const char *const *inputs,
                           const pk_open_options *options)
{
    STORE(store);
    TRY(is_single_store(inputs, options)
            ? store_open(&store, inputs[0], STORE_READ, get_lock_policy(options))
            : create_memory_store(&store, page, inputs, options));
    struct table table = {.page = page};
    TRY(store_query(&store, sql,
                    &(struct store_listener){begin_result, add_result_cell, end_result, &table}));
    return store_take_error(&store);
}
