/* api INPUT...: the rows of a flat profile through the library, asked for as a program would that
 * sets no option. */
#include <profkit/profkit.h>

static bool count_row(void *context, const pk_row *)
{
    ++*(size_t *)context;
    return true;
}

int main(int, char **words)
{
    pk_profile *profile = nullptr;
    size_t rows = 0;
    pk_error *error = pk_profile_open((const char *const *)words + 1, nullptr, &profile);
    if (!error)
        error = pk_profile_rows(profile, nullptr, count_row, &rows);
    pk_profile_destroy(profile);
    pk_error_destroy(error);
    return !rows;
}
