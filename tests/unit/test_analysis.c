#include "testing.h"

#include "call_graph.h"
#include "support/synthetic_profile.h"
#include "tree.h"
#include <math.h>

enum { FUNCTIONS = 6, DEPTH = 9 };

static void test_stack_totals_count_recursion_once(void **)
{
    for (uint64_t round = 0, seed = 1; round < 50; round++) {
        SYNTHETIC_BUILDER(builder);
        struct timer_metrics timer = begin_synthetic_run(&builder, FUNCTIONS);
        double totals[FUNCTIONS] = {}, edges[FUNCTIONS][FUNCTIONS] = {{0}};
        for (int sample = 0; sample < 40; sample++) {
            uint32_t stack[DEPTH], depth = 2 + random_below(&seed, DEPTH - 1),
                                   count = 1 + random_below(&seed, 9);
            bool has[FUNCTIONS] = {}, has_edge[FUNCTIONS][FUNCTIONS] = {{0}};
            for (uint32_t i = 0; i < depth; i++) {
                stack[i] = random_below(&seed, FUNCTIONS);
                totals[stack[i]] += has[stack[i]] ? 0 : count;
                has[stack[i]] = true;
                if (i && !has_edge[stack[i]][stack[i - 1]])
                    edges[stack[i]][stack[i - 1]] += count;
                if (i)
                    has_edge[stack[i]][stack[i - 1]] = true;
            }
            add_stack(&builder, &timer, stack, depth, count);
        }
        SYNTHETIC_VIEW(view, &builder);
        GRAPH(graph);
        graph_build(&graph, &view);
        for (uint32_t row = 0; row < FUNCTIONS; row++)
            assert_true(node_total(&graph.nodes.at[row]) == totals[row]);
        VEC_EACH (edge, graph.edges)
            assert_true(edge_total(edge) == edges[edge->caller][edge->callee]);
    }
}

/* Whatever the cycles, a root that reaches everything is charged everything, once. */
static void test_estimates_conserve_time(void **)
{
    for (uint64_t round = 0, seed = 2; round < 200; round++) {
        SYNTHETIC_BUILDER(builder);
        uint32_t count = 2 + random_below(&seed, 30);
        struct timer_metrics timer = begin_synthetic_run(&builder, count);
        for (uint32_t n = 1; n < count; n++) {
            add_stack(&builder, &timer, &n, 1, 1 + random_below(&seed, 100000));
            add_calls(&builder, random_below(&seed, n), n, 1 + random_below(&seed, 100));
            add_calls(&builder, n, 1 + random_below(&seed, count - 1), random_below(&seed, 3));
        }
        SYNTHETIC_VIEW(view, &builder);
        GRAPH(graph);
        graph_build(&graph, &view);
        assert_true(fabs(node_total(&graph.nodes.at[0]) / view.whole - 1) < 1e-9);

        struct tree tree;
        tree_build(&tree, &view.arena, &view);
        double self[32] = {};
        VEC_EACH (node, tree.nodes) {
            assert_true(node->parent != NONE || node->row == 0);
            self[node->row] += node->self;
        }
        for (uint32_t row = 0; row < count; row++)
            assert_true(self[row] == graph.nodes.at[row].self);
    }
}

static void test_a_chain_of_100000_calls(void **)
{
    enum { LONG = 100000 };
    for (int with_stack = 0; with_stack < 2; with_stack++) {
        SYNTHETIC_BUILDER(builder);
        struct timer_metrics timer = begin_synthetic_run(&builder, LONG);
        SCRATCH(scratch);
        uint32_t *chain = NEW(&scratch, uint32_t, LONG);
        for (uint32_t n = 0; n < LONG; n++)
            chain[n] = LONG - 1 - n;
        add_stack(&builder, &timer, chain, with_stack ? LONG : 1, 7);
        for (uint32_t n = 1; n < LONG && !with_stack; n++)
            add_calls(&builder, n - 1, n, 1);
        SYNTHETIC_VIEW(view, &builder);
        GRAPH(graph);
        graph_build(&graph, &view);
        assert_true(node_total(&graph.nodes.at[0]) == 7);
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_stack_totals_count_recursion_once),
        cmocka_unit_test(test_estimates_conserve_time),
        cmocka_unit_test(test_a_chain_of_100000_calls),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
