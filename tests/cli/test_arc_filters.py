"""--focus, --exclude and --hide on call graphs without stacks."""
import json
import random

import gmon_maker
from support import CORPUS, DEMO, DEMO_GMON, SOURCES, Case, column

GMON = [DEMO, DEMO_GMON]
REAL_CAPTURES = [GMON, [CORPUS / "callgrind/default/callgrind.out"],
                 [CORPUS / "oprofile/callgraph/oprofile_data", "--symbols", CORPUS / "demo"]]
SAMPLES = {"parse": 10, "render": 20, "helper": 40, "walk": 8}
CALLS = [("main", "parse", 1), ("main", "render", 1), ("parse", "helper", 1), ("render", "helper", 3),
         ("helper", "walk", 8)]


def create_callgrind(paths):
    """`paths` are (functions from the root; self cost of the last; calls of each arc)."""
    lines = ["# callgrind format", "events: Ir"]
    for functions, cost, calls in paths:
        for caller, callee in zip(functions, functions[1:]):
            lines += [f"fn={caller}", f"cfn={callee}", f"calls={calls} 0", f"0 {cost}"]
        lines += [f"fn={functions[-1]}", f"0 {cost}"]
    return "\n".join(lines) + "\n"


def create_proportional_paths(generator):
    """Every path of a random acyclic graph, with costs that the estimate's assumption holds for."""
    names = [f"f{index}" for index in range(7)]
    callees = {name: generator.sample(names[index + 1:], min(2, len(names) - index - 1))
               for index, name in enumerate(names)}
    costs = {name: generator.randint(1, 9) * 100 for name in names}
    paths = [["f0"]]
    for path in paths:
        paths += [[*path, callee] for callee in callees[path[-1]]]
    return [(path, costs[path[-1]], 1) for path in paths]


class ArcFilterCase(Case):
    def assert_costs_equal(self, actual, expected, delta=0.02):
        for name in actual.keys() | expected.keys():
            self.assertAlmostEqual(actual.get(name, 0), expected.get(name, 0), delta=delta, msg=name)


