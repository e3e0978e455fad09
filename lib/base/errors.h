/* Errors: a kind for programs, a sentence for people. nullptr is success. */
#pragma once

#include "base.h"
#include <profkit/error.h>

__attribute__((returns_nonnull))
PK_MUST_USE PRINTF_LIKE(2) pk_error *error_create(pk_error_kind kind, const char *format, ...);

/* "<text>: <what errno says>". */
__attribute__((returns_nonnull))
PK_MUST_USE PRINTF_LIKE(1) pk_error *error_from_errno(const char *format, ...);

/* Put "<text>: " before the message, or ". <text>" after it. nullptr passes through. */
PK_MUST_USE PRINTF_LIKE(2) pk_error *error_prefix(pk_error *error, const char *format, ...);
PK_MUST_USE PRINTF_LIKE(2) pk_error *error_advise(pk_error *error, const char *format, ...);

/* The one out-of-memory error. It needs no allocation, and may be compared by address. */
pk_error *error_out_of_memory();

/* Runs `work`, and returns error_out_of_memory() if it calls memory_exhausted(). Every public
 * function and every worker thread goes through it. */
PK_MUST_USE pk_error *memory_guard(pk_error *(*work)(void *), void *argument);

/* Unwinds to this thread's innermost memory_guard(), and runs every CLEANUP on the way. The
 * functions above that build an error call it too, after destroying their `error` argument, so that
 * no caller can mistake a failed allocation for a bad input. */
[[noreturn]] void memory_exhausted();

/* Calls memory_exhausted() unless a moderate malloc() succeeds now. It goes before calls of library
 * code that crashes or leaks when a small allocation fails, and whose allocator cannot be replaced
 * for our calls alone: capstone, libdw's hash tables, glibc's regcomp() and minizip. */
void memory_require_room();

static inline void error_release(pk_error **error)
{
    pk_error_destroy(*error);
}

/* Declares an error that is destroyed with its scope: for one that is held across an allocation. */
#define SCOPED_ERROR(name) CLEANUP(error_release) pk_error *name

/* Moves the error out of a SCOPED_ERROR. */
static inline pk_error *error_take(pk_error **error)
{
    pk_error *taken = *error;
    *error = nullptr;
    return taken;
}

/* Returns from the calling function if `call` fails. */
#define TRY(call) \
    do { \
        pk_error *failure_ = (call); \
        if (failure_) \
            return failure_; \
    } while (0)
