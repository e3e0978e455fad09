"""Writing pprof, folded and speedscope files."""
import gzip
import json
from collections import Counter

from pprof_support import ARM64, PPROF, proto
from support import DEMO, DEMO_GMON, Case, column

CAPTURE = [ARM64 / "in-apk.prof", "--symbols", ARM64]


class Convert(Case):
    def test_folded_is_sorted_and_reads_back_the_same(self):
        text = self.output("convert", *CAPTURE, "--to", "folded", "--metric", "samples")
        stacks = [line.rsplit(" ", 1)[0].split(";") for line in text.splitlines()]
        self.assertEqual(stacks, sorted(stacks))
        self.assertEqual(column(self.rows("flat", self.write("folded", text)))["render"], 120)
        self.assertEqual(column(self.rows("flat", self.write("folded", text)), "total"),
                         column(self.rows("flat", *CAPTURE, "--metric", "samples"), "total"))

    def test_names_cannot_break_a_line_or_a_string(self):
        capture = self.write("capture", proto([(['a;b\n"c" 9', "main"], [1], {})]))
        self.assertEqual(self.output("convert", capture, "--to", "folded"), 'main;a:b\\x0a"c" 9 1\n')
        frames = json.loads(self.output("convert", capture, "--to", "speedscope"))["shared"]["frames"]
        self.assertEqual([frame["name"] for frame in frames], ["main", 'a;b\n"c" 9'])

    def test_speedscope_has_the_self_costs(self):
        for inputs in CAPTURE, [DEMO, DEMO_GMON]:
            file = json.loads(self.output("convert", *inputs, "--to", "speedscope"))
            [profile] = file["profiles"]
            costs = Counter()
            for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
                costs[file["shared"]["frames"][stack[-1]]["name"]] += weight
            self.assertEqual(profile["unit"], "nanoseconds")
            self.assertAlmostEqual(profile["endValue"], sum(profile["weights"]), delta=1)
            for name, cost in column(self.rows("flat", *inputs)).items():
                self.assertAlmostEqual(costs[name], cost, delta=1)

    def test_speedscope_keeps_threads_and_time_order(self):
        lines = [f"{name} {tid} {time}.0: 1 cycles: 10 {function} (/app)\n" for name, tid, time, function in
                 [("ui", 1, 1, "a"), ("io", 2, 2, "b"), ("ui", 1, 3, "b"), ("ui", 1, 4, "a")]]
        file = json.loads(self.output("convert", self.write("script", "".join(lines)), "--to", "speedscope"))
        self.assertEqual({profile["name"]: profile["samples"] for profile in file["profiles"]},
                         {"ui (1)": [[0], [1], [0]], "io (2)": [[1]]})

    def test_speedscope_refuses_negative_values_and_keeps_the_old_file(self):
        old = self.write("out.json", "old")
        self.assertIn("negative", self.failure("convert", PPROF / "proto-demo/diff.pb.gz", "--to", "speedscope", "-o", old))
        self.assertEqual(old.read_text(), "old")

    def test_pprof_keeps_lines_inlines_labels_and_filters(self):
        for options, report in [([], ["--by", "line", "--inlines"]), (["--focus", "parse", "--hide", "helper"], [])]:
            self.run_profkit("convert", *CAPTURE, *options, "--to", "pprof", "-o", "out")
            self.assertEqual(*({(row["function"], row["line"] if report else row["module"], row["self"], row["total"])
                                for row in self.rows("flat", *inputs, *report)} for inputs in (["out"], CAPTURE + options)))
        capture = self.write("capture", proto([(["a"], [1], {"thread": "ui", "cpu": 0, "job": "x=y"})]))
        self.run_profkit("convert", capture, "--to", "pprof", "-o", "out")
        self.assertEqual(self.rows("sql", "select thread, cpu, labels from samples", "out"),
                         [{"thread": "ui", "cpu": "0", "labels": "job=x=y"}])

    def test_stacks_from_arcs_are_said_to_be_estimates(self):
        for target in "folded", "speedscope", "pprof":
            self.assertIn("estimated", self.run_profkit("convert", DEMO, DEMO_GMON, "--to", target, "-o", target).stderr)
        self.assertIn("estimated", (self.tmp / "speedscope").read_text())
        self.assertIn(b"estimated", gzip.decompress((self.tmp / "pprof").read_bytes()))
        self.assertIn("Note: stacks are estimated", self.output("flat", "pprof"))
        self.assertEqual(self.run_profkit("convert", *CAPTURE, "--to", "folded").stderr, "")

    def test_usage(self):
        self.assertIn("--to", self.failure("convert", *CAPTURE, status=2))
        self.assertIn("Did you mean 'folded'", self.failure("convert", *CAPTURE, "--to", "fold", status=2))