class CallCounts(ArcFilterCase):
    def setUp(self):
        super().setUp()
        self.write("gmon.out", gmon_maker.run(calls=CALLS, **SAMPLES))
        self.inputs = [DEMO, "gmon.out", "--metric", "samples"]

    def test_focus_keeps_the_share_of_the_calls(self):
        self.run_profkit("import", "runs.db", DEMO, "gmon.out")
        for inputs in self.inputs, ["runs.db", "--metric", "samples"]:
            rows = self.rows("flat", *inputs, "--focus", "render")
            self.assertEqual(column(rows), {"render": 20, "helper": 30, "walk": 6})
            self.assertEqual(column(rows, "total"), {"main": 56, "render": 56, "helper": 36, "walk": 6})
            self.assertEqual(column(rows, "calls"), {"render": 1, "helper": 3, "walk": 6})
            self.assertEqual(column(rows, "samples"), column(rows))

    def test_exclude_keeps_the_rest(self):
        rows = self.rows("flat", *self.inputs, "--exclude", "render")
        self.assertEqual(column(rows), {"parse": 10, "helper": 10, "walk": 2})
        self.assertRegex(self.output("flat", *self.inputs, "--exclude", "render", "--relative"), r"100\.0% .*main")
        self.assertEqual(column(self.rows("flat", *self.inputs, "--exclude", "render", "--by", "thread"), key="tid"),
                         {"": 22})

    def test_hide_charges_the_callers_and_connects_the_callees(self):
        self.assertEqual(column(self.rows("flat", *self.inputs, "--hide", "helper")),
                         {"parse": 20, "render": 50, "walk": 8})
        rows = self.rows("graph", *self.inputs, "--hide", "helper")
        self.assertEqual({(row["caller"], row["callee"]): (row["calls"], row["total"]) for row in rows},
                         {("main", "parse"): ("1", "22"), ("main", "render"): ("1", "56"),
                          ("parse", "walk"): ("2", "2"), ("render", "walk"): ("6", "6")})
        self.assertEqual(column(self.rows("flat", *self.inputs, "--hide", ".")), {"main": 78})

    def test_each_run_is_filtered_by_its_own_calls(self):
        other_calls = [("parse", "helper", 3), ("render", "helper", 1)]
        self.write("other.out", gmon_maker.run(calls=other_calls, helper=40))
        for index, name in enumerate(["gmon.out", "other.out"]):
            self.run_profkit("import", "runs.db", DEMO, name, "--label", f"commit={index}")
        options = ["--metric", "samples", "--focus", "render", "--hide", "walk"]
        self.assertEqual([row["total"] for row in self.rows("runs", "runs.db", *options)], ["56", "10"])
        series = self.rows("history", "runs.db", "--group-by", "commit", "--series", *options)
        self.assertEqual([row["self"] for row in series if row["function"] == "helper"], ["36", "10"])
        for cost, expected in ("self", ("20", "0")), ("total", ("56", "10")):
            rows = self.rows("diff", DEMO, "gmon.out", "other.out", *options, "--cost", cost)
            self.assertEqual([(row["base"], row["new"]) for row in rows if row["function"] == "render"], [expected])

    def test_normalized_comparison_can_be_relative(self):
        argv = ["diff", DEMO, "gmon.out", "gmon.out", "--focus", "helper", "--relative"]
        self.assertAlmostEqual(column(self.rows(*argv, "--normalize"), "base")["walk"], 100 * 8 / 48, places=3)
        self.assertIn("give both", self.failure(*argv, status=2))

    def test_conversions_write_estimated_stacks_but_no_estimated_calls(self):
        self.assertEqual(self.output("convert", *self.inputs, "--focus", "parse", "--hide", "helper", "--to=folded"),
                         "main;parse 20\nmain;parse;walk 2\n")
        for target in "gmon", "callgrind":
            self.assertIn("give estimates", self.failure("convert", *self.inputs, "--hide=walk", "--to", target))

    def test_mixed_runs_add_their_results(self):
        self.write("stacks.folded", "main;render;helper 5\nmain;parse;helper 7\n")
        options = ["--focus", "render", "--hide", "helper"]
        rows = self.rows("flat", *self.inputs, "stacks.folded", *options)
        self.assertEqual(column(rows), {"render": 55, "walk": 6})
        self.assertEqual(column(rows, "total"), {"main": 61, "render": 61, "walk": 6})
        self.write("flat.folded", "render 5\n")
        self.assertIn("caller-callee pairs, but 'flat.folded' (format folded) has none",
                      self.failure("flat", *self.inputs, "flat.folded", *options))


