/* Prints the five costliest functions of any captures.
 *     cc example.c $(pkg-config --cflags --libs profkit) -o example
 *     ./example ./app gmon.out */
#include <profkit/profkit.h>

static bool print_row(void *context, const pk_row *row)
{
    fprintf(context, "%14.0f %s  %s\n", row->self, row->unit, row->function);
    return true;
}

int main(int count, char **words)
{
    (void)count;
    pk_profile *profile = NULL;
    const pk_query query = {.top = 5};
    const pk_open_options options = {.only_query = &query}; /* optional, and faster */
    pk_error *error = pk_profile_open((const char *const *)words + 1, &options, &profile);
    if (!error)
        error = pk_profile_rows(profile, &query, print_row, stdout);
    pk_profile_destroy(profile);
    if (!error)
        return 0;
    pk_print_message(stderr, "example: ", pk_error_message(error));
    pk_error_destroy(error);
    return 1;
}
