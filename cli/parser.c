#include "parser.h"

#include "diagnostics.h"
#include "help.h"
#include "options.h"
#include "suggestion.h"
#include <getopt.h>
#include <string.h>

enum { OPTIONS_MAX = 64, FIRST_LONG = 256 };

static int unknown_option(const struct command *command, const char *word)
{
    struct suggestion suggestion = {word + strspn(word, "-")};
    const struct option_spec *spec;
    for (size_t i = 0; (spec = command_option(command, i)); i++)
        suggestion_offer(&suggestion, spec->name);
    return usage_error(command,
                       suggestion.best ? "%s has no option '%s'. Did you mean '--%s'?"
                                       : "%s has no option '%s'",
                       command->name, word, suggestion.best);
}

/* Fills `specs` with the command's own options and all shared ones, so that getopt_long() also
 * recognizes those that the command rejects. */
static void list_options(const struct command *command, const struct option_spec **specs)
{
    for (const struct option_spec *spec = command->own_options; spec && spec->name; spec++)
        *specs++ = spec;
    for (const struct option_spec *spec = shared_options; spec->name; spec++)
        *specs++ = spec;
}

static bool check_options_supported(const struct arguments *arguments)
{
    const struct command *command = arguments->command;
    for (size_t i = 0; i < arguments->given_count; i++) {
        const char *name = arguments->given[i].spec->name;
        const char *reason = find_unsupported_reason(command, name);
        if (reason) {
            usage_error(command, "%s does not take --%s: %s", command->name, name, reason);
            return false;
        }
    }
    return true;
}

static int parse(struct arguments *arguments, int count, char **words)
{
    const struct command *command = arguments->command;
    const struct option_spec *specs[OPTIONS_MAX] = {};
    list_options(command, specs);
    struct option longs[OPTIONS_MAX] = {};
    char letters[2 * OPTIONS_MAX] = "-:", *letter = letters + 2; /* operands in place; quiet */
    for (size_t i = 0; specs[i]; i++) {
        const struct option_spec *spec = specs[i];
        longs[i] = (struct option){spec->name, spec->argument != nullptr, nullptr,
                                   spec->letter ? spec->letter : FIRST_LONG + (int)i};
        if (spec->letter)
            *letter++ = spec->letter;
        if (spec->letter && spec->argument)
            *letter++ = ':';
    }
    const char **operands = arguments_alloc(arguments, (size_t)count * sizeof *operands);
    arguments->operands = operands;
    arguments->given = arguments_alloc(arguments, (size_t)count * sizeof *arguments->given);
    for (int code, at = 1; (code = getopt_long(count, words, letters, longs, nullptr)) != -1;
         at = optind) {
        if (code == '?')
            return unknown_option(command, words[at]);
        if (code == ':')
            return usage_error(command, "%s needs a value", words[at]);
        if (code == 'h')
            return print_command_help(command), -1;
        if (code == 1)
            operands[arguments->operand_count++] = optarg;
        for (size_t i = 0; longs[i].name; i++)
            if (longs[i].val == code)
                arguments->given[arguments->given_count++] =
                    (struct given_option){specs[i], optarg ? optarg : ""};
    }
    while (optind < count)
        operands[arguments->operand_count++] = words[optind++];
    return check_options_supported(arguments) && read_shared_options(arguments) ? STATUS_DONE
                                                                                : STATUS_USAGE;
}

int command_main(const struct command *command, int count, char **words)
{
    if (command->run_raw)
        return command->run_raw(count, words);
    struct arguments arguments = {.command = command, .words = words};
    int status = parse(&arguments, count, words);
    if (status == STATUS_DONE)
        status = command->run(&arguments);
    arguments_deinit(&arguments);
    return status < 0 ? STATUS_DONE : status; /* after help */
}
