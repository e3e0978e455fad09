"""Reports and conversions of runs that have different classes.

A class is a method of computing totals, with or without call counts.
"""
import gzip
import json
import random
import re
import struct
from collections import Counter

import gmon_maker
from support import CORPUS, DEMO, DEMO_GMON, Case, column

FUNCTIONS = ["main", "run_frames", "parse", "walk", "is_even", "is_odd",
             "render", "helper"]
KINDS = ["stacks", "measured", "measured_calls", "estimated", "calls", "flat"]
KINDS_WITH_CALLERS = set(KINDS[:4])
KINDS_WITH_CALLS = {"measured_calls", "estimated", "calls"}
KINDS_WITH_THREADS = {"stacks", "flat"}
OPTIONS = ["--symbols", DEMO, "--metric", "samples"]
GROUPINGS = [["--by", key] for key in (
    "function", "line", "file", "module", "process", "thread", "cpu",
    "address")] + [["--inlines"], ["--inlines", "--by", "line"]]
FILTERS = [[], ["--function", "^is_|main"], ["--module", "demo"],
           ["--focus", "parse"], ["--exclude", "walk"], ["--hide", "helper"],
           ["--thread", "tid=11"], ["--time", "0:0.01"]]
KINDS_WITH_ADDRESSES = {"estimated", "calls"}

PERF_SYMBOLS = ["--symbols", CORPUS / "demo"]
STACKS = [CORPUS / "perf/threads/perf.data", *PERF_SYMBOLS]
FLAT = [CORPUS / "perf/flat/perf.data", *PERF_SYMBOLS]
GMON = [DEMO, DEMO_GMON]


def create_stacks(rng):
    return [["main", *rng.choices(FUNCTIONS[1:], k=rng.randint(1, 5))]
            for _ in range(40)]


def create_script(rng, has_callers):
    """Returns the text of perf script, with one sample a millisecond."""
    text = ""
    for index, stack in enumerate(create_stacks(rng)):
        frames = [f"{gmon_maker.ENTRY[name] + 16:x} {name}+0x10 (/bin/demo)"
                  for name in reversed(stack)]
        text += (f"demo 10/{10 + index % 2} [00{index % 3}] 1.{index:03}000: "
                 "1000000 cpu-clock:")
        text += ("".join(f"\n\t{frame}" for frame in frames) + "\n\n"
                 if has_callers else f" {frames[0]}\n")
    return text


def create_callgrind(rng, counts_calls):
    text = "# callgrind format\n"
    text += "" if counts_calls else "desc: Calls: not counted\n"
    text += "events: samples\nob=/bin/demo\n"
    for stack in create_stacks(rng):
        cost = rng.randint(1, 9)
        for caller, callee in zip(stack, stack[1:]):
            text += (f"fn={caller}\ncfn={callee}\n"
                     f"calls={rng.randint(1, 9)} 0\n0 {cost}\n")
        text += f"fn={stack[-1]}\n0 {cost}\n"
    return text


def create_gmon(rng):
    calls = [(caller, callee, rng.randint(1, 9))
             for stack in create_stacks(rng)[:5]
             for caller, callee in zip(stack, stack[1:])]
    return gmon_maker.run(
        calls=calls, **{name: rng.randint(1, 9) for name in FUNCTIONS})


def create_mon(rng):
    bins = bytearray(gmon_maker.HIGH)
    slots = b""
    for name in FUNCTIONS:
        address = gmon_maker.ENTRY[name]
        struct.pack_into("<H", bins, address + 16, rng.randint(1, 9))
        slots += struct.pack("<QQ", address, rng.randint(1, 9))
    return struct.pack("<3Q", 0, len(bins), len(FUNCTIONS)) + slots + bins


def create_capture(rng, kind):
    if kind in KINDS_WITH_THREADS:
        return create_script(rng, kind == "stacks")
    if kind.startswith("measured"):
        return create_callgrind(rng, kind in KINDS_WITH_CALLS)
    return create_gmon(rng) if kind == "estimated" else create_mon(rng)