class RealCaptures(ArcFilterCase):
    def test_focus_keeps_the_total_and_exclude_the_rest(self):
        for inputs in REAL_CAPTURES[:2]:
            rows = self.rows("flat", *inputs)
            for function in "render", "helper":
                focused, others = (column(self.rows("flat", *inputs, option, f"^{function}$"))
                                   for option in ("--focus", "--exclude"))
                self.assertAlmostEqual(sum(focused.values()), column(rows, "total")[function], delta=0.1)
                self.assertNotIn(function, others)
                self.assert_costs_equal({name: focused.get(name, 0) + others.get(name, 0)
                                         for name in focused | others}, column(rows))

    def test_hide_preserves_the_sum_in_cycles_too(self):
        for inputs in REAL_CAPTURES:
            expected = sum(column(self.rows("flat", *inputs)).values())
            for expression in "^is_even", "^is_odd", "^is_|helper|walk":
                costs = column(self.rows("flat", *inputs, "--hide", expression))
                self.assertAlmostEqual(sum(costs.values()) / expected, 1, places=6)
                if inputs is not REAL_CAPTURES[2]:
                    self.assertNotRegex("\n".join(costs), "(?m)" + expression)

    def test_excluding_the_only_entry_of_a_cycle_drops_all_of_it(self):
        rows = self.rows("graph", *GMON, "--exclude", "is_even")
        self.assertFalse({"is_even", "is_odd"} & {row["callee"] for row in rows})

    def test_nested_members_of_a_cycle_count_once(self):
        self.write("arcs.out", create_callgrind([(["main", "run", "eval_frame", "eval", "apply"], 400, 1),
                                                 (["main", "run", "apply"], 600, 1), (["apply", "run"], 0, 1)]))
        costs = [column(self.rows("flat", "arcs.out", "--focus", expression)) for expression in ("^eval$", "^eval")]
        self.assertEqual(costs, [{"apply": 400}] * 2)

    def test_hidden_cost_goes_to_the_calling_line(self):
        rows = self.rows("annotate", *GMON, "--function", "^render", "--hide", "codec_encode|helper")
        expected = self.rows("annotate", *GMON, "--function", "^render")
        self.assert_costs_equal(column(rows, "total", "line"), column(expected, "total", "line"))
        self.assertAlmostEqual(column(rows, key="line")["46"], column(expected, "total", "line")["46"], delta=0.02)

    def test_every_format_marks_the_estimates(self):
        for command in "flat", "graph", "annotate":
            argv = [command, *GMON, "--source", SOURCES, "--focus", "render"]
            for name in "text", "markdown":
                self.assertRegex(self.output(*argv, "--format", name), r"(?s)calls are estimates.*~self.*~calls")
            result = self.run_profkit(*argv, "--format", "json")
            self.assertEqual({row["estimated"] for row in json.loads(result.stdout)}, {"yes"})
            self.assertIn("calls are estimates", result.stderr)
            self.assertNotIn("estimated", self.rows(command, *GMON)[0])


class RandomGraphs(ArcFilterCase):
    def test_estimates_equal_the_stacks_when_every_call_costs_the_same(self):
        for seed in range(12):
            generator = random.Random(seed)
            paths = create_proportional_paths(generator)
            self.write("arcs.out", create_callgrind(paths))
            self.write("stacks.folded", "".join(f"{';'.join(path)} {cost}\n" for path, cost, _ in paths))
            options = [f"--{name}=f{generator.randint(1, 6)}"
                       for name in generator.sample(["focus", "exclude", "hide"], generator.randint(1, 2))]
            with self.subTest(seed=seed, options=options):
                actual, expected = (self.rows("flat", name, *options, allow_empty=True)
                                    for name in ("arcs.out", "stacks.folded"))
                for cost in "self", "total":
                    self.assert_costs_equal(column(actual, cost), column(expected, cost))

    def test_filters_partition_the_cost_of_graphs_with_cycles(self):
        for seed in range(8):
            generator = random.Random(seed)
            paths = [(["main", *generator.sample("abcdef", generator.randint(1, 4))], generator.randint(1, 999),
                      generator.randint(1, 9)) for _ in range(10)]
            self.write("arcs.out", create_callgrind(paths))
            expression = f"^[{''.join(generator.sample('abcdef', 2))}]$"
            with self.subTest(seed=seed):
                focused, others, hidden = (self.rows("flat", "arcs.out", option, expression, allow_empty=True)
                                           for option in ("--focus", "--exclude", "--hide"))
                rows = self.rows("flat", "arcs.out")
                self.assert_costs_equal(column(focused + others), column(rows))
                self.assertAlmostEqual(sum(column(hidden).values()), sum(column(rows).values()), delta=0.02)
                for row in others + hidden:
                    self.assertNotRegex(row["function"], expression)
                for filtered in focused, others, hidden:
                    for row in filtered:
                        self.assertLessEqual(float(row["total"]), sum(column(filtered).values()) + 0.02)
