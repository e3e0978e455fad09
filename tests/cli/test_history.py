"""history: points, steps, the series, the gate and the output formats."""
import csv
import fcntl
import io
import json
import lzma
import os
import pty
import random
import shutil
import sqlite3
import struct
import subprocess
import termios
from contextlib import closing

from support import CORPUS, DEMO, DEMO_GMON, PROFKIT, Case, column

HISTORY = ("history", "runs.db", "--group-by", "commit")


def create_folded_run(hot, cold=3000):
    return f"main;work;hot {hot}\nmain;work;cold {cold}\nmain;other 500\n"


def create_callgrind_run(module, functions):
    """`functions` maps (file, name) to an instruction count."""
    return f"# callgrind format\nevents: Ir\nob={module}\n" + "".join(
        f"fl={file}\nfn={name}\n1 {count}\n" for (file, name), count in functions.items())


class HistoryCase(Case):
    file_count = 0

    def import_runs(self, runs, *labels, store="runs.db"):
        paths = [self.write(f"run{self.file_count + index}", text) for index, text in enumerate(runs)]
        self.file_count += len(runs)
        self.run_profkit("import", store, *paths, *(f"--label={label}" for label in labels))

    def import_levels(self, levels):
        """Imports 3 runs of each value of `commit` in `levels`, with that mean cost of `hot`."""
        for value, hot in levels.items():
            self.import_runs([create_folded_run(hot + offset) for offset in (-10, 0, 10)], f"commit={value}")

    def list_steps(self, *arguments, **options):
        return [(row["point"], row["function"], row["verdict"])
                for row in self.rows(*HISTORY, *arguments, allow_empty=True, **options)]


class Steps(HistoryCase):
    def setUp(self):
        super().setUp()
        self.import_levels({"z": 1000, "b": 1000, "y": 1000, "a": 3000, "x": 3000, "c": 3000})

    def test_machine_readable_formats_have_the_step(self):
        rows = self.rows(*HISTORY)
        self.assertEqual([[row[key] for key in ("function", "point", "base", "new", "change", "verdict", "unit")]
                          for row in rows],
                         [["hot", "a", "1000", "3000", "2000", "slower", "count"],
                          ["[total]", "a", "4500", "6500", "2000", "slower", "count"]])
        self.assertTrue(0 < float(rows[0]["low"]) < 2000 < float(rows[0]["high"]), rows[0])
        self.assertEqual(list(csv.DictReader(io.StringIO(self.output(*HISTORY, "--format", "csv")))), rows)
        self.assertEqual([(row["point"], row["change"])
                          for row in json.loads(self.output(*HISTORY, "--format", "json"))],
                         [("a", 2000)] * 2)

    def test_text_leads_with_the_step_and_has_sparklines(self):
        text = self.output(*HISTORY)
        self.assertRegex(text, r"^At commit=a, hot is slower: 1,000 → 3,000 per run, \+200%")
        self.assertRegex(text, r"1,000 +▃▃▃███ +3,000 +hot\n")
        self.assertRegex(text, r"██████ +3,000 +cold\n")
        self.assertIn("Reading a history", self.output(*HISTORY, "--explain"))
        self.assertIn("Reading a series", self.output(*HISTORY, "--series", "--explain"))

    def test_points_are_in_order_of_first_import(self):
        self.import_runs([create_folded_run(1400)], "commit=z")
        rows = self.rows(*HISTORY, "--series", "--function", "hot")
        self.assertEqual([(row["point"], row["runs"], row["self"]) for row in rows[:2]],
                         [("z", "4", "1100"), ("b", "3", "1000")])
        self.assertEqual("".join(row["point"] for row in rows), "zbyaxc")

    def test_series_equals_flat_per_run_under_each_filter(self):
        for options in ([], ["--focus", "work"], ["--exclude", "cold"], ["--hide", "hot"],
                        ["--function", "work|other"]):
            series = [row for row in self.rows(*HISTORY, "--series", *options) if row["point"] == "a"]
            flat = self.rows("flat", "runs.db", "--where", "commit=a", *options)
            for cost in ("self", "total"):
                self.assertEqual(column(series, cost), {name: value / 3 for name, value in column(flat, cost).items()},
                                 options)

    def test_filters_and_selections_apply_to_steps(self):
        self.assertEqual(self.list_steps("--hide", "hot")[0], ("a", "work", "slower"))
        self.assertEqual(self.list_steps("--exclude", "hot"), [])
        self.assertEqual(self.list_steps("--function", "cold"), [])
        self.assertEqual(self.list_steps("--where", "commit!=a")[0], ("x", "hot", "slower"))
        self.assertEqual(self.list_steps("--top", "1"), [("a", "hot", "slower")])
        self.assertEqual({row["function"] for row in self.rows(*HISTORY, "--series", "--top", "1")}, {"cold"})
        ids = [row["run_id"] for row in self.rows("sql", "SELECT run_id FROM runs ORDER BY 1", "runs.db")]
        self.assertIn("2 runs at 2 points", self.output(*HISTORY, "--run", ids[0], "--run", ids[-1]))
        self.assertIn("matches no function", self.failure(*HISTORY, "--function", "absent"))
        self.assertIn("no function with a self cost", self.failure(*HISTORY, "--function", "main"))

    def test_runs_without_the_key_are_left_out(self):
        expected = self.output(*HISTORY, "--format", "tsv")
        self.import_runs([create_folded_run(90000)], "host=other")
        process = self.run_profkit(*HISTORY, self.write("loose", create_folded_run(5)), "--format", "tsv")
        self.assertEqual(process.stdout, expected)
        self.assertRegex(process.stderr, r"left out 2 runs without the label 'commit': .*run18")

    def test_errors_list_the_keys_and_values(self):
        self.assertRegex(self.failure("history", "runs.db", "--group-by", "version"),
                         r"no run has the label 'version'.*commit \(z, b, y, a, x, c\)")
        self.assertRegex(self.failure(*HISTORY, "--where", "commit=b"), r"at least 2 values.*have 1.*commit \(b\)")
        self.assertIn("--label commit=VALUE", self.failure("history", "run0", "--group-by", "commit"))
        self.assertIn("needs --group-by", self.failure("history", "runs.db", status=2))
        self.assertIn("does not take --by: its rows", self.failure(*HISTORY, "--by", "line", status=2))
        self.assertIn("--fail-above", self.failure(*HISTORY, "--fail-above", "-1", status=2))
        self.assertIn("runs.db", self.failure(*HISTORY, "-o", "runs.db"))


