/* Running another program to completion. */
#pragma once

#include "arena.h"
#include "bytes.h"

struct subprocess_request {
    const char *const *argv;    /* ends with nullptr; argv[0] is searched for as execvp() does */
    struct bytes input;         /* its standard input, which is a regular file */
    const char *unset_variable; /* removed from its environment, unless nullptr */
};

/* Runs the program without a shell, and sets `*output`, in `arena`, to its standard output. Fails
 * if it cannot be started or does not exit with status 0; the error quotes its standard error. */
PK_MUST_USE pk_error *subprocess_run(const struct subprocess_request *request, struct arena *arena,
                                     struct bytes *output);
