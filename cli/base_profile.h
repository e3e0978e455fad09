/* The base of a command that optionally compares: --base and its companions. */
#pragma once

#include "arguments.h"

#define BASE_OPTIONS \
    {"base", "INPUT", "compare with these captures; repeatable"}, \
        {"base-symbols", "PATH", "--symbols for the base only; repeatable"}, \
        {"base-where", "KEY=VALUE", "--where for the base, in place of the others; repeatable"}, \
        {"base-run", "ID", "--run for the base; repeatable"}

/* Prints a usage error and returns false if an option that needs --base is given without it. */
bool check_base_options(const struct arguments *arguments);

/* A base that names no binary of its own uses the binaries among the operands. */
PK_MUST_USE pk_error *open_base_profile(struct arguments *arguments, pk_profile **out);
