/* Matches a query's filters against the names of functions, modules and threads. Each
 * `expressions` parameter holds one expression per line, and selects their union. */
#pragma once

#include "names.h"
#include "pattern.h"

/* Sets `*out` to a flag per function. Leaves it unchanged if `expressions` is nullptr. */
PK_MUST_USE pk_error *match_functions(struct names *names, const char *expressions,
                                      const char *option, struct arena *arena, bool **out);

/* Zero-initialized, it contains every module. */
struct module_selection {
    bool is_restricted;
    number_map names; /* the keys are the string ids of the selected module names */
};

/* Selects each module whose name, base name or recorded path equals an expression, or whose name
 * matches it as a regular expression. An expression that equals one of these strings but does not
 * match all of itself, such as "[vdso]" or "a(b", is only a literal. nullptr selects every module.
 */
PK_MUST_USE pk_error *match_modules(const struct profile *profile, const char *expressions,
                                    struct arena *arena, struct module_selection *out);

static inline bool module_selection_contains(const struct module_selection *selection,
                                             string_id name)
{
    return !selection->is_restricted || map_get(&selection->names, name) != NONE;
}

/* Rewrites `expressions` so that one that is only a literal in either profile is not taken for a
 * regular expression in the other, which may lack that module. nullptr passes through. */
const char *escape_module_literals(const struct profile *first, const struct profile *second,
                                   const char *expressions, struct arena *arena);

/* --thread, compiled. Zero-initialize it. */
struct thread_filter {
    struct pattern_list patterns; /* the alternatives that are neither N nor tid=N */
    number_map ids;               /* N: a thread id or a process id */
    number_map tids;              /* tid=N: a thread id only */
    struct arena arena;
};

#define THREAD_FILTER(name) CLEANUP(thread_filter_deinit) struct thread_filter name = {}

PK_MUST_USE pk_error *thread_filter_init(struct thread_filter *filter, const char *expressions);
void thread_filter_deinit(struct thread_filter *filter);

bool thread_filter_matches(const struct thread_filter *filter, const struct profile *profile,
                           const struct context *context);

/* Adds the selected thread ids to `tids`. A thread with no samples can match only by its id. */
PK_MUST_USE pk_error *match_threads(const struct profile *profile, const char *expressions,
                                    struct arena *arena, number_map *tids);
