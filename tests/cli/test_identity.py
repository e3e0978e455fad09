"""Which files are distinct modules, and which files are captures."""
import gzip
import random
import shutil

import gmon_maker
import perf_files
from pprof_support import cpu_profile, message
from support import CORPUS, DEMO, DEMO_GMON, Case, column

PATHS = ["/opt/a/demo", "/opt/b/demo"]
OPROFILE_IMAGE = "{root}/opt/demo/bin/demo"
OPROFILE_FILE = next((
    CORPUS / "oprofile/two-events/oprofile_data/samples/current" / OPROFILE_IMAGE
    / "{dep}" / OPROFILE_IMAGE).glob("CPU_*"))


def create_perf_records(paths):
    """The n-th path, from 1, has n samples; so in the other formats."""
    records = []
    for count, path in enumerate(paths, 1):
        records.append(perf_files.mmap(path, count << 20))
        records += [perf_files.sample((count << 20) + 16)] * count
    return records


def create_perf_data(paths):
    return perf_files.perf_data(create_perf_records(paths))


def create_script(paths):
    return "".join(
        f"demo 1/1 [000] 1.0: 1000 cpu-clock:\n\t10 work+0x1 ({path})\n\n"
        * count for count, path in enumerate(paths, 1))


def create_callgrind(paths):
    return "# callgrind format\nevents: samples\n" + "".join(
        f"ob={path}\nfn=work\n1 {count}\n"
        for count, path in enumerate(paths, 1))


def create_pprof(paths, build_ids=("", "")):
    fields = [(1, message((1, 1), (2, 2)))]
    for count in range(1, len(paths) + 1):
        start = count << 20
        fields += [
            (2, message((1, count), (2, count))),
            (3, message((1, count), (2, start), (3, start + 4096),
                        (5, 2 + count), (6, 2 + len(paths) + count))),
            (4, message((1, count), (2, count), (3, start + 16)))]
    strings = ["", "samples", "count", *paths, *build_ids]
    return message(*fields, *[(6, text) for text in strings])


def create_gperftools(paths):
    numbered = list(enumerate(paths, 1))
    return cpu_profile(
        [(count, [(count << 20) + 16]) for count, _ in numbered],
        "".join(f"{count << 20:08x}-{(count << 20) + 4096:08x} r-xp 00000000 "
                f"08:01 {count} {path}\n" for count, path in numbered))


FILE_FORMATS = [create_perf_data, create_script, create_callgrind,
                create_pprof, create_gperftools]


class ModuleNames(Case):
    def write_gator(self, name, paths):
        self.write(f"{name}/captured.xml", perf_files.captured_xml(22))
        self.write(f"{name}/0000000000", perf_files.summary_frame(22)
                   + perf_files.attrs_frame({1: perf_files.attr()})
                   + perf_files.data_frame(22, 0, create_perf_records(paths)))

    def write_oprofile(self, name, paths):
        for count, path in enumerate(paths, 1):
            image = "{root}" + path
            for tid in range(count):
                self.write(f"{name}/samples/current/{image}/{{dep}}/{image}/"
                           f"CPU_CLK.1000.0.{count}.{tid + 1}.all",
                           OPROFILE_FILE.read_bytes())
        self.write(f"{name}/samples/operf.log", "")

    def write_captures(self, prefix, paths):
        """Returns the names of captures of `paths`, one for each format."""
        names = [self.write(prefix + create.__name__, create(paths)).name
                 for create in FILE_FORMATS]
        self.write_gator(prefix + "gator", paths)
        self.write_oprofile(prefix + "oprofile", paths)
        return [*names, prefix + "gator", prefix + "oprofile"]

    def read_modules(self, *argv):
        return column(self.rows("flat", *argv, "--by", "module",
                                "--metric", "samples"), key="module")

    def test_two_files_with_one_base_name_are_two_modules(self):
        for capture in self.write_captures("", PATHS):
            with self.subTest(capture):
                costs = self.read_modules(capture)
                self.assertEqual(costs, {"a/demo": costs["a/demo"],
                                         "b/demo": 2 * costs["a/demo"]})
                for selector, expected in [("demo", ["b/demo", "a/demo"]),
                                           ("/opt/a/demo", ["a/demo"]),
                                           ("b/demo", ["b/demo"])]:
                    self.assertEqual(
                        list(self.read_modules(capture, "--module", selector)),
                        expected)

    def test_builds_in_separate_captures_merge(self):
        for captures in zip(self.write_captures("1", PATHS[:1]),
                            self.write_captures("2", PATHS[1:])):
            with self.subTest(captures):
                self.assertEqual(
                    self.read_modules(*captures),
                    {"demo": 2 * self.read_modules(captures[0])["demo"]})

    def test_build_ids_decide_if_both_files_have_one(self):
        for paths, build_ids, expected in [
                (PATHS, ["ab" * 20] * 2, {"demo": 3}),
                (PATHS[:1] * 2, ["ab" * 20, "cd" * 20],
                 {"demo (abababab)": 1, "demo (cdcdcdcd)": 2})]:
            self.write("capture", create_pprof(paths, build_ids))
            self.assertEqual(self.read_modules("capture"), expected)

    def test_names_survive_conversion(self):
        for capture in self.write_captures("", PATHS):
            expected = self.rows("flat", capture, "--metric", "samples")
            for target in ["pprof", "callgrind", "folded"]:
                with self.subTest(capture, target=target):
                    self.run_profkit("convert", capture, "--metric", "samples",
                                     "--to", target, "-o", "out")
                    rows = self.rows("flat", "out", "--metric", "samples")
                    self.assertEqual(column(rows), column(expected))
                    if target != "folded":
                        self.assertEqual(column(rows, key="module"),
                                         column(expected, key="module"))

    def test_pprof_keeps_the_recorded_paths(self):
        self.write("perf.data", create_perf_data(PATHS))
        self.run_profkit("convert", "perf.data", "--to", "pprof", "-o", "out")
        paths = [row["path"] for row in self.rows("info", "out")]
        self.assertEqual(sorted(paths), PATHS)

    def test_oprofile_processes_are_distinct(self):
        self.write_oprofile("session", PATHS)
        rows = self.rows("flat", "session", "--by", "process")
        self.assertEqual([row["process"] for row in rows],
                         ["b/demo", "a/demo"])

    def test_diff_matches_modules_by_recorded_path(self):
        self.write("one", create_callgrind(PATHS[:1]))
        self.write("both", create_callgrind(PATHS))
        for sides, columns in [(["one", "both"], ["base", "new"]),
                               (["both", "one"], ["new", "base"])]:
            self.assertEqual(
                {row["module"]: [row[name] for name in columns]
                 for row in self.rows("diff", *sides) if row["module"]},
                {"a/demo": ["1", "1"], "b/demo": ["0", "2"]})


