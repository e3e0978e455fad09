#include "store.h"

#include "embedded.h"
#include "file.h"
#include "file_system.h"
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { APPLICATION_ID = 1886546804 };
enum { DEFAULT_TIMEOUT_SECONDS = 600, ANNOUNCEMENT_DELAY_MS = 1000, RETRY_INTERVAL_MAX_MS = 50 };
enum { INSTRUCTIONS_PER_SIGNAL_CHECK = 100000 };

bool store_detect(struct bytes head)
{
    return bytes_start_with(head, "SQLite format 3");
}

static double get_timeout_seconds(const struct store *store)
{
    double seconds = store->lock_policy.timeout_seconds;
    return seconds > 0 ? seconds : DEFAULT_TIMEOUT_SECONDS;
}

/* Returns the path of a file of the write-ahead log that this user cannot write, or nullptr. */
static const char *find_foreign_log_file(const char *store_path, struct arena *arena)
{
    const char *paths[] = {JOIN(arena, store_path, "-shm"), JOIN(arena, store_path, "-wal")};
    for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
        if (access(store_path, W_OK) == 0 && path_is_file(paths[i]) && access(paths[i], W_OK) != 0)
            return paths[i];
    return nullptr;
}

static pk_error *create_database_error(const struct store *store)
{
    int code = sqlite3_errcode(store->db);
    if (code == SQLITE_NOMEM)
        memory_exhausted();
    if (code == SQLITE_BUSY)
        return error_create(PK_ERROR_IO,
                            "%s: another process still had the store locked after %" PRId64
                            " s. The store is as it was. End that process, or raise --lock-timeout",
                            store->path, round_saturating(get_timeout_seconds(store)));
    SCRATCH(scratch);
    const char *log_path =
        code == SQLITE_READONLY ? find_foreign_log_file(store->path, &scratch) : nullptr;
    if (log_path)
        return error_create(PK_ERROR_IO,
                            "%s: another user's reader left this file, which blocks writes. When "
                            "no process has the store open, delete it and the empty %s-wal",
                            log_path, store->path);
    bool is_corrupt = code == SQLITE_CORRUPT || code == SQLITE_ERROR || code == SQLITE_CONSTRAINT;
    const char *advice =
        code == SQLITE_NOTADB ? "The store comes first: profkit import STORE INPUT..."
        : is_corrupt          ? "The store is corrupt: import its captures into a new one"
                     : "The store is as it was. Check the free space, and that the file and its "
                       "directory can be written";
    int cause =
        code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(store->db) : 0;
    return error_create(is_corrupt || code == SQLITE_NOTADB ? PK_ERROR_FORMAT : PK_ERROR_IO,
                        "%s: %s%s%s. %s", store->path, sqlite3_errmsg(store->db), cause ? ": " : "",
                        cause ? strerror(cause) : "", advice);
}

void store_fail(struct store *store)
{
    if (!store->error)
        store->error = create_database_error(store);
}

void store_fail_corrupt(struct store *store, const char *table)
{
    if (!store->error)
        store->error = error_create(
            PK_ERROR_FORMAT,
            "%s: table %s: a row is missing, or a value is out of range. The store is corrupt or "
            "was edited: delete the affected runs with 'profkit remove', or import the captures "
            "into a new store",
            store->path, table);
}

pk_error *store_take_error(struct store *store)
{
    struct stat status;
    if (store->is_unlocked && (stat(store->path, &status) != 0 ||
                               file_mtime_ns(&status) != file_mtime_ns(&store->initial_status)))
        return error_create(PK_ERROR_IO,
                            "%s: the store changed while it was being read without write access, "
                            "which its locks need. Run the command again",
                            store->path);
    return error_take(&store->error);
}

void store_run_script(struct store *store, const char *sql)
{
    if (!store->error && sqlite3_exec(store->db, sql, nullptr, nullptr, nullptr) != SQLITE_OK)
        store_fail(store);
}

void store_clear_statements(struct store *store)
{
    for (sqlite3_stmt *statement; store->db && (statement = sqlite3_next_stmt(store->db, nullptr));)
        sqlite3_finalize(statement);
    arena_deinit(&store->arena);
    store->statement_indexes = (number_map){};
    store->statements = (typeof(store->statements)){};
}

