/* Errors. A function that can fail returns NULL on success, and else an error that the caller
 * owns. The library never prints or exits. A failed call, even one that ran out of memory, releases
 * what it acquired and leaves its profile usable. */
#ifndef PROFKIT_ERROR_H
#define PROFKIT_ERROR_H

#ifdef __cplusplus
#define PK_API extern "C" __attribute__((visibility("default")))
#else
#define PK_API __attribute__((visibility("default")))
#endif
#define PK_MUST_USE __attribute__((warn_unused_result))

typedef struct pk_error pk_error;

typedef enum pk_error_kind {
    PK_ERROR_IO = 1,    /* a file cannot be read or written */
    PK_ERROR_FORMAT,    /* an input is foreign or damaged */
    PK_ERROR_TRUNCATED, /* an input is incomplete, or was truncated while it was read */
    PK_ERROR_MISMATCH,  /* the inputs do not belong together, or lack what was asked for */
    PK_ERROR_LIMIT,     /* an input is past a stated limit, or memory ran out */
    PK_ERROR_USAGE,     /* an argument is invalid, or a query needs data that was not retained */
} pk_error_kind;

PK_API pk_error_kind pk_error_get_kind(const pk_error *error);

/** The file, the place, the cause and what to try. It lasts as long as the error, and may quote
 *  an input's bytes: pk_print_message() makes it safe for a terminal. */
PK_API const char *pk_error_message(const pk_error *error);

/** Accepts NULL. */
PK_API void pk_error_destroy(pk_error *error);

#endif