class Gate(HistoryCase):
    def setUp(self):
        super().setUp()
        self.import_levels({f"c{index}": 1000 for index in range(5)})

    def test_slower_newest_point_fails_in_every_format(self):
        self.import_levels({"bad": 2000})
        for output_format in ("text", "markdown", "tsv", "csv", "json"):
            for options in ([], ["--series"]):
                process = self.run_profkit(*HISTORY, "--fail-above", "5", "--format", output_format, *options, status=3)
                self.assertRegex(process.stdout + process.stderr,
                                 r"Gate failed: at `?commit=bad`?, `?hot`? .* by 22.2% of")
        self.assertEqual([(row["function"], row["gate"], row["overall_gate"])
                          for row in self.rows(*HISTORY, "--fail-above", "5", status=3)],
                         [("hot", "failed", "failed"), ("[total]", "failed", "failed")])
        self.assertIn("Gate passed", self.output(*HISTORY, "--fail-above", "23"))

    def test_earlier_step_and_faster_point_pass(self):
        for levels in ({"bad": 2000, "next": 2000}, {"fix": 500}):
            self.import_levels(levels)
            self.assertIn("Gate passed", self.output(*HISTORY, "--fail-above", "2"))

    def test_single_run_that_fails_has_a_row(self):
        self.import_runs([create_folded_run(5000)], "commit=bad")
        self.assertEqual(self.list_steps("--fail-above", "5", status=3)[0], ("bad", "hot", "slower"))

    def test_increase_within_noise_is_inconclusive(self):
        self.import_levels({"noisy": 1030})
        self.assertRegex(self.output(*HISTORY, "--fail-above", "0.5"),
                         r"(?s)Gate inconclusive: .*noisy +inconclusive .*hot")
        self.assertEqual(self.rows(*HISTORY, "--fail-above", "0.5")[0]["overall_gate"], "inconclusive")

    def test_newest_point_without_samples_is_an_error(self):
        self.import_runs(["main;hot 0\n"], "commit=empty")
        self.assertIn("commit=empty measured no samples", self.failure(*HISTORY, "--fail-above", "5"))
        self.assertIn("left out 1 run that measured no samples", self.run_profkit(*HISTORY).stderr)


