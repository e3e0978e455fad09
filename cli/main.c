#include "command_table.h"
#include "diagnostics.h"
#include "heap.h"
#include "help.h"
#include "parser.h"
#include "suggestion.h"
#include <signal.h>
#include <string.h>
#include <strings.h>

/* Matches NAME-gprof and, as Windows IDEs spell it in any case, NAME-gprof.exe. */
static bool is_gprof_name(const char *path)
{
    size_t size = strlen(path);
    return (size >= 5 && strcmp(path + size - 5, "gprof") == 0) ||
           (size >= 9 && strcasecmp(path + size - 9, "gprof.exe") == 0);
}

static int run(int count, char **words)
{
    if (count && is_gprof_name(words[0]))
        return command_main(&command_gprof, count, words);
    if (count < 2) {
        print_overview(stderr, commands);
        return STATUS_USAGE;
    }
    const char *name = words[1];
    if (strcmp(name, "--version") == 0 || strcmp(name, "-V") == 0 || strcmp(name, "version") == 0) {
        printf("profkit %s\n", pk_version());
        return STATUS_DONE;
    }
    bool wants_help =
        strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0;
    if (wants_help && count == 2) {
        print_overview(stdout, commands);
        return STATUS_DONE;
    }
    struct suggestion suggestion = {words[1 + wants_help]};
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, suggestion.typed) == 0)
            return wants_help ? command_main(*command, 2, (char *[]){words[2], "--help", nullptr})
                              : command_main(*command, count - 1, words + 1);
        suggestion_offer(&suggestion, (*command)->name);
    }
    return usage_error(nullptr,
                       suggestion.best ? "there is no command '%s'. Did you mean '%s'?"
                                       : "there is no command '%s'",
                       suggestion.typed, suggestion.best);
}

int main(int count, char **words)
{
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then an error like a full disk */
    heap_prepare();
    int status = run(count, words);
    if (fflush(stdout) != 0 && status == STATUS_DONE) {
        perror("profkit: cannot write the output");
        return STATUS_FAILED;
    }
    return status;
}
