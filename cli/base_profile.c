#include "base_profile.h"

#include "diagnostics.h"

bool check_base_options(const struct arguments *arguments)
{
    if (option_value(arguments, "base") ||
        !(option_value(arguments, "fail-above") || option_value(arguments, "base-where") ||
          option_value(arguments, "base-run") || option_value(arguments, "base-symbols")))
        return true;
    usage_error(arguments->command, "there is nothing to compare with: give --base");
    return false;
}

static const char *const *select_binaries(struct arguments *arguments, const char *const *paths)
{
    size_t most = arguments->operand_count + arguments->given_count + 1, count = 0;
    const char **binaries = arguments_alloc(arguments, most * sizeof *binaries);
    for (; *paths; paths++)
        if (pk_is_binary(*paths))
            binaries[count++] = *paths;
    return binaries;
}

pk_error *open_base_profile(struct arguments *arguments, pk_profile **out)
{
    const char *const *inputs = option_list(arguments, "base");
    pk_open_options options = arguments->open;
    options.keep &= PK_KEEP_RUNS | PK_KEEP_CALLS;
    options.runs = option_list(arguments, "base-run");
    if (option_value(arguments, "base-where") || *options.runs)
        options.where = option_list(arguments, "base-where");
    if (!*select_binaries(arguments, inputs))
        options.symbols =
            list_join(arguments, select_binaries(arguments, arguments->operands), options.symbols);
    options.symbols = list_join(arguments, option_list(arguments, "base-symbols"), options.symbols);
    return pk_profile_open(inputs, &options, out);
}
