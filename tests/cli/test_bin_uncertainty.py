"""What histograms cannot show: saturated bins, shared bins, and counts inherited through fork()."""
import random
import struct
from collections import Counter

import gmon_maker
from firmware_support import (FUNCTION_SIZE, FirmwareCase, encode_gmon, encode_histogram, encode_openocd_gmon,
                              format_section)
from support import DEMO, column

WARNING = "histogram bins of idle saturated"


class SaturatedBins(FirmwareCase):
    def setUp(self):
        super().setUp()
        self.addresses = self.build_image("app.elf", 0x1000, ["filter", "control", "idle"])
        self.write("gmon.out", encode_openocd_gmon({0x1000: 60000, 0x1020: 30000, 0x1040: 900000}))

    def read_bounds(self, *inputs):
        return {row["function"]: (row["self_low"], row["self_high"], row["share_bound"])
                for row in self.rows("flat", "--metric", "samples", *inputs)}

    def test_text_has_bounds_and_no_interval(self):
        for output_format in ("text", "markdown"):
            text = self.output("flat", "app.elf", "gmon.out", "--format", output_format).replace("\\", "")
            self.assertRegex(text, r"(>|&gt;)=42.1%.*(>|&gt;)=65.5.*idle.*\n.*(<|&lt;)=38.6%.*filter")
            self.assertNotIn("good to", text)

    def test_bounds_survive_stores_sums_and_conversions(self):
        self.run_profkit("import", "runs.db", "app.elf", "gmon.out")
        self.run_profkit("sum", "gmon.out")
        for target in ("pprof", "gmon"):
            self.run_profkit("convert", "app.elf", "gmon.out", "--to", target, "-o", f"copy.{target}")
        for inputs in (["app.elf", "gmon.out"], ["runs.db"], ["app.elf", "gmon.sum"], ["copy.pprof"],
                       ["app.elf", "copy.gmon"]):
            self.assertEqual(self.read_bounds(*inputs),
                             {"idle": ("65535", "", "lower"), "filter": ("60000", "60000", "upper"),
                              "control": ("30000", "30000", "upper")}, inputs)
        query = "SELECT function, self FROM costs WHERE metric = 'saturated'"
        self.assertEqual(column(self.rows("sql", query, "runs.db")), {"idle": 65535})
        self.assertRegex(self.output("flat", "runs.db", "--format", "json"), r'"share_bound": ?"lower"')

    def test_every_report_warns(self):
        for command in (["flat"], ["runs"], ["html"], ["gprof", "-b", "-p"], ["convert", "--to", "folded", "-o", "-"],
                        ["import", "runs.db"]):
            self.assertIn(WARNING, self.run_profkit(*command, "app.elf", "gmon.out").stderr, command)

    def test_relative_shares_without_the_saturated_function_are_exact(self):
        process = self.run_profkit("flat", "app.elf", "gmon.out", "--exclude", "idle", "--relative")
        self.assertRegex(process.stdout, r"\n +66.7% ")
        self.assertNotIn("saturated", process.stderr)

    def test_a_sum_above_16_bits_is_not_saturated(self):
        self.write("large", encode_openocd_gmon({0x1000: 65534}))
        self.run_profkit("sum", "large", "large", "large", "-o", "exact.sum")
        self.assertNotIn("saturated", self.run_profkit("flat", "app.elf", "exact.sum").stderr)
        self.run_profkit("sum", "exact.sum", "gmon.out", "-o", "mixed.sum")
        self.assertEqual(self.read_bounds("app.elf", "mixed.sum")["filter"], ("256602", "256602", "upper"))

    def test_diff_has_no_upper_limit_for_a_saturated_function(self):
        self.write("base.out", encode_openocd_gmon({0x1000: 60000, 0x1020: 30000, 0x1040: 60000}))
        rows = {row["function"]: row for row in self.rows("diff", "base.out", "gmon.out", "--symbols", "app.elf")}
        self.assertEqual((rows["idle"]["high"], bool(rows["filter"]["high"])), ("", True))

    def test_other_reports_mark_the_bounds(self):
        for command, pattern in ((["graph"], r">=42.1% +>=65.53 .*idle[\s\S]*<=38.6% +60.00 .*filter"),
                                 (["annotate"], r"idle: self >=42.1%[\s\S]*filter: self <=38.6%"),
                                 (["annotate", "--asm"], r">=42.1% +>=65.53 +1040[\s\S]*<=38.6% +60.00 +1000"),
                                 (["tree"], r"~total %.*~self %"),
                                 (["flamegraph", "-o", "-"], r"<title>idle[^<]*~65.5"),
                                 (["graph", "--format", "dot"], r"idle.*self ~65.5"),
                                 (["flat", "--metric", "cpu,samples"], r"~cpu %.*~samples"),
                                 (["runs"], r">=155.53 +~42.1%")):
            self.assertRegex(self.output(*command, "app.elf", "gmon.out"), pattern)

    def test_machine_readable_reports_have_a_saturated_column(self):
        self.write("short.out", encode_openocd_gmon({0x1000: 600}))
        for command in (["annotate"], ["annotate", "--asm"], ["tree"], ["flat", "--metric", "cpu,samples"]):
            rows = self.rows(*command, "app.elf", "gmon.out")
            self.assertEqual([row["function"] for row in rows if row["saturated"] == "yes"], ["idle"], command)
            self.assertNotIn("saturated", self.rows(*command, "app.elf", "short.out")[0], command)
        rows = self.rows("runs", "app.elf", "gmon.out", "short.out")
        self.assertEqual({row["run"]: row["saturated"] for row in rows}, {"gmon.out": "yes", "short.out": "no"})

    def test_a_gate_never_passes_a_saturated_function(self):
        for name, idle_count in (("short", 30000), ("long", 65000), ("saturated", 70000)):
            self.write(name, encode_openocd_gmon({0x1000: 60000, 0x1020: 30000, 0x1040: idle_count}))
        for arguments, expected in ((["saturated", "gmon.out"], "inconclusive"),
                                    (["long", "gmon.out"], "inconclusive"),
                                    (["saturated", "gmon.out", "--cost", "total", "--inlines"], "inconclusive"),
                                    (["gmon.out", "long", "--normalize"], "inconclusive"),
                                    (["gmon.out", "long"], "passed"),
                                    (["saturated", "gmon.out", "--exclude", "idle"], "passed")):
            rows = self.rows("diff", *arguments, "--symbols", "app.elf", "--fail-above", "5")
            self.assertEqual(rows[0]["overall_gate"], expected, arguments)
        self.assertIn("Gate inconclusive: idle may be slower by any amount",
                      self.output("diff", "saturated", "gmon.out", "--symbols", "app.elf", "--fail-above", "5"))
        self.run_profkit("diff", "short", "gmon.out", "--symbols", "app.elf", "--fail-above", "5", status=3)

    def test_history_treats_only_the_saturated_points_as_bounds(self):
        for point, idle_count in enumerate((30000, 30001, 30002, 70000, 80000, 90000, 900000, 900001)):
            self.write("point.out", encode_openocd_gmon({0x1000: 60000 + point, 0x1020: 30000, 0x1040: idle_count}))
            self.run_profkit("import", "runs.db", "app.elf", "point.out", "--label", f"commit={point}")
        history = ["history", "runs.db", "--group-by", "commit"]
        rows = self.rows(*history, "--series")
        self.assertEqual([(row["point"], row["function"]) for row in rows if row["saturated"] == "yes"],
                         [(str(point), "idle") for point in range(3, 8)])
        rows = self.rows(*history, "--fail-above", "2")
        self.assertEqual([(row["point"], row["verdict"], row["high"], row["gate"])
                          for row in rows if row["function"] == "idle"],
                         [("3", "slower", "", ""), ("7", "same", "", "inconclusive")])
        self.assertRegex(self.output(*history, "--fail-above", "2"), r"may be slower by any amount[\s\S]*>=65.5 s")

    def test_the_bounds_contain_the_true_shares(self):
        rng = random.Random(7)
        for _ in range(12):
            true_counts = {name: rng.choice((rng.randrange(1, 65535), rng.randrange(65535, 10**6)))
                           for name in self.addresses}
            true_counts["idle"] += 65535
            self.write("gmon.out",
                       encode_openocd_gmon({self.addresses[name]: count for name, count in true_counts.items()}))
            bounds = self.read_bounds("app.elf", "gmon.out")
            shown_total = sum(int(low) for low, _, _ in bounds.values())
            for name, (low, high, share_bound) in bounds.items():
                self.assertEqual(high, "" if true_counts[name] >= 65535 else str(true_counts[name]))
                error = int(low) / shown_total - true_counts[name] / sum(true_counts.values())
                self.assertTrue({"lower": error <= 0, "upper": error >= 0, "neither": not high}[share_bound],
                                (true_counts, name))


