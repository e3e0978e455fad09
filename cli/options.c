#include "options.h"

#include "diagnostics.h"
#include "numbers.h"
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

const struct option_spec shared_options[] = {
    {"symbols", "PATH", "a binary, an APK, or a folder to search for them; repeatable"},
    {"source", "DIR", "where the source files are now; repeatable"},
    {"metric", "NAME",
     "which value to report; flat and annotate also take a list A,B and ratios A/B"},
    {"by", "KEY",
     "function, line, file, module, process, thread, cpu, address, command or tag:KEY"},
    {"inlines", nullptr, "give inlined functions rows of their own"},
    {"function", "RE", "only the functions that match"},
    {"focus", "RE", "keep only the stacks through these functions"},
    {"exclude", "RE", "drop the stacks through these functions"},
    {"hide", "RE", "charge these functions to their callers"},
    {"module", "RE", "only the samples in these modules, by expression, name or path"},
    {"thread", "RE", "only these threads or processes, by name or id"},
    {"cpu", "LIST", "only these CPUs, such as 0-3,6"},
    {"tag", "KEY=VALUE", "only the samples with this label, or KEY!=VALUE; repeatable"},
    {"relative", nullptr, "make percentages shares of what the filters keep"},
    {"time", "FROM:TO", "only this part of each run, in seconds; either may be left out"},
    {"where", "KEY=VALUE", "only the runs with this label, or KEY!=VALUE; repeatable"},
    {"run", "ID", "only the stored run with this run_id; repeatable"},
    {"top", "N", "only the first N"},
    {"format", "FORMAT", "text, tsv, csv, json or markdown"},
    {"output", "FILE", "write to FILE", 'o'},
    {"explain", nullptr, "say what the columns mean"},
    {"rate", "HZ", "replace a missing or wrong sampling rate"},
    {"maps", "FILE", "a saved /proc/PID/maps, for a capture that lacks its own"},
    {"load-address", "ADDRESS", "where a relocated image ran, if that cannot be worked out"},
    {"offsets", "KIND", "auto, file or segment: what an OProfile session's addresses count from"},
    {"time-column", "NAME", "the column of a CSV counter log that has the time"},
    {"counter-offset", "SECONDS", "add this to the times of CSV counter logs"},
    {"trust-symbols", nullptr, "use a binary even if it does not fit the capture"},
    {"debuginfod", nullptr,
     "also download symbols and sources from the servers in DEBUGINFOD_URLS"},
    {"demangle", "STYLE", "auto (C++, Rust, Fortran), or also gnat (Ada) or dlang (D)"},
    {"keep-going", nullptr, "skip and list the inputs that cannot be read"},
    {"lock-timeout", "SECONDS", "how long to wait for a locked store; the default is 600"},
    {"jobs", "N", "how many threads to use; the default is one per processor", 'j'},
    {"help", nullptr, "show this help", 'h'},
    {},
};

const struct unsupported_options store_edit_unsupported_options[] = {
    {QUERY_OPTIONS " time", "it selects whole runs, with --where and --run"},
    {"source format output explain", "it changes a store and writes no report"},
    {"symbols rate maps load-address offsets time-column counter-offset trust-symbols keep-going "
     "debuginfod demangle",
     "it reads no captures or binaries"},
    {},
};

const char *const group_names[] = {"function", "line",    "file",    "module",  "process", "thread",
                                   "cpu",      "address", "command", "tag:KEY", nullptr};
const char *const format_names[] = {"text", "tsv", "csv", "json", "markdown", nullptr};

static bool has_word(const char *list, const char *word)
{
    size_t size = strlen(word);
    for (const char *at = list; at && (at = strstr(at, word)); at += size)
        if ((at == list || at[-1] == ' ') && (!at[size] || at[size] == ' '))
            return true;
    return false;
}