def find_unanswerable_kinds(kinds, options):
    if {"--thread", "--time"} & set(options):
        return set(kinds) - KINDS_WITH_THREADS
    if ({"--focus", "--exclude", "--hide"} & set(options)
            and KINDS_WITH_CALLERS & set(kinds)):
        return set(kinds) - KINDS_WITH_CALLERS
    return set()


def get_key_columns(kinds, grouping):
    """Returns the columns of flat that identify a row in every run."""
    if "file" in grouping:
        # A function that a capture only names takes its file from the binary
        # of another run.
        is_uniform = len({kind in KINDS_WITH_ADDRESSES for kind in kinds}) == 1
        return ["file"] if is_uniform else []
    columns = ["function", "module", "address", "pid", "tid", "cpu"]
    return columns + ["line"] if "line" in grouping else columns


def sum_rows(rows, value, key_columns):
    """Adds `value` by key. A row without a total adds its self cost."""
    sums = Counter()
    for row in rows:
        key = tuple(row.get(name) for name in key_columns)
        text = row[value] or value == "total" and row["self"]
        sums[key] += float(text or 0)
    return sums


class MixedCase(Case):
    def write_mixture(self, rng, kinds):
        """Returns {kind: the names of its one or two captures}."""
        return {kind: [self.write(f"{kind}.{index}",
                                  create_capture(rng, kind)).name
                       for index in range(rng.randint(1, 2))]
                for kind in kinds}

    def assert_close(self, actual, expected, delta=0.01):
        self.assertTrue(actual and expected)
        for key in actual.keys() | expected.keys():
            self.assertAlmostEqual(actual.get(key, 0), expected.get(key, 0),
                                   delta=delta, msg=key)


class Properties(MixedCase):
    def check_additivity(self, mixture, command, options, key_columns):
        paths = sum(mixture.values(), [])
        argv = [command, *OPTIONS, *options]
        if kinds := find_unanswerable_kinds(mixture, options):
            message = self.failure(*argv, *paths)
            expected = {path for kind in kinds for path in mixture[kind]}
            named = set(re.findall(r"'([^']+)' \(format", message))
            omitted = re.search(r"and (\d+) more", message)
            self.assertLessEqual(named, expected)
            self.assertEqual(len(named) + int(omitted[1] if omitted else 0),
                             len(expected))
            return
        rows = self.rows(*argv, *paths, allow_empty=True)
        part_rows = [row for part in mixture.values()
                     for row in self.rows(*argv, *part, allow_empty=True)]
        if not rows:
            self.assertEqual(part_rows, [])
            return
        for value in ["self", "calls", "total"]:
            if value != "total" or any(row["total"] for row in rows):
                self.assert_close(sum_rows(rows, value, key_columns),
                                  sum_rows(part_rows, value, key_columns))

    def test_flat_is_the_sum_of_its_classes(self):
        rng = random.Random(1)
        for grouping in GROUPINGS:
            for options in FILTERS:
                # One mixture answers the filter; most random ones do not.
                mixtures = [rng.sample(KINDS, rng.randint(2, len(KINDS)))]
                if find_unanswerable_kinds(KINDS, options):
                    mixtures.append(
                        ["stacks", "flat"] if options[0].startswith("--t")
                        else ["calls", "flat"])
                for kinds in mixtures:
                    with self.subTest(kinds=kinds, argv=grouping + options):
                        self.check_additivity(
                            self.write_mixture(rng, kinds), "flat",
                            grouping + options,
                            get_key_columns(kinds, grouping))

    def test_graph_and_annotate_are_the_sum_of_their_classes(self):
        rng = random.Random(2)
        for command, key_columns in [("graph", ["caller", "callee"]),
                                     ("annotate", ["function", "line"])]:
            for options in FILTERS:
                kinds = rng.sample(KINDS, rng.randint(3, len(KINDS)))
                with self.subTest(command, kinds=kinds, argv=options):
                    self.check_additivity(self.write_mixture(rng, kinds),
                                          command, options, key_columns)

    def test_order_and_jobs_do_not_matter(self):
        rng = random.Random(3)
        paths = sum(self.write_mixture(rng, KINDS).values(), [])
        for argv in [["flat", *grouping] for grouping in GROUPINGS] + [
                ["graph"], ["annotate"]]:
            with self.subTest(argv):
                expected = self.rows(*argv, *OPTIONS, *paths, "--jobs", 1)
                shuffled = rng.sample(paths, len(paths))
                self.assertEqual(
                    self.rows(*argv, *OPTIONS, *shuffled, "--jobs", 4),
                    expected)

    def test_conversions_are_the_sum_of_their_classes(self):
        rng = random.Random(4)

        def read_round_trip(target, paths):
            self.run_profkit("convert", *paths, *OPTIONS, "--to", target,
                             "-o", "converted")
            return self.rows("flat", "converted", "--metric", "samples")

        for target in ["pprof", "folded"] * 3:
            mixture = self.write_mixture(rng, rng.sample(KINDS, 4))
            rows = read_round_trip(target, sum(mixture.values(), []))
            part_rows = [row for paths in mixture.values()
                         for row in read_round_trip(target, paths)]
            for value in ["self", "total"]:
                with self.subTest(target, kinds=list(mixture), value=value):
                    self.assert_close(sum_rows(rows, value, ["function"]),
                                      sum_rows(part_rows, value, ["function"]))

    def test_costs_per_call_cover_only_runs_that_count_calls(self):
        def read_costs_per_call(*argv):
            header, *lines = [
                line for line in self.output(
                    "flat", *argv, "--function", "^render$",
                    "--format", "markdown").splitlines()
                if line.startswith("|")]
            return [cell.strip() for title, cell
                    in zip(header.split("|"), lines[-1].split("|"))
                    if "/call" in title]

        expected = read_costs_per_call(*GMON)
        self.assertEqual(len(expected), 2)
        self.assertEqual(read_costs_per_call(*GMON, *STACKS, *FLAT), expected)


