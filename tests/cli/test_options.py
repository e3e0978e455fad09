"""The shared options: which commands take them, and how values are parsed."""
import re

from support import CORPUS, DEMO, DEMO_GMON, ROOT, Case, column

STACKS = "main;other 980\nmain;parse_a 12\nmain;parse_b 5\nmain;parse_c 3\n"
COUNTER_LOG = "time,power,load\n0,1,5\n1,2,6\n2,3,7\n"
SHARED_OPTIONS = {
    "symbols": ["."], "source": ["."], "metric": ["samples"], "inlines": [],
    "by": ["function"], "function": ["parse"], "focus": ["main"],
    "exclude": ["other"], "hide": ["parse"], "module": ["."], "thread": ["."],
    "cpu": ["0"], "tag": ["k=v"], "relative": [],
    "time": ["0:"], "where": ["k=v"], "top": ["1"], "format": ["text"],
    "output": ["out"], "explain": [], "rate": ["100"], "maps": ["maps"],
    "load-address": ["0"], "offsets": ["auto"], "time-column": ["time"],
    "counter-offset": ["1"], "trust-symbols": [], "keep-going": [],
    "debuginfod": [], "demangle": ["auto"],
    "jobs": ["1"]}
OPERANDS = {
    "diff": ["run", "run"], "convert": ["run", "--to", "folded"],
    "sql": ["select 1", "run"], "import": ["runs.db", "run"]}
REPORTS = ["flat", "graph", "annotate", "html", "info", "runs", "diff",
           "counters", "convert", "sql"]


def read_documented_rejections():
    """Return {command: options} from the table in docs/commands.md."""
    text = (ROOT / "docs/commands.md").read_text()
    table = text.split("| Command | Rejects |")[1].split("\n\n")[0]
    rejections = {}
    for row in table.splitlines()[2:]:
        commands, options = row.split("|")[1:3]
        for command in re.findall(r"`(\w+)`", commands):
            rejections[command] = set(re.findall(r"--([a-z-]+)", options))
    return rejections


class OptionCase(Case):
    def setUp(self):
        super().setUp()
        self.write("run", STACKS)
        self.write("log.csv", COUNTER_LOG)


class SharedOptions(OptionCase):
    def test_each_option_is_in_help_or_rejected_as_documented(self):
        rejections = read_documented_rejections()
        for command in [*REPORTS, "history", "import", "sum"]:
            listed = re.findall(r"^  (?:-\w,|   ) --([a-z-]+)",
                                self.output(command, "--help"), re.MULTILINE)
            for name, value in SHARED_OPTIONS.items():
                with self.subTest(command=command, option=name):
                    is_rejected = name in rejections.get(command, ())
                    self.assertEqual(name in listed, not is_rejected)
                    if is_rejected:
                        self.assertRegex(
                            self.failure(command, f"--{name}", *value,
                                         status=2),
                            f"{command} does not take --{name}: .")

    def test_every_report_accepts_source(self):
        for command in REPORTS:
            with self.subTest(command):
                argv = [command, *OPERANDS.get(command, ["run"]), "-o", "-"]
                self.assertRegex(self.output(*argv, "--source", "."), r"\w")

    def test_explain_describes_each_table(self):
        for command, title in [("runs", "a list of runs"),
                               ("diff", "a comparison"),
                               ("info", "the module table")]:
            argv = [command, *OPERANDS.get(command, ["run"])]
            self.assertNotIn("Reading", self.output(*argv))
            self.assertIn(f"Reading {title}", self.output(*argv, "--explain"))

    def test_contradictory_options_are_rejected(self):
        self.assertIn("--explain requires --format text", self.failure(
            "flat", "run", "--explain", "--format", "csv", status=2))
        self.assertIn("--counter selects counters", self.failure(
            "counters", "log.csv", "--markers", "--counter", "x", status=2))

    def test_function_applies_to_runs_and_to_other_groupings(self):
        rows = self.rows("runs", "run", "--function", "^parse")
        self.assertEqual([(row["total"], row["top_function"]) for row in rows],
                         [("20", "parse_a")])
        for key in "module", "file", "thread":
            rows = self.rows("flat", "run", "--by", key, "--function", "_[ab]")
            self.assertEqual([row["self"] for row in rows], ["17"])

    def test_function_restricts_a_comparison_and_its_gate(self):
        self.write("new", "main;other 5000\nmain;parse_a.isra.0 12\n")
        argv = ["diff", "run", "new", "--fail-above", "1"]
        self.assertIn("Gate failed", self.output(*argv, status=3))
        rows = self.rows(*argv, "--function", "^parse_a$")
        self.assertEqual(
            [(row["function"], row["base"], row["new"]) for row in rows],
            [("parse_a", "12", "12")])
        self.assertIn("--function 'absent' matches no function",
                      self.failure(*argv, "--function", "absent"))

    def test_info_takes_filters_and_top(self):
        argv = ["info", CORPUS / "pprof/cpu-x86_64/demo.prof",
                "--symbols", CORPUS / "demo"]
        modules = [row["module"] for row in self.rows(*argv)]
        self.assertGreater(len(modules), 1)
        for options, expected in [(["--top", 1], modules[:1]),
                                  (["--module", "codec"], ["libcodec.so"])]:
            rows = self.rows(*argv, *options)
            self.assertEqual([row["module"] for row in rows], expected)
        rows = self.rows("info", "run", "--exclude", "other")
        self.assertEqual([row["self"] for row in rows], ["20"])

    def test_top_limits_each_counters_table(self):
        rows = self.rows("counters", "log.csv", "--top", 1)
        self.assertEqual([row["counter"] for row in rows], ["power"])
        rows = self.rows("counters", "log.csv", "--series", "--top", 4)
        self.assertEqual([row["value"] for row in rows], ["1", "2", "3", "5"])
        argv = ["counters", CORPUS / "gator/ko19-nexus5/capture.apc",
                "--markers"]
        first, second, *rest = self.rows(*argv)
        self.assertTrue(rest)
        self.assertEqual(self.rows(*argv, "--top", 2), [first, second])