const char *find_unsupported_reason(const struct command *command, const char *name)
{
    for (const struct unsupported_options *entry = command->unsupported_options;
         entry && entry->names; entry++)
        if (has_word(entry->names, name))
            return entry->reason;
    return nullptr;
}

const struct option_spec *command_option(const struct command *command, size_t index)
{
    for (const struct option_spec *spec = command->own_options; spec && spec->name; spec++)
        if (!index--)
            return spec;
    for (const struct option_spec *spec = shared_options; spec->name; spec++)
        if ((command->run_raw ? spec->letter == 'h'
                              : !find_unsupported_reason(command, spec->name)) &&
            !index--)
            return spec;
    return nullptr;
}

/* Those of --symbols, then those of PROFKIT_SYMBOLS that exist. */
static const char *const *symbol_paths(struct arguments *arguments)
{
    const char *const *given = option_list(arguments, "symbols");
    const char *variable = getenv("PROFKIT_SYMBOLS");
    if (!variable)
        return given;
    size_t size = strlen(variable) + 1, count = 0;
    const char **paths =
        arguments_alloc(arguments, (arguments->given_count + size) * sizeof *paths);
    while (*given)
        paths[count++] = *given++;
    char *rest = memcpy(arguments_alloc(arguments, size), variable, size);
    for (const char *path; (path = strsep(&rest, ":"));)
        if (access(path, F_OK) == 0)
            paths[count++] = path;
    return paths;
}

static bool read_load_address(struct arguments *arguments)
{
    const char *text = option_value(arguments, "load-address");
    if (!text)
        return true;
    arguments->open.has_load_address = true;
    if (parse_address(text, &arguments->open.load_address))
        return true;
    usage_error(arguments->command,
                "--load-address takes an address in hex, such as 0x8000000, and not '%s'", text);
    return false;
}

static bool read_time_range(struct arguments *arguments)
{
    const char *text = option_value(arguments, "time");
    if (!text)
        return true;
    if (option_list(arguments, "time")[1]) {
        usage_error(arguments->command, "--time takes one range, and was given several");
        return false;
    }
    pk_open_options *open = &arguments->open;
    open->has_time_range = true;
    open->from_seconds = -INFINITY;
    open->to_seconds = INFINITY;
    const char *colon = strchr(text, ':');
    if (colon &&
        (colon == text || parse_decimal(text, (size_t)(colon - text), &open->from_seconds)) &&
        (!colon[1] || parse_decimal(colon + 1, strlen(colon + 1), &open->to_seconds)) &&
        open->from_seconds < open->to_seconds)
        return true;
    usage_error(arguments->command,
                "--time takes rising seconds, such as 1.5:3, 2: or :10, and not '%s'", text);
    return false;
}

static bool read_grouping(struct arguments *arguments)
{
    static const char tag_prefix[] = "tag:";
    const char *text = option_value(arguments, "by");
    int by = PK_BY_FUNCTION;
    if (text && strncmp(text, tag_prefix, strlen(tag_prefix)) == 0 && text[strlen(tag_prefix)]) {
        by = PK_BY_TAG;
        arguments->query.tag_key = text + strlen(tag_prefix);
    } else if (!option_choice(arguments, "by", group_names, &by)) {
        return false;
    }
    arguments->query.by = (pk_group)by;
    return true;
}

static void fit_terminal(pk_output *output)
{
    if ((output->path && strcmp(output->path, "-") != 0) || !isatty(STDOUT_FILENO))
        return;
    struct winsize size;
    output->width = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    output->color = !(no_color && *no_color) && !(terminal && strcmp(terminal, "dumb") == 0);
}

/* The command's own format has the index after the last of `format_names`. */
static bool read_format(const struct arguments *arguments, int *format)
{
    const char *choices[COUNT(format_names) + 1] = {};
    memcpy(choices, format_names, sizeof format_names);
    choices[COUNT(format_names) - 1] = arguments->command->own_format;
    return option_choice(arguments, "format", choices, format);
}

