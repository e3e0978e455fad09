#include "report_command.h"

#include "diagnostics.h"

int run_report_command(struct arguments *arguments,
                       pk_error *(*report)(pk_profile *, const pk_query *, const pk_output *))
{
    pk_profile *profile = nullptr;
    pk_error *error = pk_profile_open(arguments->operands, &arguments->open, &profile);
    if (!error)
        error = report(profile, &arguments->query, &arguments->output);
    pk_profile_destroy(profile);
    return finish(error);
}
