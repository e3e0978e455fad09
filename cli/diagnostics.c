#include "diagnostics.h"

#include "progress.h"
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void print_message(const char *prefix, const char *message)
{
    progress_pause();
    pk_print_message(stderr, prefix, message);
    progress_resume();
}

static void print_warning(void *, const char *message)
{
    print_message("profkit: warning: ", message);
}

pk_listener terminal_listener()
{
    return (pk_listener){print_warning};
}

void enable_terminal_progress(pk_open_options *options)
{
    const char *terminal = getenv("TERM");
    if (!isatty(STDERR_FILENO) || (terminal && strcmp(terminal, "dumb") == 0))
        return;
    options->listener.progress = progress_update_files;
    options->step_progress = progress_update_step;
    options->download_progress = progress_update_download;
}

static void print_formatted(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        return;
    print_message("profkit: ", text);
    free(text);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_formatted(format, arguments);
    va_end(arguments);
}

int print_error(const pk_error *error)
{
    int status = pk_error_get_kind(error) == PK_ERROR_USAGE ? STATUS_USAGE : STATUS_FAILED;
    fputs("profkit: ", stderr);
    if (pk_error_get_kind(error) == PK_ERROR_LIMIT && !strchr(pk_error_message(error), ':'))
        fprintf(stderr, "%s\n", pk_error_message(error)); /* out of memory: allocate nothing */
    else
        pk_print_message(stderr, "", pk_error_message(error));
    return status;
}

int finish(pk_error *error)
{
    const int status = error ? print_error(error) : STATUS_DONE;
    pk_error_destroy(error);
    return status;
}

int usage_error(const struct command *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_formatted(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try 'profkit %s%s--help'.\n", command ? command->name : "",
            command ? " " : "");
    return STATUS_USAGE;
}