class Conversions(Case):
    def convert(self, target, *argv):
        return self.run_profkit("convert", *argv, "--to", target, "-o", "out")

    def test_pprof_keeps_recorded_lines_and_threads(self):
        process = self.convert("pprof", *STACKS, *GMON)
        self.assertIn("some stacks are estimated", process.stderr)
        self.assertIn(b"some stacks are estimated",
                      gzip.decompress((self.tmp / "out").read_bytes()))
        tid = self.rows("flat", *STACKS, "--by", "thread")[0]["tid"]
        options = ["--thread", f"tid={tid}", "--by", "line"]
        for value in ["self", "total"]:
            actual, expected = (
                sum_rows(self.rows("flat", *inputs, *options), value,
                         ["function", "line"]) for inputs in (["out"], STACKS))
            self.assertEqual(actual, expected)

    def test_speedscope_separates_the_estimated_stacks(self):
        def read_profiles(*inputs):
            document = json.loads(
                self.output("convert", *inputs, "--to", "speedscope"))
            frames = document["shared"]["frames"]
            return {profile["name"]: (
                [[frames[index]["name"] for index in stack]
                 for stack in profile["samples"]], profile["weights"])
                for profile in document["profiles"]}

        self.assertEqual(read_profiles(*STACKS, *GMON),
                         read_profiles(*STACKS) | read_profiles(*GMON))

    def test_callgrind_has_all_costs_and_only_counted_calls(self):
        self.convert("callgrind", *STACKS, *GMON)
        actual = self.rows("flat", "out")
        expected = self.rows("flat", *STACKS, *GMON)
        self.assertEqual(column(actual, "calls"), column(expected, "calls"))
        self.assertEqual(column(actual), column(expected))
        for function in ["main", "render", "parse"]:
            self.assertAlmostEqual(column(actual, "total")[function],
                                   column(expected, "total")[function],
                                   delta=10)

    def test_gmon_weights_samples_by_their_period(self):
        self.write("slow", gmon_maker.run(rate=100, parse=10))
        self.write("fast", gmon_maker.run(rate=1000, render=10))
        self.convert("gmon", DEMO, "slow", "fast")
        self.assertEqual(column(self.rows("flat", DEMO, "out")),
                         {"parse": 1e8, "render": 1e7})

    def test_gmon_names_the_runs_without_call_counts(self):
        self.write("uncounted", gmon_maker.run(parse=10))
        process = self.convert("gmon", *GMON, "uncounted")
        self.assertIn("not counted in 'uncounted'", process.stderr)
        self.assertEqual(column(self.rows("flat", DEMO, "out"), "calls"),
                         column(self.rows("flat", *GMON), "calls"))