/* The first value of the result as text in `arena`, or "". */
static const char *read_scalar(struct store *store, struct arena *arena, const char *sql)
{
    CLEANUP(finalize_statement) sqlite3_stmt *statement = nullptr;
    if (store->error)
        return "";
    int status = sqlite3_prepare_v2(store->db, sql, -1, &statement, nullptr);
    status = status == SQLITE_OK ? sqlite3_step(statement) : status;
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        store_fail(store);
    const unsigned char *text = status == SQLITE_ROW ? sqlite3_column_text(statement, 0) : nullptr;
    return text ? arena_strdup(arena, (const char *)text) : "";
}

static int64_t read_integer(struct store *store, const char *sql)
{
    SCRATCH(scratch);
    return strtoll(read_scalar(store, &scratch, sql), nullptr, 10);
}

void store_reset_schema(struct store *store)
{
    store_clear_statements(store);
    /* What the user added to a store stays, unless its name is taken. */
    if (store->version)
        store_run_script(store, (const char *)embedded_file("drop_version_1.sql").start);
    store_run_script(store, (const char *)embedded_file("schema.sql").start);
    store->version = STORE_VERSION;
}

static int64_t get_monotonic_ms()
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* SQLite's busy handler: returns whether to retry. It must not allocate. */
static int wait_for_lock(void *context, int attempt_count)
{
    struct store *store = context;
    if (!attempt_count)
        store->wait_start_ms = get_monotonic_ms();
    int64_t elapsed_ms = get_monotonic_ms() - store->wait_start_ms;
    if ((double)elapsed_ms >= 1000 * get_timeout_seconds(store) ||
        signal_deferral_is_pending(&store->signals))
        return 0;
    const pk_listener *listener = store->lock_policy.listener;
    if (elapsed_ms >= ANNOUNCEMENT_DELAY_MS && !store->has_announced_wait && listener &&
        listener->warning) {
        char message[1024];
        snprintf(message, sizeof message,
                 "%.800s: waiting up to %" PRId64 " s for another process to unlock the store",
                 store->path, round_saturating(get_timeout_seconds(store)));
        listener->warning(listener->context, message);
        store->has_announced_wait = true;
    }
    usleep(1000 * (unsigned)MIN(attempt_count + 1, RETRY_INTERVAL_MAX_MS));
    return 1;
}

static int is_interrupted(void *signals)
{
    return signal_deferral_is_pending(signals);
}

static pk_error *check_schema(struct store *store, enum store_mode mode)
{
    int64_t application_id = read_integer(store, "PRAGMA application_id");
    store->version = read_integer(store, "PRAGMA user_version");
    bool is_empty = !application_id && !read_integer(store, "SELECT count(*) FROM sqlite_master");
    TRY(store_take_error(store));
    if (is_empty && (mode == STORE_CREATE || mode == STORE_MEMORY)) {
        store->version = 0;
        return nullptr;
    }
    if (application_id != APPLICATION_ID)
        return error_create(PK_ERROR_FORMAT,
                            "%s: a SQLite database, but not a profkit store. Name another file",
                            store->path);
    if (store->version < 1 || store->version > STORE_VERSION)
        return error_create(PK_ERROR_FORMAT,
                            "%s: the store has format version %" PRId64 ", and this profkit knows "
                            "only 1 to %d. Use a newer profkit",
                            store->path, store->version, STORE_VERSION);
    return nullptr;
}

/* A reader of a store in WAL mode creates two files beside it. Without write access it cannot do
 * that or cannot remove them, and if no writer has them open, it does not need them. */
static bool must_read_unlocked(struct store *store, struct arena *arena)
{
    enum { WRITE_VERSION_OFFSET = 18, WAL_VERSION = 2 };
    const char *path = path_real(arena, store->path);
    if (access(path, W_OK) == 0 && access(path_directory(arena, path), W_OK) == 0)
        return false;
    uint8_t buffer[WRITE_VERSION_OFFSET + 1];
    struct bytes head = file_head(path, buffer, sizeof buffer, &store->initial_status);
    return head.size == sizeof buffer && buffer[WRITE_VERSION_OFFSET] == WAL_VERSION &&
           !path_is_file(JOIN(arena, path, "-wal"));
}