class Matching(HistoryCase):
    def import_builds(self, builds):
        for index, (module, functions) in enumerate(builds):
            self.import_runs([create_callgrind_run(module, functions) + f"# {run}\n" for run in range(3)],
                             f"commit=c{index}")

    def test_clones_moved_functions_and_renamed_binaries_merge(self):
        self.import_builds([(f"/opt/app-1.{index}", {("a.c", "main"): 900, (file, name): 500}) for index,
                            (file, name) in enumerate(
            [("a.c", "parse"), ("a.c", "parse.isra.0"), ("b.c", "parse"), ("b.c", "parse.part.1")])])
        self.assertEqual(self.list_steps(), [])
        self.assertEqual({(row["function"], row["module"], row["self"]) for row in self.rows(*HISTORY, "--series")},
                         {("main", "app-1.3", "900"), ("parse", "app-1.3", "500")})

    def test_renumbered_functions_merge(self):
        self.import_builds([("/opt/app", {("a.c", "main"): 900, ("a.c", f"main._omp_fn.{index // 2}"): 500})
                            for index in range(4)])
        self.assertEqual(self.list_steps(), [])
        self.assertEqual({row["function"] for row in self.rows(*HISTORY, "--series")}, {"main", "main._omp_fn.*"})

    def test_duplicate_symbol_names_remain_separate(self):
        self.import_builds([("app", {("a.c", "helper"): 500, ("b.c", "helper"): cost})
                            for cost in (100, 100, 900, 900)])
        self.assertEqual([(row["function"], row["file"], row["change"]) for row in self.rows(*HISTORY)],
                         [("helper", "b.c", "800"), ("[total]", "", "800")])

    def test_v8_function_matches_across_edits(self):
        import_history(self, "runs.db", [
            f"main;JS:*f app.js:{10 + run // 6}:3 {(1000 if run < 9 else 3000) + run}\nmain;JS:~g app.js:1:1 900\n"
            for run in range(18)])
        self.assertEqual(self.list_steps(), [("3", "JS:f app.js:*", "slower"), ("3", "[total]", "slower")])

    def test_new_and_gone_functions(self):
        self.import_builds([("app", {("a.c", "main"): 900, ("a.c", name): 500})
                            for name in ("old", "old", "fresh", "fresh")])
        self.assertEqual(sorted(self.list_steps()), [("c2", "fresh", "new"), ("c2", "old", "gone")])
        self.assertRegex(self.output(*HISTORY), r"··██ +500 +fresh")


class SharedSteps(HistoryCase):
    def test_change_of_machine_is_marked_and_does_not_lead(self):
        def compute_cost(run, index):
            return (1000 + run % 3) * (3 if run >= 9 else 1) * (2 if index == 0 and run >= 18 else 1)

        import_history(self, "runs.db", [
            "".join(f"main;f{index} {compute_cost(run, index)}\n"
                    for index in range(8)) for run in range(27)])
        self.assertEqual([(row["point"], row["function"], row["shared"]) for row in self.rows(*HISTORY)],
                         [("3", "[total]", "yes"), ("6", "f0", "no"), ("6", "[total]", "no")])
        self.assertRegex(self.output(*HISTORY), r"(?s)^At commit=6, f0 is slower.*slower†.*† All functions scale alike")

    def import_factors(self, factors):
        """`factors` has, for each point, the factor on all 8 functions and a further one on f0."""
        import_history(self, "runs.db", [
            "".join(f"main;f{index} {round((5000 + run) * common * (1 if index else own))}\n" for index in range(8))
            for common, own in factors for run in range(3)])

    def test_summary_says_that_no_function_has_a_step(self):
        self.import_factors([(1, 1)] * 4 + [(1.5, 1)] * 4)
        self.assertRegex(self.output(*HISTORY), r"^No function has a step of its own in 8 points\. "
                                                r"At commit=4, the total is slower in all functions alike")

    def test_step_in_a_function_that_coincides_with_a_shared_one(self):
        self.import_factors([(1, 1)] * 4 + [(3, 2)] * 4)
        self.assertEqual(self.list_steps(), [("4", "f0", "slower"), ("4", "[total]", "slower")])

    def test_shared_increase_fails_the_gate_if_the_speed_was_constant(self):
        self.import_factors([(1, 1)] * 9 + [(1.5, 1)])
        self.assertEqual(self.list_steps("--fail-above", "2", status=3), [("9", "[total]", "slower")])
        self.assertRegex(self.output(*HISTORY, "--fail-above", "2", status=3),
                         r"Gate failed: at commit=9, the total .* All functions scale alike")

    def test_shared_increase_is_inconclusive_if_the_speed_varied_before(self):
        self.import_factors([(1.5, 1)] * 4 + [(1, 1)] * 5 + [(1.5, 1)])
        self.assertIn("Gate inconclusive: at commit=9, the total", self.output(*HISTORY, "--fail-above", "2"))

    def test_slower_function_fails_the_gate_although_the_speed_varies(self):
        self.import_factors([(1.5, 1)] * 4 + [(1, 1)] * 5 + [(1.5, 2)])
        self.assertIn("Gate failed: at commit=9, f0", self.output(*HISTORY, "--fail-above", "2", status=3))

    def test_functions_with_few_samples_do_not_make_a_step_shared(self):
        import_history(self, "runs.db", [
            "".join(f"main;f{index} {(1000 + run % 3) * (2 if index == 0 and run >= 9 else 1)}\n" for index in range(5))
            + "".join(f"main;rare{index} {1 + (run >= 9)}\n" for index in range(15)) for run in range(18)])
        self.assertEqual({row["shared"] for row in self.rows(*HISTORY) if row["function"] == "f0"}, {"no"})


