"""A run that the inputs reach in several ways counts once, and `sum` loses no earlier sum."""
import gzip
import os
import random
import shutil

import gmon_maker
from support import CORPUS, DEMO, DEMO_GMON, Case, column, parse_tsv


class DuplicateCase(Case):
    def write_run(self, name, sample_count, mtime=1000):
        path = self.write(name, gmon_maker.run(render=sample_count, calls=[("run_frames", "render", 7)]))
        os.utime(path, (mtime, mtime))
        return path

    def write_sum(self, name, *inputs, mtime=2000):
        (self.tmp / name).parent.mkdir(exist_ok=True)
        self.run_profkit("sum", *inputs, "-o", name)
        os.utime(self.tmp / name, (mtime, mtime))

    def assert_samples(self, inputs, expected_count, expected_warning=None):
        process = self.run_profkit("flat", DEMO, *inputs, "--metric", "samples", "--format", "tsv")
        self.assertEqual(sum(column(parse_tsv(process.stdout)).values()), expected_count, inputs)
        if expected_warning:
            self.assertIn(expected_warning, process.stderr)
        else:
            self.assertNotIn("left out", process.stderr)


class Aliases(DuplicateCase):
    def setUp(self):
        super().setUp()
        self.write_run("runs/sub/one", 10)

    def test_symbolic_link_counts_once(self):
        (self.tmp / "runs/latest").symlink_to("sub/one")
        for inputs in (["runs"], ["runs/latest", "runs/sub/one"]):
            self.assert_samples(inputs, 10, "runs/latest is left out, since a symbolic link makes it the same file as")
        self.assertIn("added up 1 run ", self.run_profkit("sum", "runs").stderr)

    def test_overlapping_names_count_once(self):
        for inputs in (["runs", "runs/sub"], ["runs", "runs"], ["runs", "./runs/sub/one"]):
            self.assert_samples(inputs, 10, "already an input")

    def test_repeated_name_and_separate_files_count_twice(self):
        self.assert_samples(["runs/sub/one", "./runs/../runs/sub/one", self.tmp.resolve() / "runs/sub/one"], 30)
        os.link(self.tmp / "runs/sub/one", self.tmp / "runs/hard")
        shutil.copy(self.tmp / "runs/sub/one", self.tmp / "runs/copy")
        self.assert_samples(["runs"], 30)

    def test_symbolic_link_to_capture_directory_counts_once(self):
        capture = next(path.parent for path in sorted((CORPUS / "gator").rglob("0000000000")))
        shutil.copytree(capture, self.tmp / "captures/one.apc")
        (self.tmp / "captures/latest").symlink_to("one.apc")
        self.assertEqual(self.rows("flat", "captures"), self.rows("flat", "captures/one.apc"))

    def test_warning_count_is_bounded(self):
        for index in range(8):
            (self.tmp / f"runs/link{index}").symlink_to("sub/one")
        self.assert_samples(["runs"], 10, "3 more inputs are left out")

    def test_gprof_adds_every_named_file(self):
        (self.tmp / "link").symlink_to("runs/sub/one")
        self.write_sum("total", "runs")
        arguments = [DEMO, "runs/sub/one", "link", "total"]
        self.assertRegex(self.output("gprof", "-b", "-p", *arguments), r"0\.30 +21 .* render")
        self.run_profkit("gprof", "-s", *arguments)
        self.assert_samples(["gmon.sum"], 30)


