#include "arguments.h"

#include "diagnostics.h"
#include "numbers.h"
#include "suggestion.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void *or_exit(void *memory)
{
    if (!memory) {
        fputs("profkit: out of memory\n", stderr);
        exit(STATUS_FAILED);
    }
    return memory;
}

const char *const *list_join(struct arguments *arguments, const char *const *first,
                             const char *const *second)
{
    size_t count = 0;
    for (const char *const *item = first; *item; item++)
        count++;
    for (const char *const *item = second; *item; item++)
        count++;
    const char **all = arguments_alloc(arguments, (count + 1) * sizeof *all), **next = all;
    while (*first)
        *next++ = *first++;
    while (*second)
        *next++ = *second++;
    return all;
}

void *arguments_alloc(struct arguments *arguments, size_t size)
{
    arguments->owned =
        or_exit(reallocarray(arguments->owned, arguments->owned_count + 1, sizeof(void *)));
    return arguments->owned[arguments->owned_count++] = or_exit(calloc(1, size));
}

void arguments_deinit(struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->owned_count; i++)
        free(arguments->owned[i]);
    free(arguments->owned);
}

const char *option_value(const struct arguments *arguments, const char *name)
{
    for (size_t i = arguments->given_count; i--;)
        if (strcmp(arguments->given[i].spec->name, name) == 0)
            return arguments->given[i].value;
    return nullptr;
}

const char *const *option_list(struct arguments *arguments, const char *name)
{
    const char **list = arguments_alloc(arguments, (arguments->given_count + 1) * sizeof *list);
    for (size_t i = 0, count = 0; i < arguments->given_count; i++)
        if (strcmp(arguments->given[i].spec->name, name) == 0)
            list[count++] = arguments->given[i].value;
    return list;
}

const char *option_join_values(struct arguments *arguments, const char *name)
{
    const char *const *values = option_list(arguments, name);
    size_t size = 0;
    for (size_t i = 0; values[i]; i++)
        size += strlen(values[i]) + 1;
    if (!size)
        return nullptr;
    char *joined = arguments_alloc(arguments, size), *end = joined;
    for (size_t i = 0; values[i]; i++)
        end = stpcpy(stpcpy(end, i ? "\n" : ""), values[i]);
    return joined;
}

bool option_parse_integer(const struct arguments *arguments, const char *name, uint64_t min,
                          uint64_t max, uint64_t *out)
{
    const char *text = option_value(arguments, name);
    if (!text || (parse_integer(text, max, out) && *out >= min))
        return true;
    usage_error(arguments->command,
                "--%s takes an integer from %" PRIu64 " to %" PRIu64 ", not '%s'", name, min, max,
                text);
    return false;
}

bool option_parse_decimal(const struct arguments *arguments, const char *name, double min,
                          double max, double *out)
{
    const char *text = option_value(arguments, name);
    if (!text || (parse_decimal(text, strlen(text), out) && *out >= min && *out <= max))
        return true;
    if (isfinite(max))
        usage_error(arguments->command, "--%s takes a number from %g to %g, not '%s'", name, min,
                    max, text);
    else
        usage_error(arguments->command, "--%s takes a number of at least %g, not '%s'", name, min,
                    text);
    return false;
}

bool option_parse_percent(const struct arguments *arguments, const char *name, double *out)
{
    const char *text = option_value(arguments, name);
    if (!text)
        return true;
    size_t length = strlen(text);
    if (length && text[length - 1] == '%')
        length--;
    if (parse_decimal(text, length, out) && *out >= 0)
        return true;
    usage_error(arguments->command,
                "--%s takes a non-negative percentage, such as 2 or 0.5%%, not '%s'", name, text);
    return false;
}

bool option_choice(const struct arguments *arguments, const char *name, const char *const *choices,
                   int *out)
{
    const char *text = option_value(arguments, name);
    struct suggestion suggestion = {text};
    char all[256] = "";
    for (int i = 0; text && choices[i]; i++) {
        if (strcmp(choices[i], text) == 0) {
            *out = i;
            return true;
        }
        suggestion_offer(&suggestion, choices[i]);
        snprintf(all + strlen(all), sizeof all - strlen(all), "%s%s", i ? ", " : "", choices[i]);
    }
    if (text)
        usage_error(arguments->command,
                    suggestion.best ? "--%s cannot be '%s'. It takes %s. Did you mean '%s'?"
                                    : "--%s cannot be '%s'. It takes %s",
                    name, text, all, suggestion.best);
    return !text;
}