bool read_shared_options(struct arguments *arguments)
{
    static const char *const offset_kinds[] = {"auto", "file", "segment", nullptr};
    static const char *const demangling_styles[] = {"auto", "gnat", "dlang", nullptr};
    int format = 0, offsets = 0, demangling = 0;
    constexpr double offset_max_seconds = 9e9; /* fits in int64_t as nanoseconds */
    uint64_t top = 0, jobs = 0;
    double rate = 0, counter_offset = 0, lock_timeout = 0;
    if (!read_format(arguments, &format) ||
        !option_choice(arguments, "offsets", offset_kinds, &offsets) ||
        !option_choice(arguments, "demangle", demangling_styles, &demangling) ||
        !option_parse_decimal(arguments, "counter-offset", -offset_max_seconds, offset_max_seconds,
                              &counter_offset) ||
        !option_parse_decimal(arguments, "lock-timeout", 0.001, offset_max_seconds,
                              &lock_timeout) ||
        !option_parse_integer(arguments, "top", 0, SIZE_MAX, &top) ||
        !option_parse_integer(arguments, "jobs", 1, UINT_MAX, &jobs) ||
        !option_parse_decimal(arguments, "rate", RATE_MIN, RATE_MAX, &rate))
        return false;
    if (option_value(arguments, "explain") && format != PK_FORMAT_TEXT &&
        format != PK_FORMAT_MARKDOWN) {
        usage_error(arguments->command, "--explain requires --format text or markdown, not %s",
                    option_value(arguments, "format"));
        return false;
    }
    arguments->open = (pk_open_options){.symbols = symbol_paths(arguments),
                                        .sources = option_list(arguments, "source"),
                                        .maps = option_value(arguments, "maps"),
                                        .trust_symbols = option_value(arguments, "trust-symbols"),
                                        .rate_hz = rate,
                                        .offsets = (pk_offsets)offsets,
                                        .time_column = option_value(arguments, "time-column"),
                                        .counter_offset_seconds = counter_offset,
                                        .where = option_list(arguments, "where"),
                                        .runs = option_list(arguments, "run"),
                                        .lock_timeout_seconds = lock_timeout,
                                        .output = option_value(arguments, "output"),
                                        .keep_going = option_value(arguments, "keep-going"),
                                        .jobs = (unsigned)jobs,
                                        .listener = terminal_listener(),
                                        .demangling = (pk_demangling)demangling,
                                        .debuginfod = option_value(arguments, "debuginfod")};
    enable_terminal_progress(&arguments->open);
    arguments->query = (pk_query){.metric = option_value(arguments, "metric"),
                                  .inlines = option_value(arguments, "inlines"),
                                  .function = option_join_values(arguments, "function"),
                                  .focus = option_join_values(arguments, "focus"),
                                  .exclude = option_join_values(arguments, "exclude"),
                                  .hide = option_join_values(arguments, "hide"),
                                  .module = option_join_values(arguments, "module"),
                                  .thread = option_join_values(arguments, "thread"),
                                  .top = (size_t)top,
                                  .cpu = option_join_values(arguments, "cpu"),
                                  .tag = option_join_values(arguments, "tag"),
                                  .relative = option_value(arguments, "relative")};
    arguments->output =
        (pk_output){.path = option_value(arguments, "output"),
                    .format = format_names[format] ? (pk_format)format : PK_FORMAT_TEXT,
                    .explain = option_value(arguments, "explain")};
    fit_terminal(&arguments->output);
    return read_grouping(arguments) && read_load_address(arguments) && read_time_range(arguments);
}

void keep_runs(struct arguments *arguments)
{
    const pk_query *query = &arguments->query;
    bool needs_arcs = (query->metric && strcmp(query->metric, "calls") == 0) || query->focus ||
                      query->exclude || query->hide;
    arguments->open.keep |= needs_arcs ? PK_KEEP_CALLS : PK_KEEP_RUNS;
}
