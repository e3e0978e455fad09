/* Keeping runs: in a SQLite store, or added up in a gmon.sum. */
#ifndef PROFKIT_STORE_H
#define PROFKIT_STORE_H

#include <profkit/report.h>

typedef struct pk_merge_result {
    size_t runs;     /* that were added or repaired */
    size_t skipped;  /* that were in the store already, or were skipped under `keep_going` */
    size_t resolved; /* other stored runs that gained symbols or lines; only from pk_import() */
} pk_merge_result;

/** Add the runs of `inputs`, with these KEY=VALUE labels, to the store at `path`, creating it if
 *  need be. It is one transaction, and waits for any other import. A run that the store has is not
 *  added again, but gains labels, symbols or samples that it lacks. With binaries or `symbols` and
 * no capture, the modules that the store has no symbols for are resolved. */
PK_API PK_MUST_USE pk_error *pk_import(const char *path, const char *const *inputs,
                                       const char *const *labels, const pk_open_options *options,
                                       pk_merge_result *result);

/** Delete the runs that `where` and `runs` of `options` select, and every name and path that only
 *  they use. Selecting none, or giving neither, is an error. Sets `*run_count` unless it is NULL.
 */
PK_API PK_MUST_USE pk_error *pk_remove_runs(const char *path, const pk_open_options *options,
                                            size_t *run_count);

/** Set the KEY=VALUE `labels` of the runs that are selected likewise. KEY= removes a label. */
PK_API PK_MUST_USE pk_error *pk_label_runs(const char *path, const char *const *labels,
                                           const pk_open_options *options, size_t *run_count);

/** Add up gmon.out files without loss. `path` may be among the inputs. */
PK_API PK_MUST_USE pk_error *pk_sum(const char *path, const char *const *inputs,
                                    const pk_open_options *options, pk_merge_result *result);

/** Run read-only SQL on a store, or on any other inputs as if they were imported into one. */
PK_API PK_MUST_USE pk_error *pk_sql(const char *sql, const char *const *inputs,
                                    const pk_open_options *options, const pk_output *output);

#endif
