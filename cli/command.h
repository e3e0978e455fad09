/* The descriptor of a command. A command is a file in commands/ and a row in command_table.c. */
#pragma once

#include <profkit/profkit.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum status { STATUS_DONE, STATUS_FAILED, STATUS_USAGE, STATUS_SLOWER };

struct option_spec {
    const char *name;
    const char *argument; /* what help calls its value; nullptr if it takes none */
    const char *help;
    char letter;
};

/* Shared options that have no meaning for a command. Passing one is a usage error. */
struct unsupported_options {
    const char *names;  /* separated by spaces */
    const char *reason; /* completes "COMMAND does not take --NAME: " */
};

#define UNSUPPORTED_BY {"by", "only 'profkit flat' and 'profkit diff' group their rows by a key"}
#define UNSUPPORTED_RELATIVE {"relative", "its output has no shares of the whole profile"}
#define QUERY_OPTIONS \
    "metric by inlines function focus exclude hide module thread cpu tag relative top"

struct arguments;

struct command {
    const char *name;
    const char *operands;
    const char *summary; /* a line for the list of commands */
    const char *details; /* a paragraph for its own help, or nullptr */
    const char *example; /* one or more lines */
    /* A command takes every shared option that is not listed here. Ends at an entry with no names;
     * may be nullptr. */
    const struct unsupported_options *unsupported_options;
    const struct option_spec *own_options; /* ends at one with no name; may be nullptr */
    const char *own_format; /* a value of --format that only this command takes; or nullptr */
    int (*run)(struct arguments *arguments);
    int (*run_raw)(int count, char **words); /* in place of `run`, for its own kind of arguments */
};