class Reports(Case):
    def test_stacks_and_call_counts_add_up(self):
        rows = self.rows("flat", CORPUS / "perf/fp/perf.data", *PERF_SYMBOLS,
                         *GMON, "--metric", "samples")
        self.assertAlmostEqual(column(rows, "total")["main"], 947 + 188, 3)

    def test_marks_and_notes(self):
        for inputs, mark in [(STACKS + GMON, "~"), (STACKS + FLAT, ">="),
                             (STACKS + FLAT + GMON, ">=~")]:
            for command in ["flat", "graph", "annotate"]:
                with self.subTest(command, mark=mark):
                    text = self.output(command, *inputs, "--explain")
                    self.assertIn(f" {mark}total", text)
                    self.assertIn(">= marks", text.replace("`", ""))
            self.assertNotRegex(self.output("flat", *inputs), ">=~?total/call")
            text = self.output("info", *inputs)
            self.assertEqual("totals are lower bounds" in text, ">=" in mark)
            self.assertEqual("totals include estimates" in text, "~" in mark)

    def test_marked_titles_align_with_their_values(self):
        for command, pattern in [("flat", r"render$"),
                                 ("graph", r"^\[\d+\] .* render \[")]:
            lines = self.output(command, *STACKS, *FLAT, *GMON).splitlines()
            title = next(line for line in lines if ">=~total" in line)
            end = re.search(r">=~total( %)?", title).end()
            row = next(line for line in lines if re.search(pattern, line))
            self.assertEqual(row[end - 1:end + 1], "% ")

    def test_info_describes_each_run_and_counts_only_recorded_stacks(self):
        text = self.output("info", *STACKS, *FLAT, *GMON)
        self.assertEqual(
            re.findall(r"  totals: (\w+).*\n  calls: (.*)", text),
            [("exact", "not counted"), ("none", "not counted"),
             ("estimated", "counted")])
        pattern = r"[\d,]+ distinct call stacks"
        self.assertIn(re.search(pattern, self.output("info", *STACKS))[0],
                      text)

    def test_graph_with_inlines_names_the_runs_without_stacks(self):
        message = self.failure("graph", *STACKS, *GMON, "--inlines")
        self.assertEqual(re.findall(r"'([^']+)' \(format", message),
                         [str(DEMO_GMON)])

    def test_gprof_has_one_row_for_a_named_and_a_resolved_function(self):
        capture = [CORPUS / "perf/fp/perf.data", *PERF_SYMBOLS]
        self.run_profkit("convert", *capture, "--to", "callgrind", "-o", "out")
        text = self.output("gprof", "-b", "-p", CORPUS / "demo/bin/demo",
                           "out", *capture)
        self.assertEqual(len(re.findall(r" render$", text, re.MULTILINE)), 1)

    def test_runs_of_one_class_equal_their_sum(self):
        inputs = [DEMO_GMON, DEMO_GMON.with_name("gmon.out.2")]
        self.run_profkit("sum", *inputs)
        self.assertEqual(self.rows("flat", DEMO, *inputs),
                         self.rows("flat", DEMO, "gmon.sum"))