class Captures(HistoryCase):
    def import_copies(self, capture, *symbols):
        for value in ("a", "b"):
            path = shutil.copyfile(capture, self.tmp / value)
            self.run_profkit("import", "runs.db", path, *symbols, f"--label=commit={value}")

    def assert_series_equals_flat(self, *options):
        series = [row for row in self.rows(*HISTORY, "--series", *options) if row["point"] == "b"]
        flat = self.rows("flat", "runs.db", "--where", "commit=b", *options)
        for cost in ("self", "total"):
            actual, expected = column(series, cost), column(flat, cost)
            self.assertEqual(actual.keys(), expected.keys(), (cost, options))
            for name, value in expected.items():
                self.assertAlmostEqual(actual[name] / value, 1, 4, (name, cost, options))
        self.assertEqual(self.list_steps(*options), [])

    def test_gmon_metrics_and_estimated_totals(self):
        self.import_copies(DEMO_GMON, DEMO)
        for options in ([], ["--metric", "samples"], ["--metric", "calls"], ["--rate", "1000"]):
            self.assert_series_equals_flat(*options)

    def test_perf_stacks_inlines_and_time_range(self):
        self.import_copies(CORPUS / "perf/threads/perf.data", "--symbols", CORPUS / "demo")
        for options in ([], ["--inlines"], ["--time", "0:0.1"], ["--metric", "samples"]):
            self.assert_series_equals_flat(*options)

    def test_version_1_store_is_read_in_place(self):
        original = lzma.decompress((CORPUS / "store-version-1/gmon.db.xz").read_bytes())
        store = self.write("old.db", original)
        self.run_profkit("import", "new.db", DEMO, DEMO_GMON, "--label=version=1")
        self.run_profkit("import", "new.db", DEMO, DEMO_GMON.with_name("gmon.out.2"), "--label=version=2")
        for options in ([], ["--series"], ["--fail-above", "50"]):
            self.assertEqual(self.output("history", "old.db", "--group-by", "version", *options),
                             self.output("history", "new.db", "--group-by", "version", *options))
        self.assertEqual(store.read_bytes(), original)

    def test_runs_with_and_without_a_rate_use_sample_counts(self):
        self.run_profkit("import", "runs.db", DEMO_GMON, DEMO, "--label=commit=a")
        self.import_runs([create_folded_run(1000)], "commit=b")
        self.assertEqual(self.output(*HISTORY), self.output(*HISTORY, "--metric", "samples"))

    def test_unresolved_newest_point_cannot_be_gated(self):
        self.run_profkit("import", "runs.db", DEMO_GMON, DEMO, "--label=commit=a")
        path = shutil.copy(CORPUS / "perf/threads/perf.data", self.tmp)
        self.run_profkit("import", "runs.db", path, "--label=commit=b")
        options = (*HISTORY, "--metric", "samples")
        self.assertIn("commit=b is mostly unresolved", self.run_profkit(*options).stderr)
        self.assertIn("the gate cannot be evaluated", self.failure(*options, "--fail-above", "5"))


