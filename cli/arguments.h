/* A command's parsed arguments. */
#pragma once

#include "command.h"

struct given_option {
    const struct option_spec *spec;
    const char *value;
};

struct arguments {
    const struct command *command;
    const char *const *operands; /* ends with nullptr */
    size_t operand_count;
    char **words; /* the whole command line, as typed */
    struct given_option *given;
    size_t given_count;
    void **owned;
    size_t owned_count;
    /* The shared options, ready for the library. */
    pk_open_options open;
    pk_query query;
    pk_output output;
};

/* The last value given, "" for an option that takes none, or nullptr. */
const char *option_value(const struct arguments *arguments, const char *name);

/* All the values given. The list lasts as long as the arguments. */
const char *const *option_list(struct arguments *arguments, const char *name);

/* Two lists as one, which lasts as long as the arguments. */
const char *const *list_join(struct arguments *arguments, const char *const *first,
                             const char *const *second);

/* All values joined with newlines, as a filter of pk_query takes them; nullptr if there is none. */
const char *option_join_values(struct arguments *arguments, const char *name);

/* These leave `*out` unchanged if the option is absent. For an invalid value they print a usage
 * error and return false. Bounds are inclusive. */
bool option_parse_integer(const struct arguments *arguments, const char *name, uint64_t min,
                          uint64_t max, uint64_t *out);
bool option_parse_decimal(const struct arguments *arguments, const char *name, double min,
                          double max, double *out);
bool option_parse_percent(const struct arguments *arguments, const char *name, double *out);
bool option_choice(const struct arguments *arguments, const char *name, const char *const *choices,
                   int *out);

/* Zeroed memory that lasts as long as the arguments. */
void *arguments_alloc(struct arguments *arguments, size_t size);
void arguments_deinit(struct arguments *arguments);
