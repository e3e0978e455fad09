/* Help, from the tables of commands and options. */
#pragma once

#include "command.h"

void print_overview(FILE *stream, const struct command *const *commands);
void print_option(const struct option_spec *spec);
void print_command_help(const struct command *command);