static const char *create_uri(struct store *store, enum store_mode mode, struct arena *arena)
{
    if (mode == STORE_MEMORY)
        return ":memory:";
    store->is_unlocked = mode == STORE_READ && must_read_unlocked(store, arena);
    byte_vec uri = {};
    const char *prefix = *store->path == '/' ? "file://" : "file:./";
    VEC_APPEND(arena, uri, prefix, strlen(prefix));
    for (const char *c = store->path; *c; c++) {
        const char *text =
            strchr("%?#", *c) ? JOIN(arena, "%", arena_hex(arena, (uint8_t *)c, 1)) : nullptr;
        VEC_APPEND(arena, uri, text ? text : c, text ? 3 : 1);
    }
    return JOIN(arena, arena_copy(arena, uri.at, uri.count),
                store->is_unlocked ? "?immutable=1" : "");
}

pk_error *store_open(struct store *store, const char *path, enum store_mode mode,
                     struct lock_policy lock_policy)
{
    *store = (struct store){.path = path, .lock_policy = lock_policy};
    SCRATCH(scratch);
    /* SQLite would open it read-only, and leave log files that its owner cannot write. */
    if ((mode == STORE_CREATE || mode == STORE_UPDATE) && path_is_file(path) &&
        access(path, W_OK) != 0)
        return error_advise(error_from_errno("%s", path), "The store is as it was");
    /* A reader asks for write access too, to recover after a writer that was killed. */
    int flags = SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI | SQLITE_OPEN_READWRITE |
                (mode == STORE_CREATE || mode == STORE_MEMORY ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(create_uri(store, mode, &scratch), &store->db, flags, nullptr) != SQLITE_OK)
        return create_database_error(store);
    sqlite3_busy_handler(store->db, wait_for_lock, store);
    /* A store may come from anyone: nothing in it runs unless the user's query asks for it. */
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    if (mode == STORE_READ) {
        store_run_script(store, "PRAGMA query_only = 1; BEGIN");
        return check_schema(store, mode);
    }
    /* WAL mode needs shared memory, which processes on different hosts do not have. */
    if (mode != STORE_MEMORY && is_on_network_file_system(path) &&
        read_integer(store, "PRAGMA application_id") == APPLICATION_ID)
        store_run_script(store, "PRAGMA journal_mode = DELETE");
    store_run_script(store, "PRAGMA secure_delete = 0; BEGIN IMMEDIATE");
    TRY(check_schema(store, mode));
    if (mode != STORE_MEMORY) {
        signal_deferral_begin(&store->signals);
        sqlite3_progress_handler(store->db, INSTRUCTIONS_PER_SIGNAL_CHECK, is_interrupted,
                                 &store->signals);
    }
    if (!store->version)
        store_reset_schema(store);
    return store_take_error(store);
}

/* Copies the write-ahead log into the store's own file. Returns whether a reader prevented that. */
static bool checkpoint(struct store *store)
{
    int frame_count = 0, copied_count = 0;
    sqlite3_wal_checkpoint_v2(store->db, nullptr, SQLITE_CHECKPOINT_PASSIVE, &frame_count,
                              &copied_count);
    return copied_count < frame_count;
}

pk_error *store_commit(struct store *store)
{
    store_clear_statements(store);
    store_run_script(store, "COMMIT");
    TRY(store_take_error(store));
    if (!store->signals.is_active || is_on_network_file_system(store->path))
        return nullptr;
    /* In WAL mode no reader blocks a writer. The first transaction runs without it, since it writes
     * each page twice. If the store is busy now, the next writer makes the change. */
    sqlite3_progress_handler(store->db, 0, nullptr, nullptr);
    sqlite3_busy_handler(store->db, nullptr, nullptr);
    sqlite3_exec(store->db, "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr);
    checkpoint(store);
    sqlite3_busy_handler(store->db, wait_for_lock, store);
    return nullptr;
}

pk_error *store_vacuum(struct store *store)
{
    store_run_script(store, "VACUUM");
    TRY(error_prefix(store_take_error(store), "the runs were deleted, but their bytes may remain"));
    /* A reader of an earlier state still needs the old pages. */
    if (sqlite3_wal_checkpoint_v2(store->db, nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr,
                                  nullptr) == SQLITE_OK)
        return nullptr;
    return error_create(PK_ERROR_IO,
                        "%s: the runs were deleted, but their bytes remain in the file until the "
                        "other processes that are reading it have closed it",
                        store->path);
}

void store_close(struct store *store)
{
    /* The last connection to close copies the write-ahead log into the file. */
    if (store->db && !store->signals.is_active)
        signal_deferral_begin(&store->signals);
    store_clear_statements(store);
    sqlite3_close_v2(store->db);
    pk_error_destroy(store->error);
    signal_deferral_end(&store->signals);
    *store = (struct store){};
}
