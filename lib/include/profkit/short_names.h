/* Function names shortened to a display width. docs/terminal.md describes the forms. */
#ifndef PROFKIT_SHORT_NAMES_H
#define PROFKIT_SHORT_NAMES_H

#include <profkit/error.h>
#include <stddef.h>

typedef struct pk_short_names pk_short_names;

/** Shortens the `count` function names or row labels in `names`, which are displayed together, to
 *  at most `width` terminal columns each. A name that fits is unchanged. Equal names get equal
 *  results, and different names different ones, unless `width` is less than a serial number such
 *  as "#12". `names` need not outlive the call. It fails with PK_ERROR_USAGE if `out` or a name is
 *  NULL. The caller releases `*out`. */
PK_API PK_MUST_USE pk_error *pk_short_names_create(const char *const *names, size_t count,
                                                   size_t width, pk_short_names **out);

/** Accepts NULL. */
PK_API void pk_short_names_destroy(pk_short_names *names);

/** The short form of `names[index]`, or NULL if `index` is out of range. It is valid UTF-8 that is
 *  safe for a terminal: control characters and invalid bytes appear as \xNN. */
PK_API const char *pk_short_names_get(const pk_short_names *names, size_t index);

#endif
