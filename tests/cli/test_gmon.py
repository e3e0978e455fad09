"""gmon.out from every writer and target, and the cases that gprof gets wrong."""
import gzip
import shutil
import struct

import gmon_maker
from support import CORPUS, DEMO, DEMO_GMON, Case, column, parse_tsv

GMON = CORPUS / "gmon"
TRAPS = GMON / "traps"


class Figures(Case):
    def check(self, expected, *inputs, tolerance=1, calls=True):
        rows, wanted = self.rows("flat", "--metric", "samples", *inputs), parse_tsv(expected.read_text())
        for row in rows:
            row["calls_incl_recursive"] = int(row["calls"] or 0) + int(row["recursive_calls"] or 0)
            if row["function"].endswith("@plt"):
                row["function"] = "[.plt]"
        got, want = column(rows), column(wanted)
        for name in got.keys() | want.keys():
            self.assertAlmostEqual(got.get(name, 0), want.get(name, 0), delta=tolerance, msg=name)
        if calls:
            self.assertEqual(column(rows, "calls_incl_recursive"), column(wanted, "calls_incl_recursive"))

    def test_every_target(self):
        programs = {"cxx": "shapes", "android-ndk": "libdemo.so"}
        for case in ("x86_64-pie x86_64-nopie i686 arm-thumb arm-arm aarch64 powerpc s390x riscv64 cxx "
                     "android-ndk").split():
            with self.subTest(case):
                inputs = [GMON / case / programs.get(case, "demo"), GMON / case / "gmon.out"]
                self.check(GMON / case / "exact.tsv", *inputs)
                self.check(GMON / case / "merged.exact.tsv", *inputs, GMON / case / "gmon.out.2")

    def test_bsd_layouts(self):
        for case, origin in {"bsd-old-32": "i686", "bsd-old-64": "x86_64-nopie", "bsd44-32": "arm-arm",
                             "bsd44-32be": "powerpc", "bsd44-64": "x86_64-nopie"}.items():
            with self.subTest(case):
                self.check(GMON / origin / "exact.tsv", GMON / origin / "demo", GMON / case / "gmon.out", tolerance=2)

    def test_openocd_and_ld_profile(self):
        for case in ("openocd", "openocd-sparse"):
            self.check(GMON / case / "exact.tsv", GMON / case / "firmware.elf", GMON / case / "gmon.out", tolerance=3)
        folder = GMON / "ld-profile"
        self.check(folder / "expected.tsv", folder / "libdemo.so", folder / "libdemo.so.profile")

    def test_traps_with_their_own_program(self):
        for case, program in {"clones": "clones", "plt": "plt", "bin-shift": "shift", "tail-call": "tail"}.items():
            with self.subTest(case):
                self.check(TRAPS / case / "expected.tsv", TRAPS / case / program, TRAPS / case / "gmon.out")

    def test_traps_of_the_demo(self):
        for case in ("load-address", "zero-rate", "truncated"):
            with self.subTest(case):
                self.check(TRAPS / case / "expected.tsv", DEMO, TRAPS / case / "gmon.out")
        self.check(TRAPS / "mixed-resolution/expected.tsv", DEMO, *TRAPS.glob("mixed-resolution/*.out"), calls=False)

    def test_each_run_has_its_own_rate(self):
        rows = self.rows("flat", DEMO, *TRAPS.glob("mixed-rates/*.out"))
        self.assertEqual(sum(column(rows).values()), 3.76e9)

    def test_plt_entries_have_names(self):
        self.assertLessEqual({"abs@plt", "labs@plt"}, column(self.rows("flat", TRAPS / "plt")).keys())

    def test_android_rate(self):
        inputs = [GMON / "android-ndk/libdemo.so", GMON / "android-ndk/gmon.out"]
        self.assertRegex(self.output("flat", *inputs), r"2.33 s .* at 100 Hz\nNote: 100 Hz assumed")
        self.assertEqual(sum(column(self.rows("flat", *inputs, "--rate", "1000")).values()), 0.233e9)

    def test_basic_blocks_in_either_byte_order(self):
        for case, origin in (("basic-blocks", "x86_64-nopie"), ("basic-blocks-be", "powerpc")):
            rows = self.rows("flat", GMON / origin / "demo", GMON / case / "blocks-only.out", "--by", "address")
            wanted = parse_tsv((GMON / case / "blocks.tsv").read_text())
            self.assertEqual(column(rows, key="address"), column(wanted, "count", "address"))

    def test_mingw_junk_in_counts(self):
        data = struct.pack("<QQIII12x", 0x1000, 0x1100, 40 + 128, 0x51879, 100) + bytes(128)
        data += b"".join(struct.pack("<QQII", 0x1010, 0x1080 + n, 7, 0x40E84A43) for n in range(3))
        row, = self.rows("flat", self.write("gmon.out", data))
        self.assertEqual(row["recursive_calls"], "21")

    def test_openocd_bins_are_little_endian_on_any_target(self):
        data = (b"gmon" + struct.pack(">I12xBIIII15sc", 1, 0, 0x100, 0x109, 4, 1000, b"seconds", b"s")
                + struct.pack("<4H", 1, 2, 3, 4))
        self.run_profkit("sum", self.write("one.out", data))
        for name in ("one.out", "gmon.sum"):
            self.assertEqual(column(self.rows("flat", name, "--metric", "samples")), {"[program]": 10})

    def test_a_rounded_caller_in_the_function_before(self):
        """Unaligned functions: glibc's 16-byte rounding puts some of these calls in a neighbour."""
        callers = "".join(f"void from{n}(void) {{ leaf(); }}\n" for n in range(32))
        calls = "".join(f"from{n}();" for n in range(32))
        self.write("a.c", f"void leaf(void) {{}}\n{callers}int main(void) {{ {calls} return 0; }}")
        self.tool("gcc", "-O0", "-pg", "-no-pie", "-fno-pie", "a.c")
        self.tool("./a.out")
        into_leaf = [row for row in self.rows("graph", "a.out") if row["callee"] == "leaf"]
        self.assertEqual(column(into_leaf, "calls", "caller"), {f"from{n}": 1 for n in range(32)})

    def test_statics_of_one_name_and_file_name_stay_apart(self):
        for name in ("a", "b"):
            self.write(f"{name}/util.c", f"static void work(void) {{}}\nvoid {name}(void) {{ work(); }}")
        self.write("main.c", "void a(void), b(void); int main(void) { a(); b(); b(); return 0; }")
        self.tool("gcc", "-pg", "main.c", "a/util.c", "b/util.c")
        self.tool("./a.out")
        self.assertEqual([row["calls"] for row in self.rows("flat", "a.out") if row["function"] == "work"], ["2", "1"])
        for folder, order in (("one", "ab"), ("two", "ba")):
            (self.tmp / folder).mkdir()
            self.tool("gcc", "-g", "-pg", "main.c", *(f"{name}/util.c" for name in order), "-o", f"{folder}/app")
            self.tool("sh", "-c", f"cd {folder} && ./app")
        self.assertEqual({row["verdict"] for row in self.rows("diff", "one", "two", "--metric", "calls")}, {"same"})

    def test_stripped_code_is_not_given_to_an_export(self):
        self.tool("llvm-strip", GMON / "ld-profile/libdemo.so", "-o", "libdemo.so")
        costs = column(self.rows("flat", "libdemo.so", GMON / "ld-profile/libdemo.so.profile", "--metric", "samples"))
        self.assertEqual((costs["[libdemo.so]"], costs["render"]), (6, 79))


