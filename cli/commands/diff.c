#include "arguments.h"
#include "diagnostics.h"
#include "options.h"
#include <string.h>
#include <sys/stat.h>

/* The names of the options that apply to one side. */
struct side_options {
    const char *symbols, *source, *where, *run;
};

static const struct side_options base_options = {"base-symbols", "base-source", "base-where",
                                                 "base-run"};
static const struct side_options new_options = {"new-symbols", "new-source", "new-where",
                                                "new-run"};

static bool has_selection(struct arguments *arguments, const struct side_options *side)
{
    return option_value(arguments, side->where) || option_value(arguments, side->run);
}

/* Values of one key are alternatives, so a side's KEY=VALUE has to replace the shared conditions on
 * KEY: added to them, it would select the other side's runs too. */
static const char *const *combine_conditions(struct arguments *arguments, const char *const *own)
{
    const char **shared = arguments_alloc(arguments, (arguments->given_count + 1) * sizeof *shared);
    size_t count = 0;
    for (const char *const *condition = arguments->open.where; *condition; condition++) {
        size_t key_size = strcspn(*condition, "=");
        bool is_replaced = false;
        if (key_size && (*condition)[key_size] && (*condition)[key_size - 1] != '!')
            for (const char *const *other = own; *other; other++)
                is_replaced |= strncmp(*condition, *other, key_size + 1) == 0;
        if (!is_replaced)
            shared[count++] = *condition;
    }
    return list_join(arguments, own, shared);
}

struct diff_inputs {
    struct arguments *arguments;
    const char *const *sides, *const *binaries;
    pk_query line_query; /* the query with the grouping that an explanation needs */
};

static pk_open_options create_side_options(const struct diff_inputs *inputs, pk_side side)
{
    struct arguments *arguments = inputs->arguments;
    const struct side_options *names = side == PK_SIDE_BASE ? &base_options : &new_options;
    pk_open_options options = arguments->open;
    options.symbols = list_join(arguments, option_list(arguments, names->symbols),
                                list_join(arguments, inputs->binaries, options.symbols));
    options.where = combine_conditions(arguments, option_list(arguments, names->where));
    if (option_value(arguments, names->source))
        options.sources = option_list(arguments, names->source);
    if (option_value(arguments, names->run))
        options.runs = option_list(arguments, names->run);
    return options;
}

static void retain_stacks_and_lines(pk_open_options *options, const struct diff_inputs *inputs)
{
    options->only_query = &inputs->line_query;
    options->only_function_costs = false;
    options->keep |= PK_KEEP_CALLS;
}

static pk_error *reopen_side(void *context, pk_side side, pk_profile **out)
{
    const struct diff_inputs *inputs = context;
    pk_open_options options = create_side_options(inputs, side);
    retain_stacks_and_lines(&options, inputs);
    options.listener = (pk_listener){}; /* the first load has reported the warnings */
    return pk_profile_open((const char *[]){inputs->sides[side], nullptr}, &options, out);
}

