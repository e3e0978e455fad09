/* write_manual HEAD.md EXPLANATION.md...: writes the man page and the shell completions into the
 * current folder, from the same tables as --help. It runs when profkit is built. */
#include "command_table.h"
#include "options.h"
#include <cmark.h>
#include <stdlib.h>
#include <string.h>

static FILE *open_or_exit(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    if (!file) {
        perror(path);
        exit(1);
    }
    return file;
}

static void copy_file(FILE *to, const char *path)
{
    FILE *from = open_or_exit(path, "r");
    for (int c; (c = getc(from)) != EOF;)
        putc(c, to);
    fclose(from);
}

static void describe_command(FILE *markdown, const struct command *command)
{
    fprintf(markdown, "\n## profkit %s %s\n\n%s\n\n", command->name, command->operands,
            command->details);
    const struct option_spec *spec;
    for (size_t i = 0; (spec = command_option(command, i)); i++)
        if (spec->letter != 'h')
            fprintf(markdown, "- **--%s** %s: %s\n", spec->name,
                    spec->argument ? spec->argument : "", spec->help);
    fprintf(markdown, "\n```\n%s\n```\n", command->example);
}

static bool write_man_page(char **paths)
{
    char *text;
    size_t size;
    FILE *markdown = open_memstream(&text, &size);
    copy_file(markdown, *paths++);
    fputs("\n# COMMANDS\n", markdown);
    for (const struct command *const *command = commands; *command; command++)
        describe_command(markdown, *command);
    fputs("\n# REPORTS\n\n", markdown);
    while (*paths)
        copy_file(markdown, *paths++);
    fclose(markdown);
    cmark_node *document = cmark_parse_document(text, size, CMARK_OPT_DEFAULT);
    char *roff = cmark_render_man(document, CMARK_OPT_DEFAULT, 0);
    FILE *page = open_or_exit("profkit.1", "w");
    fprintf(page, ".TH PROFKIT 1 \"\" \"profkit %s\"\n%s", pk_version(), roff);
    free(roff);
    cmark_node_free(document);
    free(text);
    return fclose(page) == 0;
}

static void put_words(FILE *script, const char *const *words)
{
    for (; *words; words++)
        fprintf(script, "%s ", *words);
}

/* The part that both shells share: sets `choices` from `command` and `previous`. */
static void put_choices(FILE *script)
{
    fputs("    case $command:$previous:$current in\n    :*) choices='", script);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(script, "%s ", (*command)->name);
    fputs("--help --version' ;;\n    *:--by:*) choices='", script);
    put_words(script, group_names);
    for (const struct command *const *command = commands; *command; command++) {
        if (!(*command)->own_format)
            continue;
        fprintf(script, "' ;;\n    %s:--format:*) choices='%s ", (*command)->name,
                (*command)->own_format);
        put_words(script, format_names);
    }
    fputs("' ;;\n    *:--format:*) choices='", script);
    put_words(script, format_names);
    fputs("' ;;\n    *:--to:*) choices='", script);
    for (size_t i = 0; pk_convert_target(i); i++)
        fprintf(script, "%s ", pk_convert_target(i)->name);
    fputs("' ;;\n", script);
    for (const struct command *const *command = commands; *command; command++) {
        fprintf(script, "    %s:*:-*) choices='", (*command)->name);
        const struct option_spec *spec;
        for (size_t i = 0; (spec = command_option(*command, i)); i++)
            fprintf(script, "--%s ", spec->name);
        fputs("' ;;\n", script);
    }
    fputs("    esac\n", script);
}

static bool write_script(const char *path, const char *before, const char *after)
{
    FILE *script = open_or_exit(path, "w");
    fputs(before, script);
    put_choices(script);
    fputs(after, script);
    return fclose(script) == 0;
}

int main(int count, char **words)
{
    bool done =
        count > 1 && write_man_page(words + 1) &&
        write_script("profkit.bash",
                     "_profkit() {\n    local command='' current=$2 previous=$3 choices=''\n"
                     "    ((COMP_CWORD > 1)) && command=${COMP_WORDS[1]}\n",
                     "    mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$current\")\n}\n"
                     "complete -o default -F _profkit profkit\n") &&
        write_script("_profkit",
                     "#compdef profkit\nlocal command='' current=$words[CURRENT] "
                     "previous=$words[CURRENT-1] choices=''\n"
                     "((CURRENT > 2)) && command=$words[2]\n",
                     "if [[ -n $choices ]]; then compadd -- ${=choices}; else _files; fi\n");
    return !done;
}
