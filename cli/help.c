#include "help.h"

#include "options.h"
#include <string.h>

enum { WIDTH = 100, OPTION_WIDTH = 26 };

static void print_wrapped(const char *text)
{
    while (strlen(text) > WIDTH) {
        const char *blank = memrchr(text, ' ', WIDTH);
        printf("%.*s\n", (int)(blank - text), text);
        text = blank + 1;
    }
    puts(text);
}

void print_overview(FILE *stream, const struct command *const *commands)
{
    fputs("profkit reads profiler captures from any target and reports where the time went.\n\n"
          "Usage: profkit COMMAND [OPTION]... INPUT...\n\nCommands:\n",
          stream);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(stream, "  %-9s %s\n", (*command)->name, (*command)->summary);
    fputs("\nAn INPUT is a capture, a store, an executable or library, a folder of these, - for\n"
          "standard input, or @FILE for a list. Order does not matter, and captures are merged.\n"
          "With no capture, ./gmon.out is read.\n\n"
          "Example:\n  profkit flat ./app gmon.out\n  profkit graph cpu.pprof --symbols ~/MyApp\n\n"
          "'profkit COMMAND --help' has the options, and 'profkit --version' the version.\n",
          stream);
}

void print_option(const struct option_spec *spec)
{
    int used =
        spec->letter ? printf("  -%c%s ", spec->letter, spec->name ? "," : "") : printf("      ");
    if (spec->name)
        used += printf("--%s ", spec->name);
    used += printf("%s", spec->argument ? spec->argument : "");
    printf("%*s %s\n", used < OPTION_WIDTH + 4 ? OPTION_WIDTH + 4 - used : 0, "", spec->help);
}

void print_command_help(const struct command *command)
{
    printf("Usage: profkit %s [OPTION]... %s\n\n", command->name, command->operands);
    print_wrapped(command->details ? command->details : command->summary);
    puts("\nOptions:");
    const struct option_spec *spec;
    for (size_t i = 0; (spec = command_option(command, i)); i++)
        print_option(spec);
    puts("\nExample:");
    for (const char *line = command->example; *line; line += *line == '\n') {
        int size = (int)strcspn(line, "\n");
        printf("  %.*s\n", size, line);
        line += size;
    }
}
