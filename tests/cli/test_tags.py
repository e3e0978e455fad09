"""Grouping and filtering by the context of a sample: tags, commands and CPUs."""
import json
import random
from collections import Counter

from pprof_support import proto
from support import CORPUS, DEMO, DEMO_GMON, Case, column

SAMPLES = [
    (["parse", "main"], [1], {"route": "/a", "size": 16, "comm": "web", "pid": 1, "cpu": 0}),
    (["render", "main"], [2], {"route": "/a", "size": 32, "comm": "web", "pid": 2, "cpu": 1}),
    (["render", "main"], [4], {"route": "/b?x=1", "size": 16, "comm": "web", "pid": 2, "cpu": 3}),
    (["flush", "main"], [8], {"comm": "db", "pid": 3, "cpu": 6}),
]


class ContextCase(Case):
    def setUp(self):
        super().setUp()
        self.write("run.pb", proto(SAMPLES))

    def read_self_costs(self, *options, key="function", source="run.pb"):
        return column(self.rows("flat", source, *options, allow_empty=True), key=key)


class Tags(ContextCase):
    def test_groups_by_string_and_numeric_tags_in_captures_and_stores(self):
        self.run_profkit("import", "runs.db", "run.pb")
        for source in "run.pb", "runs.db":
            self.assertEqual(self.read_self_costs("--by", "tag:route", key="tag", source=source),
                             {"/a": 3, "/b?x=1": 4, "": 8})
            self.assertEqual(self.read_self_costs("--by", "tag:size", key="tag", source=source),
                             {"16": 5, "32": 2, "": 8})
            self.assertEqual(self.read_self_costs("--tag", "size=16", source=source), {"parse": 1, "render": 4})

    def test_every_format_names_the_values(self):
        argv = ["flat", "run.pb", "--by", "tag:route"]
        self.assertRegex(self.output(*argv), r"(?s)self  route\n.*\[untagged\]\n.*/b\?x=1\n.*/a\n")
        self.assertIn("| `/a` |", self.output(*argv, "--format", "markdown"))
        self.assertEqual([row["tag"] for row in json.loads(self.output(*argv, "--format", "json"))],
                         [None, "/b?x=1", "/a"])

    def test_conditions_combine_like_where(self):
        for conditions, expected in [
                (["route=/b?x=1"], {"render": 4}),
                (["route=/a", "route=/b?x=1"], {"parse": 1, "render": 6}),
                (["route=/a", "size=16"], {"parse": 1}),
                (["route!=/a"], {"render": 4, "flush": 8}),
                (["route="], {"flush": 8}),
                (["route!=", "size!=16"], {"render": 2}),
                (["route=/"], {})]:
            with self.subTest(conditions):
                self.assertEqual(self.read_self_costs(*[f"--tag={each}" for each in conditions]), expected)

    def test_other_reports_apply_the_filter(self):
        option = "--tag=route=/a"
        self.assertEqual(column(self.rows("graph", "run.pb", option), "total", "callee"), {"parse": 1, "render": 2})
        self.assertEqual(self.rows("runs", "run.pb", option)[0]["total"], "3")
        self.assertEqual(self.output("convert", "run.pb", option, "--to", "folded"), "main;parse 1\nmain;render 2\n")
        self.assertIn("20.0%", self.output("info", "run.pb", option))

    def test_unknown_tag_lists_those_there_are(self):
        for option in "--by=tag:host", "--tag=host=x", "--tag=host!=x":
            self.assertIn("no tag 'host'. They have: route, size", self.failure("flat", "run.pb", option))
        self.assertIn("They have no tags", self.failure("flat", DEMO, DEMO_GMON, "--tag", "a=b"))

    def test_malformed_options_are_usage_errors(self):
        for condition in "route", "=x", "!=x", "":
            self.assertIn("--tag takes KEY=VALUE", self.failure("flat", "run.pb", "--tag", condition, status=2))
        for key in "tag", "tag:":
            self.assertIn("tag:KEY", self.failure("flat", "run.pb", "--by", key, status=2))

    def test_each_group_equals_its_filter_for_random_profiles(self):
        for seed in range(8):
            generator = random.Random(seed)
            samples = [([generator.choice("abc")], [generator.randint(1, 99)],
                        {"cpu": generator.randrange(6), "k": generator.choice(["x", "xy", "y=z", 7])})
                       for _ in range(40)]
            self.write("run.pb", proto(samples))
            first, last = sorted(generator.choices(range(6), k=2))
            expected = Counter()
            for _, [value], labels in samples:
                if first <= labels["cpu"] <= last:
                    expected[str(labels["k"])] += value
            cpus = f"--cpu={first}-{last}"
            self.assertEqual(self.read_self_costs(cpus, "--by", "tag:k", key="tag"), expected)
            for value, cost in expected.items():
                self.assertEqual(sum(self.read_self_costs(cpus, f"--tag=k={value}").values()), cost)


