/* How much of a metric lies in each module, and how much of that has no name. */
#pragma once

#include "view.h"

struct module_share {
    uint64_t name; /* a string_id, as wide as a key */
    double cost, nameless;
};

struct coverage {
    TABLE(struct module_share) modules; /* most nameless cost first; its index is gone */
    double nameless;
    bool lacks_files; /* some of that is code that a file could name */
};

/* Of what the view's filters keep. */
struct coverage coverage_build(const struct view *view, struct arena *arena);

/* By location: its own cost, with every value taken as positive. */
double *location_costs(const struct view *view, struct arena *arena);

/* Whether `module` may be an executable: it is no library, kernel, or code without a file. */
bool module_may_be_program(const struct profile *profile, const struct module *module);

/* Returns the name of the program that `view` measures, or 0 if it is unknown: of the modules that
 * may be one, the one with most self cost in `coverage`, and then the first by name. */
string_id find_program_name(const struct view *view, const struct coverage *coverage);