class SharedBins(FirmwareCase):
    def test_a_shared_bin_widens_the_interval(self):
        self.build_image("app.elf", 0x1000, ["first", "second", "third", "fourth"])
        self.write("gmon.out", encode_gmon(encode_histogram(0x1000, 0x1000 + 4 * FUNCTION_SIZE, [35000, 0])))
        text = self.output("flat", "app.elf", "gmon.out")
        self.assertIn("between 0.0% and 100.0%", text)
        self.assertIn("100.0% of the cost is in histogram bins that functions share, such as first and second", text)

    def test_diff_finds_no_change_in_a_shared_bin(self):
        """Each build spends all its time in second(), but the bin divides it differently."""
        for directory, first_size in (("base", 4), ("new", 12)):
            self.link_image(f"{directory}/app.elf",
                            format_section(".text", ["first"], first_size)
                            + format_section(".text", ["second"], 16 - first_size),
                            "SECTIONS { .text 0x1000 : { *(.text) } }")
            self.write(f"{directory}/gmon.out", encode_gmon(encode_histogram(0x1000, 0x1010, [35000])))
        self.assertEqual({row["verdict"] for row in self.rows("diff", "base", "new")}, {"same"})

    def test_the_ranges_contain_the_true_costs(self):
        rng = random.Random(8)
        names = [f"f{index}" for index in range(16)]
        self.link_image("app.elf", format_section(".text", names, 12), "SECTIONS { .text 0x1000 : { *(.text) } }")
        for bin_size in (8, 16, 32):
            bins, true_counts = [0] * (16 * 12 // bin_size), Counter()
            for offset in rng.sample(range(0, 16 * 12, 2), 30):
                count = rng.randint(1, 2000)
                bins[offset // bin_size] += count
                true_counts[names[offset // 12]] += count
            self.write("gmon.out", encode_gmon(encode_histogram(0x1000, 0x1000 + 16 * 12, bins)))
            rows = self.rows("flat", "app.elf", "gmon.out", "--metric", "samples")
            self.assertLessEqual(true_counts.keys(), column(rows).keys())
            for row in rows:
                self.assertTrue(float(row["self_low"]) <= true_counts[row["function"]] <= float(row["self_high"]), row)


class InheritedCounts(FirmwareCase):
    def write_run(self, path, counts, call_count):
        """`counts` are those of adjacent bins in render(), in a histogram of glibc's form."""
        bins = [0] * (gmon_maker.HIGH // 4)
        first_bin = gmon_maker.ENTRY["render"] // 4 + 4
        bins[first_bin:first_bin + len(counts)] = counts
        histogram = struct.pack(f"<BQQII15sc{len(bins)}H", 0, 0, gmon_maker.HIGH, len(bins), 100, b"seconds", b"s",
                                *bins)
        self.write(path,
                   gmon_maker.header() + histogram + gmon_maker.arc(0x1520, gmon_maker.ENTRY["render"], call_count))

    def test_children_repeat_the_histogram_of_their_parent(self):
        for process_id, call_count in ((4000, 1), (4001, 2), (4002, 2), (4003, 2)):
            self.write_run(f"runs/gmon.out.{process_id}", [13], call_count)
        for command in (["flat", DEMO, "runs"], ["sum", "runs"], ["import", "runs.db", DEMO, "runs"],
                        ["flat", "runs.db"]):
            self.assertRegex(self.run_profkit(*command).stderr, r"gmon.out.4000 and 3 more: .* fork\(\)", command)

    def test_children_of_a_parent_that_continued(self):
        for process_id, counts in ((4000, [30, 40, 50, 9]), (4001, [10, 20, 30, 5]), (4002, [10, 20, 30, 5])):
            self.write_run(f"runs/gmon.out.{process_id}", counts, 1)
        self.assertIn("gmon.out.4001 and 1 more", self.run_profkit("flat", DEMO, "runs").stderr)

    def test_independent_runs_and_copies_are_not_reported(self):
        rng = random.Random(9)
        for index in range(60):
            counts = Counter(rng.choices(range(3), k=rng.randint(4, 6)))
            self.write_run(f"short/gmon.out.{4000 + index}", [counts[each] for each in range(3)], rng.randint(1, 3))
        for index in range(3):
            self.write_run(f"copies/gmon.out.{index}", [100, 200, 300], 5)
        for directory in ("short", "copies"):
            self.assertNotIn("fork", self.run_profkit("flat", DEMO, directory).stderr)
