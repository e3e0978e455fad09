#include "errors.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unwind.h>

struct pk_error {
    pk_error_kind kind;
    char *message;
};

static const pk_error out_of_memory = {
    PK_ERROR_LIMIT, "out of memory. Give fewer inputs at a time, or raise the limit (ulimit -v)"};

pk_error *error_out_of_memory()
{
    return (pk_error *)&out_of_memory;
}

struct guard {
    jmp_buf resume_point;
    uintptr_t work_frame; /* the canonical frame address of call_work() */
    struct _Unwind_Exception exception;
};

static thread_local struct guard *innermost_guard;

/* A frame of its own marks where unwinding stops. The address of a local variable would not, since
 * AddressSanitizer moves those off the stack. */
__attribute__((noinline)) static pk_error *call_work(struct guard *guard, pk_error *(*work)(void *),
                                                     void *argument)
{
    guard->work_frame = (uintptr_t)__builtin_dwarf_cfa();
    return work(argument);
}

pk_error *memory_guard(pk_error *(*work)(void *), void *argument)
{
    struct guard guard;
    struct guard *outer = innermost_guard;
    if (setjmp(guard.resume_point)) {
        innermost_guard = outer;
        return error_out_of_memory();
    }
    innermost_guard = &guard;
    pk_error *error = call_work(&guard, work, argument);
    innermost_guard = outer;
    return error;
}

/* Called before each frame's cleanups. _Unwind_GetCFA() is that of the frame's callee. */
static _Unwind_Reason_Code stop_at_guard(int, _Unwind_Action actions, _Unwind_Exception_Class,
                                         struct _Unwind_Exception *,
                                         struct _Unwind_Context *context, void *argument)
{
    struct guard *guard = argument;
    if (actions & _UA_END_OF_STACK || _Unwind_GetCFA(context) >= guard->work_frame)
        longjmp(guard->resume_point, 1);
    return _URC_NO_REASON;
}

void memory_exhausted()
{
    struct guard *guard = innermost_guard;
    if (!guard)
        abort();
    guard->exception = (struct _Unwind_Exception){};
    _Unwind_ForcedUnwind(&guard->exception, stop_at_guard, guard);
    longjmp(guard->resume_point, 1); /* reached only if a frame's unwind table is unusable */
}

void memory_require_room()
{
    enum { PROBE_SIZE = 64 << 10 };
    void *volatile block = malloc(PROBE_SIZE);
    if (!block)
        memory_exhausted();
    free(block);
}

/* Outside any memory_guard(), the out-of-memory error is an ordinary return value. */
static pk_error *propagate_out_of_memory(pk_error *error)
{
    if (error == &out_of_memory && innermost_guard)
        memory_exhausted();
    return error;
}

static pk_error *join(pk_error_kind kind, const char *before, const char *separator,
                      const char *after, const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        return error_out_of_memory();
    pk_error *error = malloc(sizeof *error);
    if (error && asprintf(&error->message, "%s%s%s", before ? before : text, separator,
                          before ? text : after) >= 0) {
        error->kind = kind;
    } else {
        free(error);
        error = error_out_of_memory();
    }
    free(text);
    return error;
}

#define COMPOSE(result, kind, before, separator, after) \
    va_list arguments; \
    va_start(arguments, format); \
    pk_error *const result = join(kind, before, separator, after, format, arguments); \
    va_end(arguments)

pk_error *error_create(pk_error_kind kind, const char *format, ...)
{
    COMPOSE(error, kind, nullptr, "", "");
    return propagate_out_of_memory(error);
}

pk_error *error_from_errno(const char *format, ...)
{
    if (errno == ENOMEM)
        return propagate_out_of_memory(error_out_of_memory());
    COMPOSE(error, PK_ERROR_IO, nullptr, ": ", strerror(errno));
    return propagate_out_of_memory(error);
}

pk_error *error_prefix(pk_error *error, const char *format, ...)
{
    if (!error || error == &out_of_memory)
        return error;
    COMPOSE(longer, error->kind, nullptr, ": ", error->message);
    pk_error_destroy(error);
    return propagate_out_of_memory(longer);
}

pk_error *error_advise(pk_error *error, const char *format, ...)
{
    if (!error || error == &out_of_memory)
        return error;
    COMPOSE(longer, error->kind, error->message, ". ", nullptr);
    pk_error_destroy(error);
    return propagate_out_of_memory(longer);
}

pk_error_kind pk_error_get_kind(const pk_error *error)
{
    return error->kind;
}

const char *pk_error_message(const pk_error *error)
{
    return error->message;
}

void pk_error_destroy(pk_error *error)
{
    if (!error || error == &out_of_memory)
        return;
    free(error->message);
    free(error);
}
