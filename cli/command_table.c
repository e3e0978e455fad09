#include "command_table.h"

extern const struct command command_flat;
extern const struct command command_graph;
extern const struct command command_tree;
extern const struct command command_flamegraph;
extern const struct command command_annotate;
extern const struct command command_browse;
extern const struct command command_html;
extern const struct command command_counters;
extern const struct command command_info;
extern const struct command command_sum;
extern const struct command command_import;
extern const struct command command_label;
extern const struct command command_remove;
extern const struct command command_runs;
extern const struct command command_diff;
extern const struct command command_history;
extern const struct command command_sql;
extern const struct command command_convert;

const struct command *const commands[] = {
    // clang-format off
    &command_flat,
    &command_graph,
    &command_tree,
    &command_flamegraph,
    &command_annotate,
    &command_browse,
    &command_html,
    &command_counters,
    &command_info,
    &command_sum,
    &command_import,
    &command_label,
    &command_remove,
    &command_runs,
    &command_diff,
    &command_history,
    &command_sql,
    &command_convert,
    &command_gprof,
    nullptr,
    // clang-format on
};
