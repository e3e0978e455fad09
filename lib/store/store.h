/* An open store: a SQLite connection within one transaction. data/schema.sql is the layout. */
#pragma once

#include "hash.h"
#include "signal_deferral.h"
#include <profkit/profile.h>
#include <sqlite3.h>
#include <sys/stat.h>

enum { STORE_VERSION = 2 };

enum store_mode {
    STORE_READ,   /* one consistent state, while writers continue */
    STORE_UPDATE, /* waits for other writers */
    STORE_CREATE, /* the same, but creates the store if it is absent */
    STORE_MEMORY, /* an empty store with no file */
};

/* How to wait for a lock. Zero-initialized, it waits silently for the default timeout. */
struct lock_policy {
    const pk_listener *listener; /* may be nullptr */
    double timeout_seconds;
};

/* Zero-initialize it. */
struct store {
    sqlite3 *db;
    const char *path;
    int64_t version;
    /* The first failure. After it statements do nothing, and queries have no rows. */
    pk_error *error;
    struct arena arena;
    number_map statement_indexes; /* from the address of the SQL text */
    VEC(sqlite3_stmt *) statements;

    struct lock_policy lock_policy;
    int64_t wait_start_ms;
    bool has_announced_wait;
    struct signal_deferral signals; /* active while the file is being modified */
    bool is_unlocked; /* it is read without locks, and must still have `initial_status` */
    struct stat initial_status;
};

bool store_detect(struct bytes head);

/* Call store_close() even if it fails. The store must not be moved afterwards. */
PK_MUST_USE pk_error *store_open(struct store *store, const char *path, enum store_mode mode,
                                 struct lock_policy lock_policy);

/* Rolls back what was not committed. */
void store_close(struct store *store);
#define STORE(name) CLEANUP(store_close) struct store name = {}

/* Replaces all tables and views with those of an empty store of STORE_VERSION. */
void store_reset_schema(struct store *store);

/* Moves the first failure to the caller; nullptr if there was none. */
PK_MUST_USE pk_error *store_take_error(struct store *store);

/* Commits unless a statement failed. */
PK_MUST_USE pk_error *store_commit(struct store *store);

/* After store_commit(): rewrites the file, so that no deleted bytes remain in it. */
PK_MUST_USE pk_error *store_vacuum(struct store *store);

/* Records SQLite's last failure, unless there is an earlier one. */
void store_fail(struct store *store);

/* Records that a row of `table` is missing or invalid, unless there is an earlier failure. */
void store_fail_corrupt(struct store *store, const char *table);

/* Runs statements that have no parameters, without caching them. */
void store_run_script(struct store *store, const char *sql);

/* Finalizes the cached statements. */
void store_clear_statements(struct store *store);

/* For CLEANUP. */
static inline void finalize_statement(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
}