class Rendering(HistoryCase):
    def test_markdown_quotes_label_values_and_names(self):
        for value, count in (("@team", 1000), ("#12", 1000), ("<b>|`x`", 9000), ("\x1b[2J", 9000)):
            self.import_runs([f"main;<img>|*f* {count + run}\nmain;g 700\n" for run in range(3)], f"commit={value}")
        text = self.output(*HISTORY, "--format", "markdown")
        self.assertRegex(text, r"^At `` commit=<b>\|`x` ``, `<img>\|\*f\*` is slower")
        self.assertIn("| `` <b>\\|`x` `` | slower |", text)
        self.assertIn("from `commit=@team`", text)
        self.assertNotIn("\x1b", text + self.output(*HISTORY))

    def read_terminal_output(self, width):
        controller, terminal = pty.openpty()
        self.addCleanup(os.close, controller)
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
        with subprocess.Popen([PROFKIT, *HISTORY], cwd=self.tmp, stdout=terminal, env={**os.environ, "NO_COLOR": "1"}):
            os.close(terminal)
            data = b""
            try:
                while chunk := os.read(controller, 65536):
                    data += chunk
            except OSError:  # EIO is a pseudoterminal's end of file.
                pass
        return data.decode()

    def test_text_fits_the_terminal(self):
        runs = [f"main;{'long_name' * 20} {(1000 if run < 150 else 3000) + run % 7}\n" for run in range(300)]
        import_history(self, "runs.db", runs, "%040d")
        for width in (60, 80, 132):
            text = self.read_terminal_output(width)
            self.assertLessEqual(max(map(len, text.splitlines())), width, text)
            self.assertRegex(text, "▃{4}.?█{4}")


def import_history(case, store, runs, value_format="%d"):
    """Imports `runs` at once, and labels each 3 consecutive ones with their point's index."""
    case.import_runs(runs, "commit=none", store=store)
    with closing(sqlite3.connect(case.tmp / store)) as database, database:
        database.execute("UPDATE label SET value = printf(?, (run - (SELECT min(id) FROM run)) / 3)", [value_format])


class PlantedSteps(HistoryCase):
    """40 points of 3 runs, each with 2,000 samples in 101 functions and 5% noise on the run and on each function."""

    TRIAL_COUNT = 20
    MEANS = [300, *(1700 / rank / sum(1 / other for other in range(1, 101)) for rank in range(1, 101))]

    def find_steps(self, seed, step_point, factor):
        generator, runs = random.Random(seed), []
        for run in range(40 * 3):
            speed, lines = generator.lognormvariate(0, 0.05), []
            for index, mean in enumerate(self.MEANS):
                mean *= speed * generator.lognormvariate(0, 0.05)
                mean *= factor if index == 0 and run // 3 >= step_point else 1
                lines.append(f"main;f{index} {max(round(generator.gauss(mean, mean ** 0.5)), 0)}\n")
            runs.append("".join(lines))
        import_history(self, f"{seed}.db", runs)
        rows = self.rows("history", f"{seed}.db", "--group-by", "commit", allow_empty=True)
        return [(row["function"], int(row["point"]), row["verdict"]) for row in rows]

    def test_planted_step_is_the_only_one_in_any_function(self):
        exact_count = 0
        for seed in range(self.TRIAL_COUNT):
            point, (factor, verdict) = 2 + seed * 7 % 37, [(1.5, "slower"), (1 / 1.5, "faster")][seed % 4 == 3]
            steps = [step for step in self.find_steps(seed, point, factor) if step[0] != "[total]"]
            exact_count += steps == [("f0", point, verdict)]
        self.assertGreaterEqual(exact_count, 0.9 * self.TRIAL_COUNT)

    def test_flat_histories_have_no_step(self):
        false_alarms = [steps for seed in range(self.TRIAL_COUNT) if (steps := self.find_steps(100 + seed, 0, 1))]
        self.assertLessEqual(len(false_alarms), 0.05 * self.TRIAL_COUNT, false_alarms)
