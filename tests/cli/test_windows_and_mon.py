"""Programs built with MinGW, and System V's mon.out."""
import random

from support import CORPUS, SOURCES, Case, column, parse_tsv

MINGW = [CORPUS / "gmon" / name for name in ("mingw-x86_64", "mingw-i686")]


class Expecting(Case):
    def assert_costs(self, inputs, expected, calls):
        want, got = parse_tsv(expected.read_text()), column(self.rows("flat", *inputs, "--metric", "samples"))
        self.assertEqual(got.keys(), column(want).keys())
        for name, cost in column(want).items():
            self.assertAlmostEqual(got[name], cost, delta=1)
        self.assertEqual(column(self.rows("flat", *inputs, "--metric", "calls")), column(want, calls))


class Windows(Expecting):
    def test_costs_and_calls_with_and_without_aslr(self):
        for folder in MINGW:
            for capture in "gmon.out", "aslr.out":
                with self.subTest(case=folder.name, capture=capture):
                    self.assert_costs([folder / "demo.exe", folder / capture], folder / "exact.tsv",
                                      "calls_incl_recursive")

    def test_statics_of_one_name_stay_apart(self):
        for folder in MINGW:
            text = self.output("flat", folder / "demo.exe", folder / "gmon.out")
            self.assertRegex(text, r"1,000 .*helper \(demo\.c\)")
            self.assertRegex(text, r"1,000 .*helper \(codec\.c\)")

    def test_source_and_instructions(self):
        for folder in MINGW:
            command = "annotate", folder / "demo.exe", folder / "aslr.out", "--source", SOURCES, "--function", "^render$"
            self.assertRegex(self.output(*command), r"% .* 44 .*mix\(state, 40 \* rounds\)")
            self.assertRegex(self.output(*command, "--asm"), r"call .*<(__fentry__|mcount)>")

    def test_another_program_is_refused(self):
        self.assertIn("32-bit", self.failure("flat", MINGW[1] / "demo.exe", MINGW[0] / "gmon.out"))

    def test_a_cut_program_is_refused(self):
        data = (MINGW[0] / "demo.exe").read_bytes()
        for size in 70, 140, 300, 600, len(data) // 2, len(data) - 5:
            self.assertRegex(self.failure("flat", self.write("cut.exe", data[:size]), MINGW[0] / "gmon.out"),
                             r"cut\.exe: offset .* remain")

    def test_damaged_headers_and_symbols_do_no_harm(self):
        whole, rng = (MINGW[1] / "demo.exe").read_bytes(), random.Random(1)
        self.assertIn("render", column(self.rows("flat", self.write("bad.exe", whole), MINGW[1] / "gmon.out", "--by", "line")))
        for _ in range(25):
            data = bytearray(whole)
            for _ in range(12):
                data[rng.choice([rng.randrange(128, 1100), -rng.randrange(1, 40000)])] = rng.randrange(256)
            self.run_profkit("flat", self.write("bad.exe", data), MINGW[1] / "gmon.out", "--by", "line", status={0, 1})


class Mon(Expecting):
    def test_costs_and_calls(self):
        for case, program in ("32be", "powerpc"), ("64le", "x86_64-nopie"):
            folder = CORPUS / "mon" / case
            self.assert_costs([CORPUS / "gmon" / program / "demo", folder / "mon.out"], folder / "expected.tsv", "calls")

    def test_the_rate_is_an_assumption_and_there_are_no_totals(self):
        inputs = CORPUS / "gmon/powerpc/demo", CORPUS / "mon/32be/mon.out"
        self.assertIn("100 Hz is assumed", self.output("flat", *inputs))
        rows = self.rows("flat", *inputs, "--rate", "1000")
        self.assertEqual((column(rows)["render"], column(rows, "total")), (75e6, {}))

    def test_the_versioned_form_is_named(self):
        self.assertIn("Solaris", self.failure("flat", self.write("mon.out", b"PROF\0\1\0\0" + bytes(40))))
