"""Several metrics side by side, and their ratios."""
import json
import random

from pprof_support import proto
from support import CORPUS, DEMO, DEMO_GMON, SOURCES, Case, column

CACHE_PROFILE = CORPUS / "callgrind" / "instr-cache" / "callgrind.out"
TYPES = [("cycles", "count"), ("instructions", "count"), ("wait", "nanoseconds")]
SAMPLES = [(["parse", "main"], [600, 300, 0], {}), (["render", "main"], [400, 1200, 0], {}),
           (["copy", "render", "main"], [0, 500, 2_000_000], {})]


def read_values(rows, name):
    """The column `name` by function, with None for an empty cell."""
    return {row["function"]: float(row[name]) if row[name] else None for row in rows}


class MetricLists(Case):
    def setUp(self):
        super().setUp()
        self.write("run.pb", proto(SAMPLES, TYPES))

    def test_rows_follow_the_first_metric_and_include_those_of_the_others(self):
        self.run_profkit("import", "runs.db", "run.pb")
        for source in "run.pb", "runs.db":
            rows = self.rows("flat", source, "--metric", "cycles,instructions")
            self.assertEqual([row["function"] for row in rows], ["parse", "render", "main", "copy"])
            self.assertEqual(column(rows), column(rows, "self:cycles"))
            self.assertEqual(column(rows, "self:instructions"), {"parse": 300, "render": 1200, "copy": 500})
            self.assertEqual(column(rows, "total:instructions"),
                             {"main": 2000, "parse": 300, "render": 1700, "copy": 500})

    def test_ratio_is_empty_where_the_denominator_is_zero(self):
        argv = ["flat", "run.pb", "--metric", "instructions/cycles"]
        rows = self.rows(*argv)
        self.assertEqual(read_values(rows, "self"), {"parse": 0.5, "render": 3, "copy": None, "main": None})
        self.assertEqual(read_values(rows, "total"), {"parse": 0.5, "render": 4.25, "copy": None, "main": 2})
        self.assertEqual(rows[0]["unit"], "count/count")
        self.assertEqual([row["self:instructions/cycles"] for row in json.loads(self.output(*argv, "--format=json"))],
                         [3, None, 0.5, None])

    def test_text_and_markdown_have_a_group_of_columns_for_each_item(self):
        argv = ["flat", "run.pb", "--metric", "cycles,wait,instructions/cycles"]
        text = self.output(*argv)
        self.assertIn("wait: 2.00 ms in all.\ninstructions/cycles: 2.00 overall.", text)
        self.assertRegex(text, r"cycles % +cycles +total % +wait % +wait ms +total % +instructions/cycles +total")
        self.assertRegex(text, r"\n +40\.0% +400 +40\.0% +100\.0% +3\.00 +4\.25  render\n")
        self.assertIn("| 3.00 | 4.25 | `render` |", self.output(*argv, "--format", "markdown"))

    def test_names_may_contain_slashes_and_commas(self):
        raw = "cpu/event=0x3c,umask=0/"
        self.write("run.pb", proto([(["f"], [2, 6, 30, 7], {})],
                                   [(name, "count") for name in ("cpu", raw, "cpu_core/cycles/u", "cpu/cpu")]))
        for metric, expected in [(raw, 6), ("cpu/cpu", 7), (f"{raw}/cpu", 3), (f"cpu_core/cycles/u/{raw}", 5),
                                 (f"{raw},cpu", 6), ("cpu/cpu/cpu", 3.5)]:
            with self.subTest(metric):
                self.assertEqual(column(self.rows("flat", "run.pb", "--metric", metric)), {"f": expected})
        self.assertEqual(self.rows("runs", "run.pb", "--metric", raw)[0]["total"], "6")

    def test_unknown_metric_lists_those_there_are(self):
        for command in "flat", "annotate", "graph":
            self.assertIn("no metric 'misses' (in 'cycles,misses/cycles'). They have: cycles, instructions, wait",
                          self.failure(command, "run.pb", "--metric", "cycles,misses/cycles"))
        for text in "", "cycles,", ",cycles", "cycles/", "cycles/wait/cycles":
            self.assertIn(f"no metric '{text}'. They have", self.failure("flat", "run.pb", "--metric", text))

    def test_other_reports_take_one_metric(self):
        self.run_profkit("import", "runs.db", "run.pb", "--label", "commit=1")
        for argv in (["graph"], ["runs"], ["info"], ["html"], ["diff", "runs.db"], ["convert", "--to=folded"],
                     ["flat", "--spread"], ["history", "--group-by=commit"]):
            for metric in "cycles,wait", "wait/cycles":
                with self.subTest(argv=argv, metric=metric):
                    self.assertIn("this report takes one metric",
                                  self.failure(*argv, "runs.db", "--metric", metric, status=2))

    def test_call_counts_are_an_operand(self):
        rows = [row for row in self.rows("flat", DEMO, DEMO_GMON, "--metric", "cpu,cpu/calls") if row["calls"] != "0"]
        self.assertGreater(len(rows), 5)
        for row in rows:
            calls = int(row["calls"]) + int(row["recursive_calls"])
            self.assertAlmostEqual(float(row["self:cpu/calls"]), float(row["self"]) / calls, places=4)

    def test_annotation_equals_that_of_each_metric(self):
        for inputs, metrics in ([CACHE_PROFILE], ["D1mr", "Ir"]), ([DEMO, DEMO_GMON], ["calls", "cpu"]):
            for options, key in ([], "line"), (["--asm"], "address"):
                rows = self.rows("annotate", *inputs, *options, "--metric", ",".join(metrics))
                for metric in metrics:
                    expected = self.rows("annotate", *inputs, *options, "--metric", metric)
                    for cost in "self", "total":
                        self.assertEqual(column(rows, f"{cost}:{metric}", key), column(expected, cost, key))

    def test_annotated_source_shows_each_column(self):
        text = self.output("annotate", DEMO, DEMO_GMON, "--source", SOURCES, "--function", "^render",
                           "--metric", "cpu,cpu/calls")
        self.assertIn("render: cpu 40.4%, cpu/calls 760 us, 1,000 calls", text)
        self.assertRegex(text, r"cpu % +cpu s +~total % +cpu/calls +calls +line")

    def test_columns_equal_single_reports_for_random_queries(self):
        names = [name for name, _ in TYPES]
        for seed in range(10):
            generator = random.Random(seed)
            self.write("run.pb", proto([(generator.choices("abcdef", k=generator.randint(2, 4)),
                                         [generator.choice([0, generator.randint(1, 50)]) for _ in names], {})
                                        for _ in range(20)], TYPES))
            options = [generator.choice(["--focus", "--exclude", "--hide", "--function"]), generator.choice("abc")]
            first, second = generator.sample(names, 2)
            rows = self.rows("flat", "run.pb", *options, "--metric", f"{first},{second},{first}/{second}")
            single_rows = [self.rows("flat", "run.pb", *options, "--metric", name, allow_empty=True)
                           for name in (first, second)]
            for cost in "self", "total":
                numerators, denominators = (column(each, cost) for each in single_rows)
                self.assertEqual(column(rows, f"{cost}:{first}"), numerators)
                self.assertEqual(column(rows, f"{cost}:{second}"), denominators)
                for function, ratio in read_values(rows, f"{cost}:{first}/{second}").items():
                    if function in denominators:
                        self.assertAlmostEqual(ratio, numerators.get(function, 0) / denominators[function], places=5)
                    else:
                        self.assertIsNone(ratio)
