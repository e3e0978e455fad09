/* Every public function that queries a profile, with one signature. Each writes its whole result to
 * a stream, and asserts nothing, so that any thread may call it. */
#pragma once

#include <inttypes.h>
#include <profkit/profkit.h>
#include <stdlib.h>
#include <string.h>

typedef pk_error *profile_operation(pk_profile *profile, const pk_query *query, FILE *stream);

#define RETURN_ON_ERROR(call) \
    do { \
        pk_error *error_ = (call); \
        if (error_) \
            return error_; \
    } while (0)

#define DEFINE_REPORT_OPERATION(name, call) \
    static inline pk_error *write_##name(pk_profile *profile, const pk_query *query, FILE *stream) \
    { \
        const pk_output *output = &(pk_output){.stream = stream}; \
        return call; \
    }

DEFINE_REPORT_OPERATION(flat_report, pk_report_flat(profile, query, output))
DEFINE_REPORT_OPERATION(graph_report, pk_report_graph(profile, query, output))
DEFINE_REPORT_OPERATION(tree_report, pk_report_tree(profile, query, nullptr, output))
DEFINE_REPORT_OPERATION(flame_graph,
                        pk_report_flame_graph(profile, nullptr, query, nullptr, output))
DEFINE_REPORT_OPERATION(graph_dot, pk_report_graph_dot(profile, query, nullptr, output))
DEFINE_REPORT_OPERATION(source_report, pk_report_source(profile, query, output))
DEFINE_REPORT_OPERATION(assembly_report, pk_report_assembly(profile, query, output))
DEFINE_REPORT_OPERATION(runs_report, pk_report_runs(profile, query, output))
DEFINE_REPORT_OPERATION(diff_report, pk_report_diff(profile, profile, query, output, nullptr))
DEFINE_REPORT_OPERATION(html_report, pk_report_html(profile, query, nullptr, output, nullptr))
DEFINE_REPORT_OPERATION(counters_report,
                        pk_report_counters(profile, &(pk_counter_options){.thread = query->thread},
                                           output))
DEFINE_REPORT_OPERATION(pprof, pk_convert(profile, "pprof", query, output))
DEFINE_REPORT_OPERATION(callgrind, pk_convert(profile, "callgrind", query, output))
DEFINE_REPORT_OPERATION(folded, pk_convert(profile, "folded", query, output))
DEFINE_REPORT_OPERATION(speedscope, pk_convert(profile, "speedscope", query, output))
DEFINE_REPORT_OPERATION(gmon, pk_convert(profile, "gmon", query, output))

static inline void print_summary(FILE *stream, const pk_summary *summary)
{
    fprintf(stream, "%s %s %.12g %.12g %.12g %u %s %s\n", summary->metric, summary->unit,
            summary->grand_total, summary->filtered_total, summary->sample_count, summary->totals,
            summary->subject, summary->description);
    for (size_t i = 0; i < summary->diagnostic_count; i++)
        fprintf(stream, "%s\n", pk_summary_get_diagnostic(summary, i)->message);
}

static inline void print_costs(FILE *stream, const pk_row_key *key, double self, double total)
{
    if (key)
        fprintf(stream, "%s %s %s:%d ", key->label, key->module, key->file, key->line);
    fprintf(stream, "%.12g %.12g\n", self, total);
}

static inline bool print_visited_row(void *stream, const pk_row *row)
{
    fprintf(stream, "%s %s %s:%d %s %d ", row->function, row->module, row->file, row->line,
            row->name, row->number);
    print_costs(stream, nullptr, row->self, row->total);
    return true;
}

static inline pk_error *write_rows(pk_profile *profile, const pk_query *query, FILE *stream)
{
    fputs("rows\n", stream);
    return pk_profile_rows(profile, query, print_visited_row, stream);
}

static inline pk_error *write_metric_list(pk_profile *profile, const pk_query *, FILE *stream)
{
    pk_metric_list *list;
    RETURN_ON_ERROR(pk_metric_list_create(profile, &list));
    print_summary(stream, pk_metric_list_get_summary(list));
    const pk_metric *metric;
    for (size_t i = 0; (metric = pk_metric_list_get_metric(list, i)); i++)
        fprintf(stream, "%s %.12g %u\n", metric->name, metric->grand_total, metric->totals);
    pk_metric_list_destroy(list);
    return nullptr;
}

static inline pk_error *write_run_list(pk_profile *profile, const pk_query *query, FILE *stream)
{
    pk_run_list *list;
    RETURN_ON_ERROR(pk_run_list_create(profile, query, PK_WITH_RUN_COSTS, &list));
    print_summary(stream, pk_run_list_get_summary(list));
    const pk_run *run;
    for (size_t i = 0; (run = pk_run_list_get_run(list, i)); i++)
        print_costs(stream, run->top_function, run->top_self, run->total);
    pk_run_list_destroy(list);
    return nullptr;
}

