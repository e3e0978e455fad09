"""diff and runs with few runs: the gate's three results in every output format."""
import json
import re

from support import Case


class Gate(Case):
    def write_runs(self, directory, hot_samples):
        """Writes a run of 100 small functions for each sample count of the function `hot`."""
        for run, samples in enumerate(hot_samples):
            lines = [f"main;hot {samples}", *(f"main;f{index} {10 + (index + run) % 3}" for index in range(100))]
            self.write(f"{directory}/{run}.folded", "\n".join(lines) + "\n")
        return directory

    def write_inconclusive_sides(self):
        return [self.write_runs("base", [1000, 1300, 700]), self.write_runs("new", [1100, 2200, 1500])]

    def test_tenfold_slowdown_fails_with_any_run_count(self):
        for base_count, new_count in ((1, 1), (1, 2), (2, 1), (2, 2), (3, 3), (3, 1)):
            with self.subTest(base_count=base_count, new_count=new_count):
                base = self.write_runs(f"base{base_count}", [1000, 1050, 950][:base_count])
                new = self.write_runs(f"new{new_count}", [10000, 10500, 9500][:new_count])
                self.assertIn("Gate failed: hot", self.output("diff", base, new, "--fail-above", "2", status=3))

    def test_two_runs_cover_noise_between_runs(self):
        sides = [self.write_runs("base", [1000, 1600]), self.write_runs("new", [2000, 1200])]
        self.assertIn("spread between runs", self.output("diff", *sides))
        self.assertEqual({row["verdict"] for row in self.rows("diff", *sides)}, {"same"})

    def test_inconclusive_gate_in_human_readable_formats(self):
        sides = self.write_inconclusive_sides()
        for output_format in ("text", "markdown"):
            text = self.output("diff", *sides, "--fail-above", "2", "--format", output_format)
            self.assertRegex(text, r"^Inconclusive: .*may be slower")
            self.assertRegex(text, r"Gate inconclusive: .* About \d+ runs a side")
            self.assertRegex(text, r"inconclusive .*\+60%.*hot")
            self.assertNotIn("passed", text)

    def test_inconclusive_gate_in_machine_readable_formats(self):
        process = self.run_profkit("diff", *self.write_inconclusive_sides(), "--fail-above", "2", "--format", "json")
        hot, other = json.loads(process.stdout)[:2]
        self.assertEqual([hot[key] for key in ("function", "verdict", "gate", "overall_gate")],
                         ["hot", "same", "inconclusive", "inconclusive"])
        self.assertEqual([other["gate"], other["overall_gate"]], ["passed", "inconclusive"])
        self.assertTrue(hot["low"] < 0 < hot["change"] < hot["high"], hot)
        self.assertRegex(process.stderr, rf"Gate inconclusive: .* About {hot['required_runs']} runs")

    def test_inconclusive_gate_in_html(self):
        base, new = self.write_inconclusive_sides()
        process = self.run_profkit("html", new, "--base", base, "--fail-above", "2", "-o", "report.html")
        self.assertIn("Gate inconclusive", process.stderr)
        self.assertIn("Gate inconclusive", (self.tmp / "report.html").read_text())

    def test_advised_run_count_settles_the_gate(self):
        text = self.output("diff", *self.write_inconclusive_sides(), "--fail-above", "2")
        run_count = int(re.search(r"About (\d+) runs", text)[1])
        base = self.write_runs("more_base", ([1000, 1300, 700] * run_count)[:run_count])
        new = self.write_runs("more_new", ([1100, 2200, 1500] * run_count)[:run_count])
        self.assertIn("Gate failed", self.output("diff", base, new, "--fail-above", "2", status=3))

    def test_estimate_below_the_limit_passes(self):
        sides = self.write_inconclusive_sides()
        rows = self.rows("diff", *sides, "--fail-above", "50")
        self.assertEqual({(row["gate"], row["overall_gate"], row["required_runs"]) for row in rows},
                         {("passed", "passed", "")})
        self.assertNotIn("gate", self.rows("diff", *sides)[0])

    def test_outlier_among_three_runs(self):
        for run, samples in enumerate((1000, 10000, 1200)):
            self.write(f"runs/{run}.folded", f"main;work {samples}\n")
        self.assertEqual([row["outlier"] for row in self.rows("runs", "runs")],
                         ["", "slow: 8.33x the median, mostly in work", ""])