class Explanations(Case):
    def said(self, *inputs):
        done = self.run_profkit("flat", *inputs)
        return done.stdout + done.stderr

    def test_what_the_file_lacks_is_said(self):
        for case, words in {"no-arcs": "compiled with -pg", "shared-library": "libcodec.so",
                            "threads": "lower bounds", "tail-call": "outer calls middle, which jumps to leaf",
                            "android-first-mapping": "noseparate-code"}.items():
            with self.subTest(case):
                self.assertIn(words, self.said(TRAPS / case))
        self.assertIn("--rate", self.said(DEMO, TRAPS / "zero-rate/gmon.out"))

    def test_huge_bins_name_no_function(self):
        said = self.said(GMON / "openocd-sparse/firmware.elf", GMON / "openocd-sparse/one-range.out")
        self.assertIn("one address range at a time", said)
        self.assertNotIn("veneer", said)

    def test_an_empty_report_says_why(self):
        self.write("gmon.out", gmon_maker.run())
        self.assertIn("no sample fell", self.output("flat", DEMO))
        self.assertIn("no sample fell", self.run_profkit("flat", DEMO, "--format", "tsv").stderr)

    def test_every_wrong_program_is_refused(self):
        programs = [GMON / "cxx/shapes", GMON / "i686/demo", GMON / "x86_64-nopie/demo", GMON / "aarch64/demo",
                    GMON / "ld-profile/libdemo.so", TRAPS / "clones/clones"]
        for program in programs:
            self.assertIn(str(program), self.failure("flat", program, DEMO_GMON))
        self.assertIn("names may be wrong", self.said(programs[0], DEMO_GMON, "--trust-symbols"))

    def test_a_named_stripped_program_is_not_replaced_by_another_with_symbols(self):
        self.tool("llvm-strip", TRAPS / "no-arcs/demo", "-o", "app")
        rows = self.rows("flat", "app", TRAPS / "no-arcs/gmon.out", "--symbols", CORPUS / "demo")
        self.assertEqual(column(rows).keys(), {"[app]"})
        self.assertEqual(self.rows("flat", "app", TRAPS / "no-arcs/gmon.out", "--symbols", TRAPS)[0]["function"], "render")
        self.assertIn("not linked with -pg", self.failure("flat", CORPUS / "demo/bin/demo", TRAPS / "no-arcs/gmon.out"))
        self.assertIn("its code ends at", self.failure("flat", "app", DEMO_GMON))

    def test_two_builds_of_one_range_each_beside_its_captures(self):
        for name, order in (("a", "fg"), ("b", "gf")):
            bodies = {"f": "void f(void) { v++; }", "g": "void g(void) { v++; v++; v++; }"}
            self.write("a.c", "volatile int v;" + "".join(bodies[each] for each in order) + "int main(void) { f(); f(); g(); }")
            (self.tmp / name).mkdir()
            self.tool("gcc", "-pg", "a.c", "-o", f"{name}/app")
            self.tool("sh", "-c", f"cd {name} && ./app")
        self.assertEqual(column(self.rows("flat", "a", "b"), "calls"), {"f": 4, "g": 2})

    def test_arcs_must_land_on_functions(self):
        self.write("gmon.out", gmon_maker.run(render=5) + gmon_maker.arc(0x1520, gmon_maker.ENTRY["render"] + 3, 1))
        self.assertIn("neither a function's entry", self.failure("flat", DEMO))

    def test_symbols_picks_the_binary_that_fits(self):
        rows = self.rows("flat", GMON / "s390x/gmon.out", "--symbols", GMON)
        self.assertEqual(rows[0]["function"], "render")

    def test_bad_files(self):
        whole = DEMO_GMON.read_bytes()
        for data, words in ((b"", "offset 0: the file is empty"), (b"\x89PNG\r\n\x1a\n\0\0", "offset 0: not a capture"),
                            (whole[:10], "offset 0x8: gmon header"), (whole[:300], "offset 0x3d: histogram bins: need"),
                            (b"gmon\7\0\0\0" + whole[8:], "offset 0x4: gmon version")):
            self.write("bad.out", data)
            self.assertIn(f"bad.out: {words}", self.failure("flat", DEMO, "bad.out"))