/* False for standard input, a pipe, and an @LIST, which may name either. */
static bool is_rereadable(const char *path)
{
    struct stat status;
    return *path != '@' && strcmp(path, "-") != 0 && stat(path, &status) == 0 &&
           (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

static pk_error *open_side(const struct diff_inputs *inputs, pk_side side, pk_profile **out)
{
    const struct arguments *arguments = inputs->arguments;
    pk_open_options options = create_side_options(inputs, side);
    pk_format format = arguments->output.format;
    bool may_explain = (format == PK_FORMAT_TEXT || format == PK_FORMAT_MARKDOWN) &&
                       arguments->query.by == PK_BY_FUNCTION;
    if (may_explain &&
        !(is_rereadable(inputs->sides[side]) && (!options.maps || is_rereadable(options.maps))))
        retain_stacks_and_lines(&options, inputs);
    return pk_profile_open((const char *[]){inputs->sides[side], nullptr}, &options, out);
}

static bool read_diff_options(struct arguments *arguments)
{
    static const char *const costs[] = {"self", "total", nullptr};
    static const char *const groups[] = {"function", "line", "module", nullptr};
    int cost = PK_COST_SELF, group_index = 0;
    if (!option_choice(arguments, "cost", costs, &cost) ||
        !option_choice(arguments, "by", groups, &group_index))
        return false;
    if (arguments->query.relative && !option_value(arguments, "normalize")) {
        usage_error(arguments->command,
                    "--relative changes the shares that --normalize compares: give both");
        return false;
    }
    arguments->query.diff = (pk_diff_options){.cost = (pk_cost)cost,
                                              .by = arguments->query.by,
                                              .normalize = option_value(arguments, "normalize")};
    return true;
}

static int run(struct arguments *arguments)
{
    const char **sides = arguments_alloc(arguments, (arguments->operand_count + 1) * sizeof *sides);
    const char **binaries =
        arguments_alloc(arguments, (arguments->operand_count + 1) * sizeof *binaries);
    size_t side_count = 0, binary_count = 0;
    for (const char *const *operand = arguments->operands; *operand; operand++)
        *(pk_is_binary(*operand) ? &binaries[binary_count++] : &sides[side_count++]) = *operand;
    if (side_count == 1 && has_selection(arguments, &base_options) &&
        has_selection(arguments, &new_options))
        sides[side_count++] = sides[0];
    if (side_count != 2)
        return usage_error(
            arguments->command,
            "diff takes BASE and NEW, each a capture, a directory, a store or @LIST; "
            "or one store with --base-where or --base-run, and --new-where or --new-run");
    pk_gate gate = {-1};
    if (!option_parse_percent(arguments, "fail-above", &gate.percent) ||
        !read_diff_options(arguments))
        return STATUS_USAGE;

    struct diff_inputs inputs = {arguments, sides, binaries, arguments->query};
    inputs.line_query.by = PK_BY_LINE;
    pk_diff_options *diff = &arguments->query.diff;
    diff->reopen = reopen_side;
    diff->reopen_context = &inputs;
    arguments->open.only_query = &arguments->query;
    arguments->open.only_function_costs = diff->cost == PK_COST_SELF;
    arguments->open.keep |= diff->cost == PK_COST_TOTAL ? PK_KEEP_CALLS : 0U;
    keep_runs(arguments);
    pk_profile *base = nullptr, *changed = nullptr;
    pk_error *error = open_side(&inputs, PK_SIDE_BASE, &base);
    if (!error)
        error = open_side(&inputs, PK_SIDE_CHANGED, &changed);
    if (!error)
        error = pk_report_diff(base, changed, &arguments->query, &arguments->output,
                               gate.percent >= 0 ? &gate : nullptr);
    pk_profile_destroy(base);
    pk_profile_destroy(changed);
    return !error && gate.failed ? STATUS_SLOWER : finish(error);
}

const struct command command_diff = {
    .name = "diff",
    .operands = "BASE NEW",
    .summary = "what changed between two sets of runs, beyond noise",
    .details =
        "Compares each function's cost per run, with a 95% interval. Each side is a "
        "capture, a directory or a "
        "store. Two or more runs a side also cover the noise between runs. For a slower function "
        "it shows the callers and lines that grew. --by takes function, line or module.",
    .example = "profkit diff before/ after/ --fail-above 2 --format markdown\n"
               "profkit diff runs.db --base-where version=1.2 --new-where version=1.3",
    .own_options =
        (const struct option_spec[]){
            {"fail-above", "PERCENT",
             "exit with 3 if anything is slower by more than this share of the total"},
            {"cost", "KIND", "self or total: whether a cost includes that of the callees"},
            {"normalize", nullptr, "compare shares of each run, for runs of unequal length"},
            {"base-source", "DIR", "--source for the base only; repeatable"},
            {"new-source", "DIR", "--source for the new side only; repeatable"},
            {"base-symbols", "PATH", "--symbols for the base only; repeatable"},
            {"new-symbols", "PATH", "--symbols for the new side only; repeatable"},
            {"base-where", "KEY=VALUE", "--where for the base only; repeatable"},
            {"new-where", "KEY=VALUE", "--where for the new side only; repeatable"},
            {"base-run", "ID", "--run for the base only; repeatable"},
            {"new-run", "ID", "--run for the new side only; repeatable"},
            {},
        },
    .run = run,
};