class NumericOptions(OptionCase):
    def assert_rejected(self, argv, option, values, status=2):
        for value in ["", "x", " 1", "1 ", "nan", "inf", *values]:
            with self.subTest(option=option, value=value):
                message = self.failure(*argv, f"{option}={value}",
                                       status=status)
                self.assertRegex(message, f" takes .* not '{value}'")

    def test_integers(self):
        invalid = ["0.5", "1.0", "50%", "1e3", "-1", "0x10", str(2**64)]
        self.assert_rejected(["flat", "run"], "--top", invalid)
        self.assert_rejected(["flat", "run"], "--jobs",
                             [*invalid, "0", str(2**32)])
        for option in "--width", "--table-length", "--min-count", "--debug":
            self.assert_rejected(["gprof", DEMO, DEMO_GMON], option, invalid,
                                 status=1)
        for top, row_count in [("2", 2), ("02", 2), ("0", 5), (2**32, 5)]:
            self.assertEqual(len(self.rows("flat", "run", "--top", top)),
                             row_count)

    def test_decimals(self):
        invalid = ["5%", "0x10", "1e999", "1.2.3"]
        self.assert_rejected(["flat", "run"], "--rate",
                             [*invalid, "0", "-1", "1e10"])
        self.assert_rejected(["gprof", DEMO, DEMO_GMON], "--rate",
                             [*invalid, "0"], status=1)
        self.assert_rejected(["html", "run"], "--max-size", [*invalid, "0.1"])
        self.assert_rejected(["counters", "log.csv"], "--counter-offset",
                             [*invalid, "1e10"])
        self.assert_rejected(["flat", "run"], "--time",
                             ["1", "1%:2", "1:2%", "2:1", "0:inf", "1:2:3"])
        rows = self.rows("counters", "log.csv", "--series", "--top", 1,
                         "--counter-offset", "-1.5")
        self.assertEqual(float(rows[0]["seconds"]), -1.5)
        costs = [column(self.rows("flat", DEMO, DEMO_GMON, "--rate", rate))
                 for rate in ("1e3", "500.0")]
        self.assertAlmostEqual(
            sum(costs[1].values()) / sum(costs[0].values()), 2)

    def test_addresses(self):
        self.assert_rejected(["flat", "run"], "--load-address",
                             ["-1", " -1", "0x", "1" + "0" * 16])

    def test_percentages(self):
        for argv in ["diff", "run", "run"], ["html", "run", "--base", "run"]:
            self.assert_rejected(argv, "--fail-above", ["%", "2%%", "-1"])
        for value in "2.5", "2.5%":
            self.assertIn("by more than 2.5% of", self.output(
                "diff", "run", "run", "--fail-above", value))
