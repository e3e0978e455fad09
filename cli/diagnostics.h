/* What the program says on standard error. */
#pragma once

#include "command.h"

/* Prints warnings. */
pk_listener terminal_listener();

/* Sets the progress callbacks of `options`, if standard error is a terminal. */
void enable_terminal_progress(pk_open_options *options);

__attribute__((format(printf, 1, 2))) void say(const char *format, ...);

/* Returns the exit status. */
int print_error(const pk_error *error);

/* Prints and destroys the error, if there is one. Returns the exit status. */
int finish(pk_error *error);

/* Returns STATUS_USAGE. `command` may be nullptr. */
__attribute__((format(printf, 2, 3))) int usage_error(const struct command *command,
                                                      const char *format, ...);