class Inputs(Case):
    def total(self, *inputs, **options):
        return sum(column(self.rows("flat", "--metric", "samples", *inputs, **options)).values())

    def test_ways_to_name_a_capture(self):
        shutil.copy(DEMO_GMON, self.tmp)
        self.write("a b.gz", gzip.compress(DEMO_GMON.read_bytes()))
        self.write("list", "\ufeffgmon.out\r\n\r\n  a b.gz \r\n")
        self.assertEqual(self.total(DEMO), 188)
        self.assertEqual(self.total("-", DEMO, input=DEMO_GMON.read_bytes()), 188)
        self.assertEqual(self.total("@list", DEMO), 2 * 188)
        self.assertEqual(self.total("gmon.out", DEMO, "gmon.out"), 2 * 188)

    def test_a_folder_counts_nothing_twice(self):
        for name in ("runs/a/gmon.out", "runs/b/gmon.out"):
            self.write(name, DEMO_GMON.read_bytes())
        self.write("runs/notes.txt", "hello")
        shutil.copy(DEMO, self.tmp / "runs")
        (self.tmp / "runs/a/loop").symlink_to(self.tmp / "runs")
        self.run_profkit("sum", "runs", "-o", "runs/gmon.sum")
        self.run_profkit("import", "runs/all.db", "runs")
        self.assertEqual(self.total("runs"), 2 * 188)
        self.assertIn("passed over 1", self.run_profkit("flat", "runs").stderr)

    def test_a_sum_beside_its_runs_is_not_counted_again_but_parts_are_merged(self):
        for name in ("runs/gmon.out.0", "runs/gmon.out.1"):
            self.write(name, DEMO_GMON.read_bytes())
        (self.tmp / "parts").mkdir()
        for name in ("parts/a", "parts/b", "runs/all"):
            self.run_profkit("sum", "runs", "-o", name)
        self.assertEqual((self.total("runs"), self.total("parts")), (2 * 188, 4 * 188))
        self.assertIn("runs/all is left out", self.run_profkit("flat", "runs").stderr)
