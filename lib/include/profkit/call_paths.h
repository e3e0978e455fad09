/* Reports of call paths: the call tree, the flame graph and the call graph as a Graphviz file.
 * docs/terminal.md describes them. `query`, `options` and `output` may be NULL, and each function
 * fails as pk_report_flat() does, or with PK_ERROR_USAGE for an option that is out of range. */
#ifndef PROFKIT_CALL_PATHS_H
#define PROFKIT_CALL_PATHS_H

#include <profkit/report.h>

typedef struct pk_path_options {
    /* The roots are the functions with a self cost, and a node's children are its callers. */
    bool inverted;
    /* Omits the nodes whose total is below `minimum_percent`, from 0 to 100, in place of the
     * report's default. With the query's `function`, a tree or flame graph takes it as a
     * percentage of the matching functions' total. */
    bool has_minimum_percent;
    double minimum_percent;
    size_t level_limit; /* at most this many levels of nodes; 0 is all */
} pk_path_options;

/** By default, text and Markdown omit the nodes below 0.5%, and other formats none. With the
 * query's `function`, it writes the callers of the matching functions and, unless `inverted`, their
 *  callees. `top` limits each tree to its costliest nodes. */
PK_API PK_MUST_USE pk_error *pk_report_tree(pk_profile *profile, const pk_query *query,
                                            const pk_path_options *options,
                                            const pk_output *output);

/** Writes a standalone SVG, whatever the output's format. `minimum_percent` is of the graph's
 *  width, and 0.02 by default. With the query's `function`, the matching functions are the roots.
 *  If `base` is not NULL, colors show the change of each function's self cost, and both profiles
 *  need PK_KEEP_RUNS. */
PK_API PK_MUST_USE pk_error *pk_report_flame_graph(pk_profile *profile, pk_profile *base,
                                                   const pk_query *query,
                                                   const pk_path_options *options,
                                                   const pk_output *output);

/** Writes the call graph in the DOT language, whatever the output's format. It has at most the
 *  query's `top` functions, by default 80, and none below `minimum_percent`, by default 0.5.
 *  `inverted` and `level_limit` do not apply. */
PK_API PK_MUST_USE pk_error *pk_report_graph_dot(pk_profile *profile, const pk_query *query,
                                                 const pk_path_options *options,
                                                 const pk_output *output);

#endif