class Sums(DuplicateCase):
    def test_sum_is_excluded_in_favor_of_its_runs(self):
        self.write_run("runs/a", 1)
        self.write_run("runs/b", 2)
        self.write_sum("parts/1", "runs")
        self.write_run("runs/aa", 4, mtime=3000)
        for inputs in (["."], ["parts/1", "runs"]):
            self.assert_samples(inputs, 7, "parts/1 is left out, since it is a sum of")
        self.assert_samples(["parts/1", "runs/aa"], 7)

    def test_gzipped_runs_are_terms(self):
        self.write("runs/a.gz", gzip.compress(gmon_maker.run(render=5)))
        os.utime(self.tmp / "runs/a.gz", (1000, 1000))
        self.write_sum("parts/1", "runs")
        self.assert_samples(["."], 5, "it is a sum of")

    def test_newer_run_with_equal_counts_accumulates(self):
        self.write_run("gmon.out", 5)
        self.write_sum("gmon.sum", "gmon.out")
        for mtime, expected_count in ((2000, 10), (3000, 15)):
            self.write_run("gmon.out", 5, mtime)
            self.write_sum("gmon.sum", "gmon.sum", "gmon.out")
            self.assert_samples(["gmon.sum"], expected_count)

    def test_random_partitions_count_once(self):
        rng = random.Random(14)
        for trial in range(6):
            counts = [rng.randrange(1, 60000) for _ in range(9)]
            runs = [self.write_run(f"{trial}/runs/{index}", count, rng.randrange(1000))
                    for index, count in enumerate(counts)]
            rng.shuffle(runs)
            bounds = [0, *sorted(rng.sample(range(1, 9), 2)), 9]
            for index in range(3):
                self.write_sum(f"{trial}/parts/{index}", *runs[bounds[index]:bounds[index + 1]])
            self.assert_samples([f"{trial}/parts"], sum(counts))
            self.write_sum(f"{trial}/parts/total", f"{trial}/parts", mtime=3000)
            self.assert_samples([f"{trial}/parts"], sum(counts), "total is left out")
            self.assert_samples([trial], sum(counts), "total is left out")

    def test_earlier_sum_is_replaced_only_if_included(self):
        self.write_run("runs/a", 1)
        self.write_sum("runs/gmon.sum", "runs")
        self.write_run("runs/b", 2, mtime=3000)
        self.write_sum("runs/gmon.sum", "runs", mtime=4000)
        (self.tmp / "runs/a").unlink()
        (self.tmp / "runs/b").unlink()
        self.write_run("runs/c", 4, mtime=5000)
        message = self.failure("sum", "runs", "-o", "runs/gmon.sum")
        self.assertIn("Name it as an input to include it, or delete it", message)
        self.assertIn("earlier sum", self.failure("gprof", "-s", DEMO, "c", cwd=self.tmp / "runs"))
        self.assert_samples(["runs/gmon.sum"], 3)
        self.write_sum("runs/gmon.sum", "runs", "runs/gmon.sum")
        self.assert_samples(["runs/gmon.sum"], 7)

    def test_skipped_sum_is_not_replaced(self):
        self.write_run("a", 1)
        self.write("other", gmon_maker.run(rate=1000, render=2))
        self.write_sum("gmon.sum", "other")
        self.assertIn("earlier sum", self.failure("sum", "a", "gmon.sum", "--keep-going"))

    def test_capture_is_replaced_only_if_named(self):
        self.write_run("a", 1)
        self.write_run("b", 2)
        shutil.copy(CORPUS / "perf/fp/perf.data", self.tmp)
        self.assertIn("b is a gmon capture", self.failure("sum", "a", "-o", "b"))
        self.assertIn("is a perf capture", self.failure("sum", "a", "-o", "perf.data"))
        self.run_profkit("sum", "a", "b", "-o", "b")
        self.assert_samples(["b"], 3)


class Conversions(DuplicateCase):
    def setUp(self):
        super().setUp()
        self.write_run("runs/a", 10)
        self.write("runs/ab.txt", "not a capture")
        self.write_run("runs/b", 20)
        (self.tmp / "out").mkdir()

    def convert(self, target, output_path, *inputs):
        self.run_profkit("convert", DEMO, *inputs, "--to", target, "--metric", "samples", "-o", output_path)

    def check_target(self, target):
        self.convert(target, f"out/{target}", "runs")
        self.assert_samples(["runs", f"out/{target}"], 30, "since it is a conversion of runs/a and 1 other input")
        self.convert(target, "runs/converted", "runs")
        self.convert(target, "runs/converted", "runs")
        self.assertEqual((self.tmp / "runs/converted").read_bytes(), (self.tmp / "out" / target).read_bytes())
        (self.tmp / "runs/converted").unlink()

    def require_extended_attributes(self):
        try:
            os.setxattr(self.tmp / "out", "user.test", b"1")
        except OSError:
            self.skipTest("the file system has no extended attributes")

    def test_formats_with_comments(self):
        for target in ("pprof", "callgrind"):
            self.check_target(target)

    def test_formats_with_attribute(self):
        self.require_extended_attributes()
        for target in ("folded", "gmon"):
            self.check_target(target)
        self.write("out/folded", "main;other 5\n")
        self.assertIn("other", column(self.rows("flat", DEMO, "runs", "out/folded", "--metric", "samples")))

    def test_conversions_with_equal_bytes_do_not_exclude_each_other(self):
        self.require_extended_attributes()
        self.convert("folded", "first", "runs")
        self.convert("folded", "out/second", "first")
        self.convert("folded", "out/third", "out/second")
        self.assert_samples(["out/second", "out/third"], 30, "out/third is left out")

    def test_filtered_conversion_is_derived(self):
        self.convert("pprof", "out/x", "runs", "--module", "demo")
        self.assert_samples(["."], 30, "it is a conversion")

    def test_other_run_of_equal_size_is_no_source(self):
        self.convert("pprof", "out/x", "runs/a")
        self.assert_samples(["out/x", "runs/b"], 30)

    def test_output_is_independent_of_path_and_time(self):
        shutil.copy(DEMO_GMON, self.tmp / "renamed")
        outputs = [self.run_profkit("convert", DEMO, path, "--to", "pprof").bytes for path in (DEMO_GMON, "renamed")]
        self.assertEqual(outputs[0], outputs[1])
        self.assertRegex(outputs[0][10:], rb"^profkit sources: 1 [0-9a-f]{16}\0")
        self.assertIn(b"render", gzip.decompress(outputs[0]))

    def test_foreign_capture_and_named_conversion_are_not_replaced(self):
        self.convert("pprof", "out/x", "runs")
        self.write("runs/foreign", gzip.compress(gzip.decompress((self.tmp / "out/x").read_bytes())))
        for arguments in (["runs", "-o", "runs/foreign"], ["runs/a", "runs/b", "out/x", "-o", "out/x"]):
            self.assertIn("would replace it", self.failure("convert", DEMO, "--to", "pprof", *arguments))