static inline pk_error *write_module_list(pk_profile *profile, const pk_query *query, FILE *stream)
{
    pk_module_list *list;
    RETURN_ON_ERROR(pk_module_list_create(profile, query, &list));
    print_summary(stream, pk_module_list_get_summary(list));
    const pk_module *module;
    for (size_t i = 0; (module = pk_module_list_get_module(list, i)); i++)
        fprintf(stream, "%s %.12g %s\n", module->name, module->self, module->advice);
    pk_module_list_destroy(list);
    return nullptr;
}

static inline pk_error *write_flat_profile(pk_profile *profile, const pk_query *query, FILE *stream)
{
    pk_flat_profile *flat;
    RETURN_ON_ERROR(pk_flat_profile_create(profile, query, 0, &flat));
    print_summary(stream, pk_flat_profile_get_summary(flat));
    const pk_flat_row *row;
    for (size_t i = 0; (row = pk_flat_profile_get_row(flat, i)); i++) {
        fprintf(stream, "%" PRId64 " %.12g ", row->calls, row->median);
        print_costs(stream, row->key, row->self, row->total);
    }
    pk_flat_profile_destroy(flat);
    return nullptr;
}

static inline pk_error *write_call_graph(pk_profile *profile, const pk_query *query, FILE *stream)
{
    pk_call_graph *graph;
    RETURN_ON_ERROR(pk_call_graph_create(profile, query, 0, &graph));
    print_summary(stream, pk_call_graph_get_summary(graph));
    const pk_graph_node *node;
    for (size_t i = 0; (node = pk_call_graph_get_node(graph, i)); i++) {
        print_costs(stream, node->key, node->self, node->total);
        const pk_graph_edge *edge;
        for (size_t k = 0; (edge = pk_call_graph_get_callee(graph, i, k)); k++)
            fprintf(stream, "%zu %" PRId64 " %.12g\n", edge->callee, edge->calls, edge->total);
    }
    pk_call_graph_destroy(graph);
    return nullptr;
}

static inline pk_error *write_call_trees(pk_profile *profile, const pk_query *query, FILE *stream)
{
    for (int inverted = 0; inverted < 2; inverted++) {
        pk_call_tree *tree;
        RETURN_ON_ERROR(pk_call_tree_create(profile, query, &(pk_tree_options){inverted}, &tree));
        print_summary(stream, pk_call_tree_get_summary(tree));
        const pk_tree_node *node;
        for (size_t i = 0; (node = pk_call_tree_get_node(tree, i)); i++) {
            fprintf(stream, "%zu ", node->parent);
            print_costs(stream, node->key, node->self, node->total);
        }
        pk_call_tree_destroy(tree);
    }
    return nullptr;
}

static inline pk_error *write_line_costs(pk_profile *profile, const pk_query *query, FILE *stream)
{
    pk_line_costs *costs;
    RETURN_ON_ERROR(pk_line_costs_create(profile, query, nullptr, PK_WITH_INSTRUCTIONS, &costs));
    print_summary(stream, pk_line_costs_get_summary(costs));
    for (size_t i = 0; i < pk_line_costs_get_function_count(costs); i++) {
        const pk_line_cost *line;
        for (size_t k = 0; (line = pk_line_costs_get_line(costs, i, k)); k++)
            fprintf(stream, "%d %s %.12g\n", line->line, line->source, line->self);
        const pk_instruction *instruction;
        for (size_t k = 0; (instruction = pk_line_costs_get_instruction(costs, i, k)); k++)
            fprintf(stream, "%s %.12g\n", instruction->text, instruction->self);
    }
    pk_line_costs_destroy(costs);
    return nullptr;
}

static inline pk_error *write_comparison(pk_profile *profile, const pk_query *query, FILE *stream)
{
    pk_comparison *comparison;
    RETURN_ON_ERROR(pk_comparison_create(profile, profile, query, &(pk_gate){2}, &comparison));
    print_summary(stream, pk_comparison_get_summary(comparison, PK_SIDE_BASE));
    fprintf(stream, "%s\n", pk_comparison_get_outcome(comparison)->verdict);
    const pk_change *change;
    for (size_t i = 0; (change = pk_comparison_get_change(comparison, i)); i++)
        fprintf(stream, "%s %.12g %.12g\n", change->function, change->base, change->high);
    pk_comparison_destroy(comparison);
    return nullptr;
}

/* The caller frees `text`. */
struct operation_output {
    char *text; /* after a failure, the error message */
    size_t size;
    unsigned error_kind; /* a pk_error_kind; 0 after a success */
};

static inline struct operation_output run_operation(profile_operation *operation,
                                                    pk_profile *profile, const pk_query *query)
{
    struct operation_output output = {};
    FILE *stream = open_memstream(&output.text, &output.size);
    pk_error *error = operation(profile, query, stream);
    if (error) {
        output.error_kind = pk_error_get_kind(error);
        fseek(stream, 0, SEEK_SET);
        fputs(pk_error_message(error), stream);
        pk_error_destroy(error);
    }
    fclose(stream);
    return output;
}

static inline bool outputs_are_equal(struct operation_output a, struct operation_output b)
{
    return a.error_kind == b.error_kind && a.size == b.size && memcmp(a.text, b.text, a.size) == 0;
}
