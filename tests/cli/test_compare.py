"""runs, flat --spread and diff."""
import random
import resource
import shutil

import gmon_maker
from support import CORPUS, DEMO, DEMO_GMON, PROFKIT, Case, column

SHARES = {"render": 0.45, "codec_encode": 0.25, "parse": 0.15, "is_odd": 0.1, "walk": 0.05}


class Compare(Case):
    def setUp(self):
        super().setUp()
        self.rng = random.Random(7)

    def make_run(self, name, samples=2000, **factors):
        means = {function: samples * share * factors.get(function, 1) * self.rng.gauss(1, 0.02) for function, share in SHARES.items()}
        return self.write(name, gmon_maker.run(**{function: round(self.rng.gauss(mean, mean**0.5)) for function, mean in means.items()}))

    def make_side(self, name, runs=10, **factors):
        for number in range(runs):
            self.make_run(f"{name}/gmon.out.{number}", **factors)
        return name

    def verdicts(self, *arguments):
        return {row["function"]: row["verdict"] for row in self.rows("diff", *arguments) if row["verdict"] != "same"}

    def test_the_odd_ranks_of_4096(self):
        self.make_side("ranks", 4096)
        self.make_run("ranks/gmon.out.1234", parse=4)
        self.make_run("ranks/gmon.out.77", walk=5, render=0.55)
        few_files = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
        rows = self.rows("runs", DEMO, "ranks", preexec_fn=few_files)
        odd = {row["run"]: row["outlier"] for row in rows if row["outlier"]}
        self.assertEqual((len(rows), odd.keys()), (4096, {"ranks/gmon.out.1234", "ranks/gmon.out.77"}))
        self.assertRegex(odd["ranks/gmon.out.1234"], r"slow: 1.\d\dx the median, mostly in parse")
        self.assertRegex(odd["ranks/gmon.out.77"], r"shape: walk takes 2\d")
        self.assertIn("- ranks/gmon.out.1234 (slow", self.output("runs", DEMO, "ranks")[:600])

    def test_spread(self):
        for number, count in enumerate((10, 20, 90)):
            self.write(f"runs/{number}", gmon_maker.run(render=count, walk=6 * (number == 1)))
        rows = self.rows("flat", DEMO, "runs", "--spread", "--metric", "samples")
        self.assertEqual([[row[key] for key in ("min", "median", "max", "imbalance")] for row in rows],
                         [["10", "20", "90", "1.25"], ["0", "0", "6", "2"]])

    def test_a_slowdown_and_the_gate(self):
        sides = [DEMO, self.make_side("base"), self.make_side("new", parse=1.2)]
        self.assertEqual(self.verdicts(*sides), {"parse": "slower"})
        self.assertRegex(self.output("diff", *sides), r"^parse is slower: 3.\d\d s → 3.\d\d s per run, \+\d\d% \(95%: \+")
        self.assertIn("Gate passed", self.output("diff", *sides, "--fail-above", "5"))
        text = self.output("diff", *sides, "--fail-above", "1", "--format", "markdown", status=3)
        self.assertRegex(text, r"### Gate failed: parse(.|\n)*\| slower \|.* `parse` \|")
        self.run_profkit("diff", DEMO, "new", "base", "--fail-above", "0")

    def test_noise_is_no_change(self):
        sides = [DEMO, self.make_side("base"), self.make_side("new", runs=4)]
        self.assertRegex(self.output("diff", *sides, "--fail-above", "0"), "^No change beyond noise")
        text = self.output("diff", DEMO, self.make_run("a", samples=200), self.make_run("b", samples=200, parse=1.2))
        self.assertRegex(text, r"infer the rest(.|\n)*about \d+ runs a side")
        text = self.output("diff", DEMO, self.write("c", gmon_maker.run(render=140, parse=60)),
                           self.write("d", gmon_maker.run(render=140, parse=72)))
        self.assertRegex(text, r"sampling noise only(.|\n)*about \d+ times the samples, or \d+ runs a side")

    def test_new_and_gone(self):
        self.write("a", gmon_maker.run(render=500, walk=200))
        self.write("b", gmon_maker.run(render=500, parse=200, is_odd=2))
        self.assertEqual(self.verdicts(DEMO, "a", "b"), {"walk": "gone", "parse": "new"})

    def test_exact_metrics_have_no_noise(self):
        self.write("a", gmon_maker.run(calls=[("main", "render", 1000), ("main", "parse", 5)]))
        self.write("b", gmon_maker.run(calls=[("main", "render", 1001), ("main", "parse", 5)]))
        self.assertEqual(self.verdicts(DEMO, "a", "b", "--metric", "calls"), {"render": "slower"})

    def test_two_builds(self):
        other = CORPUS / "gmon/x86_64-nopie"
        shutil.copy(other / "demo", self.tmp / "demo-1.3")
        self.run_profkit("import", "s.db", DEMO, DEMO_GMON, "--label", "version=1.2")
        self.run_profkit("import", "s.db", "demo-1.3", other / "gmon.out", "--label", "version=1.3")
        wanted = self.rows("diff", DEMO_GMON, other / "gmon.out", "--base-symbols", DEMO, "--new-symbols", "demo-1.3")
        self.assertEqual([row["file"] for row in wanted if not (row["base"] != "0" != row["new"])], [])
        self.assertEqual({row["file"] for row in wanted if row["function"] == "helper"}, {"demo.c", "codec.c"})
        self.assertEqual(self.rows("diff", DEMO_GMON, other / "gmon.out", "--symbols", DEMO, "--symbols", "demo-1.3"), wanted)
        self.assertEqual(self.rows("diff", "s.db", "--base-where", "version=1.2", "--new-where", "version=1.3"), wanted)

    def test_builds_that_differ_in_a_constant_both_serve(self):
        for name in ("1", "2"):
            self.write("a.c", f"volatile int v; void f(void) {{ v += {name}; }} int main(void) {{ f(); return 0; }}")
            self.tool("gcc", "-g", "-pg", "a.c", "-o", f"app{name}")
        self.tool("./app1")
        self.assertEqual([(row["function"], row["line"]) for row in self.rows("flat", "app1", "app2")], [("f", "")])

    def test_folded_stacks_have_sampling_noise(self):
        self.write("a.folded", "main;f 1000\nmain;g 1000\n")
        self.write("b.folded", "main;f 1030\nmain;g 1400\n")
        self.assertEqual(self.verdicts("a.folded", "b.folded"), {"g": "slower"})

    def test_one_run_a_side_infers_noise_from_the_functions(self):
        def write_run(name, factors):
            return self.write(name, "".join(f"main;f{index} {round(10000 * factor)}\n" for index, factor in enumerate(factors)))

        base = write_run("base", [1] * 8)
        for factors, expected in (([1.3, 1, 1, 1, 1, 1, 1, 1], "failed"),
                                  ([1.3, 0.8, 1.2, 0.9, 1.1, 0.85, 1.15, 1], "inconclusive"),
                                  ([1.4] * 8, "inconclusive"), ([2] * 8, "failed")):
            text = self.output("diff", base, write_run("new", factors), "--fail-above", "2", status=3 * (expected == "failed"))
            self.assertRegex(text, rf"(?s)Gate {expected}.*infer the rest")

    def test_clones_are_their_function(self):
        self.write("a.folded", "main;work 900\nmain;main.cold_path 100\n")
        self.write("b.folded", "main;work.constprop.0 500\nmain;work.part.3 400\nmain;main.cold_path 100\n")
        rows = self.rows("diff", "a.folded", "b.folded")
        self.assertEqual(column(rows, "new"), {"work": 900, "main.cold_path": 100})

    def test_sides_that_cannot_be_compared(self):
        (self.tmp / "empty").mkdir()
        self.assertIn("empty: there are no runs", self.failure("diff", DEMO, DEMO_GMON, "empty"))
        self.write("blocks", gmon_maker.header() + gmon_maker.blocks([0x14C0]))
        self.assertIn("no metric in common", self.failure("diff", DEMO, DEMO_GMON, "blocks"))
        self.write("idle", gmon_maker.run())
        self.assertIn("measured nothing", self.failure("diff", DEMO, DEMO_GMON, "idle", "--fail-above", "1"))
        self.assertIn("new side is mostly unresolved", self.failure("diff", DEMO_GMON, DEMO_GMON, "--base-symbols", DEMO))
        self.assertIn("BASE and NEW", self.failure("diff", DEMO_GMON, status=2))

    def test_any_split_under_gnu_parallel_equals_one_pass(self):
        names = list(gmon_maker.ENTRY)
        runs = [str(self.write(f"runs/{number}", gmon_maker.run(
            calls=[(*self.rng.sample(names, 2), self.rng.randrange(1, 999)) for _ in range(4)],
            **{name: self.rng.randrange(60000) for name in names}))) for number in range(30)]
        wanted = [self.rows(report, DEMO, "runs") for report in ("flat", "graph")]
        self.assertLessEqual(set(names), column(wanted[0]).keys())
        for size in (1, 7, 29):
            self.rng.shuffle(runs)
            for step in (["sum", "-o", f"{size}-{{#}}.sum"], ["import", f"{size}-{{#}}.db", str(DEMO)]):
                self.tool("parallel", "--will-cite", "-N", size, PROFKIT, *step, "{}", ":::", *runs)
            self.run_profkit("sum", *self.tmp.glob(f"{size}-*.sum"))
            self.run_profkit("import", f"all{size}.db", *self.tmp.glob(f"{size}-*.db"))
            for merged in ([DEMO, "gmon.sum"], [f"all{size}.db"]):
                self.assertEqual([self.rows(report, *merged) for report in ("flat", "graph")], wanted)