UNRELATED_FILES = {
    "checksum.txt": "checksum 48211\n",
    "params.txt": "iterations 1000\nthreads 8\n",
    "result.txt": "passed;failed 3\n",
    "stdout.txt": "solver done;residual 0.001\nelapsed 12\n",
    "source.c": "int a;int b = 1\nfor(;;) x += 2\n",
    "colors.log": "\33[1;32mPASS\33[0m 12\n",
    "app.log": "2024-05-01 12:00:00;INFO;worker started, pid 4711\n" * 3,
    "server.log": "INFO;main;listening on port 8080\nINFO;main;workers 4\n",
    "threads.log": "--- Thread 1 started ---\n--- Thread 2 started ---\n",
    "heap.log": "heap profile: disabled\n",
    "summary.log": "memory profile: total 12 MB\n",
    "config.yaml": "version: 1\nevents: cycles\nthreads: 8\n",
    "results.json": '{"time": 1.5, "runs": [1, 2, 3]}\n',
    "results.jsonl": '{"time": 1}\n{"time": 2}\n',
    "results.csv": "size,time (s)\n1,9\n2,3\n",
    "timings.csv": "time,checksum\n1.9,48211\n1.7,48211\n1.8,48211\n",
    "elapsed.csv": "time (s),checksum\n1.9,48211\n",
    "semicolons.csv": "name;size;mean 1\nsort;10;mean 2\n",
    "time.txt": "real 1.20\nuser 1.10\nsys 0.05\n",
    "hashes.txt": "00000000deadbeef t result\n",
    "gmon.txt": "gmon\n",
    "numbers.txt": "1 2 3\n4 5 6\n",
    "zeros.bin": bytes(4096),
    "empty": "",
    "log.gz": gzip.compress(b"checksum 48211\n"),
    "partial.gz": gzip.compress(random.Random(1).randbytes(999))[:500],
    "results.zip": b"PK\5\6" + bytes(18),
}


class DirectoryContents(Case):
    COMMANDS = [["flat", "runs", "--format", "tsv"], ["flat", "runs"],
                ["runs", "runs", "--format", "tsv"],
                ["sum", "runs", "-o", "-"], ["gprof", "-b", DEMO, "runs"],
                ["diff", "runs", "runs"]]

    def setUp(self):
        super().setUp()
        for index in range(3):
            self.write(f"runs/gmon.out.{index}", gmon_maker.run(parse=9))
        shutil.copy(DEMO, self.tmp / "runs")
        self.expected = self.read_outputs()

    def read_outputs(self):
        return [self.run_profkit(*argv).bytes for argv in self.COMMANDS]

    def test_unrelated_files_change_no_result(self):
        for name, contents in UNRELATED_FILES.items():
            path = self.write(f"runs/{name}", contents)
            with self.subTest(name):
                self.assertEqual(self.read_outputs(), self.expected)
            path.unlink()

    def test_random_files_change_no_result(self):
        rng = random.Random(1)
        # Small values resemble counts, sizes and protobuf tags.
        for index, alphabet in enumerate(
                [range(256), range(20), [0, 0, 0, 0, 0, 0, 1, 8, 64]] * 300):
            size = rng.choice([4, 16, 64, 256, 4096])
            self.write(f"runs/{index}.bin",
                       bytes(rng.choices(alphabet, k=size)))
        self.assertEqual(self.read_outputs(), self.expected)

    def test_saved_output_does_not_pass_a_failing_gate(self):
        for side, capture in [("base", DEMO_GMON.with_name("gmon.out.2")),
                              ("new", DEMO_GMON)]:
            self.write(f"{side}/stdout.txt", "checksum 48211\n")
            for index in range(3):
                self.write(f"{side}/gmon.out.{index}", capture.read_bytes())
        self.run_profkit("diff", DEMO, "base", "new", "--fail-above", 2,
                         status=3)

    def test_folded_stacks_count_without_an_extension(self):
        self.write("stacks/a.txt", "main;f(int, char) 2\nmain;g 1\nmain 1\n")
        self.write("stacks/b.folded", "main 1\n")
        self.assertEqual(sum(column(self.rows("flat", "stacks")).values()), 5)
