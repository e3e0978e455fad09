/* What is known of each binary in a profile, and how much of the cost lies in it. */
#pragma once

#include "view.h"

/* The modules that have one name and one binary. */
struct module_summary {
    string_id name, binary_id;
    /* Not part of the key. */
    const struct module *module; /* the one with the most to say */
    double cost, nameless;
    bool has_names, has_lines; /* on any of its locations */
    string_id hottest_file;    /* the source file of its costliest location that has one */
    double hottest_cost;
};

typedef TABLE(struct module_summary) module_summary_table;

/* Costliest first, and without an index. */
module_summary_table module_summaries(const struct view *view, struct arena *arena);
