/* The table of commands. */
#pragma once

#include "command.h"

/* Ends with nullptr. */
extern const struct command *const commands[];
extern const struct command command_gprof;