class Commands(ContextCase):
    def test_processes_of_one_name_are_one_row(self):
        self.assertEqual(self.read_self_costs("--by", "command", key="command"), {"web": 7, "db": 8})
        self.assertEqual(len(self.rows("flat", "run.pb", "--by", "command")), 2)


class Cpus(ContextCase):
    def test_selects_numbers_and_ranges_in_captures_and_stores(self):
        self.run_profkit("import", "runs.db", "run.pb")
        for source in "run.pb", "runs.db":
            for options in ["--cpu", "0-1,6"], ["--cpu", "6", "--cpu", "0-2"]:
                self.assertEqual(self.read_self_costs(*options, source=source), {"parse": 1, "render": 2, "flush": 8})

    def test_malformed_list_is_a_usage_error(self):
        for text in "", "a", "1,", "3-1", "-1", "1-", "1.5", "4294967296":
            self.assertIn(f"such as 0-3,6, not '{text}'", self.failure("flat", "run.pb", "--cpu", text, status=2))

    def test_runs_without_cpus_are_named(self):
        self.write("plain.folded", "main;parse 3\n")
        message = self.failure("flat", "run.pb", "plain.folded", "--cpu", "0")
        self.assertRegex(message, r"--cpu requires the CPU of each sample, but 'plain.folded' \(format folded\) has")
        self.write("log.csv", "time,power\n0,1\n1,2\n2,3\n")
        self.assertIn("per-CPU counters, but 'log.csv'", self.failure("counters", "log.csv", "--cpu", "0"))
        self.assertIn("markers have no CPU", self.failure("counters", "log.csv", "--cpu=0", "--markers", status=2))

    def test_a_metric_without_cpus_is_an_error(self):
        text = "app 1 1.0: 5 cycles: 1000 main (/none/a)\napp 1 [003] 1.1: 7 faults: 1000 main (/none/a)\n"
        self.write("script.txt", text)
        self.assertEqual(self.read_self_costs("--cpu", "3", "--metric", "faults", source="script.txt"), {"main": 7})
        for metric in "cycles", "faults,cycles":
            self.assertIn("samples of 'cycles' without one",
                          self.failure("flat", "script.txt", "--cpu", "3", "--metric", metric))

    def test_selects_the_counters_of_the_cpus(self):
        cpu_count = 0
        for capture in sorted((CORPUS / "gator").glob("**/*.apc")):
            series = self.rows("counters", capture, "--series", allow_empty=True)
            for cpu in sorted({row["cpu"] for row in series} - {""})[:2]:
                cpu_count += 1
                self.assertEqual(self.rows("counters", capture, "--series", "--cpu", cpu),
                                 [row for row in series if row["cpu"] == cpu])
        self.assertGreater(cpu_count, 1)


class RelativeShares(ContextCase):
    def test_percentages_are_shares_of_what_the_filters_keep(self):
        argv = ["run.pb", "--exclude", "flush"]
        self.assertRegex(self.output("flat", *argv), r"40\.0% .* 40\.0% .*render")
        self.assertRegex(self.output("flat", *argv, "--relative"), r"85\.7% .* 85\.7% .*render")
        self.assertRegex(self.output("graph", *argv, "--relative"), r"100\.0% .*main")
        self.assertIn("render: self 85.7%", self.output("annotate", *argv, "--relative"))
        self.assertEqual(self.rows("flat", *argv, "--relative"), self.rows("flat", *argv))
