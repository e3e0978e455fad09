/* Parsing a command's arguments. */
#pragma once

#include "command.h"

/* Parses `words`, of which the first is the command's name, and runs the command. */
int command_main(const struct command *command, int count, char **words);
