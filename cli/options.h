/* The options that several commands share. */
#pragma once

#include "arguments.h"

/* Returns the option at `index` among those that the command takes, its own first; nullptr past the
 * last. */
const struct option_spec *command_option(const struct command *command, size_t index);

/* Returns why the command does not take the shared option `name`, or nullptr if it takes it. */
const char *find_unsupported_reason(const struct command *command, const char *name);

/* Fills `open`, `query` and `output`. */
bool read_shared_options(struct arguments *arguments);
extern const struct option_spec shared_options[];
extern const struct unsupported_options store_edit_unsupported_options[];
extern const char *const group_names[], *const format_names[];

/* Has the runs kept apart, as far as the query needs. */
void keep_runs(struct arguments *arguments);
